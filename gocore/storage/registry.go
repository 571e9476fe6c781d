package storage

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
)

// Capabilities say what a kind of store is like, so that no caller has to know its scheme.
type Capabilities struct {
	// Remote is set if a request takes so long that it pays to make fewer of them, and many at once.
	Remote bool
	// Directories is set if a directory exists apart from the files in it, and so stays behind when they go.
	Directories bool
	// Links is set if there are symbolic links, so that one file may have several paths.
	Links bool
	// OSPaths is set if its paths are the operating system's own, and an open file takes one of its descriptors.
	OSPaths bool
}

// Driver is a kind of store.
type Driver struct {
	// Schemes are those of its URLs, in lower case. Normalize turns the others into the first.
	Schemes []string
	// Host may be nil. It returns the one spelling of all that stands between a URL's "//" and its path, which may then
	// hold an "@". Its errors must not repeat what it was given, since that may be a credential.
	Host func(given string) (string, error)
	// OptionPrefixes start the keys of its options, which may hold credentials and are never stored in a table.
	OptionPrefixes []string
	Capabilities   Capabilities
	// Open checks the options and returns a file system for every path of these schemes. It makes no request.
	Open func(Config) (FS, error)
}

// Config is what it takes to reach the stores.
type Config struct {
	// Options take Java's keys.
	Options map[string]string
	// Credentials may be nil. Each store then finds its own, in the options or where its vendor keeps them.
	Credentials *CredentialProvider
	// AllowUnconditional lets a store that lacks PutIfAbsent take files all the same. It is for a store in which that
	// call decides no commit: a catalog's server or its lock does, or the snapshots lie in another store.
	AllowUnconditional bool
}

var (
	driversMu sync.RWMutex
	// drivers has each driver under each of its schemes. A local path has the scheme "".
	drivers = map[string]*Driver{}
)

func init() {
	Register(Driver{
		Schemes:      []string{""},
		Capabilities: Capabilities{Directories: true, Links: true, OSPaths: true},
		Open:         func(Config) (FS, error) { return Local{}, nil },
	})
	Register(Driver{
		Schemes:        []string{"s3", "s3a"},
		OptionPrefixes: option.S3Prefixes,
		Capabilities:   Capabilities{Remote: true},
		Open:           newS3,
	})
}

// Register adds a kind of store, usually from the init function of its package. It panics if a scheme is taken.
func Register(driver Driver) {
	driversMu.Lock()
	defer driversMu.Unlock()
	for _, scheme := range driver.Schemes {
		if drivers[scheme] != nil {
			panic(fmt.Sprintf("storage: the scheme %q is registered twice", scheme))
		}
		drivers[scheme] = &driver
	}
}

// driverOf returns nil for a scheme that nobody registered.
func driverOf(scheme string) *Driver {
	driversMu.RLock()
	defer driversMu.RUnlock()
	return drivers[scheme]
}

// CapabilitiesOf describes the store of a normalized path. One that is not supported counts as remote.
func CapabilitiesOf(path string) Capabilities {
	if driver := driverOf(Scheme(path)); driver != nil {
		return driver.Capabilities
	}
	return Capabilities{Remote: true}
}

// CheckSupported fails with fault.Unsupported if no store serves a normalized path.
func CheckSupported(path string) error {
	if driverOf(Scheme(path)) != nil {
		return nil
	}
	driversMu.RLock()
	defer driversMu.RUnlock()
	supported := []string{"local paths"}
	for _, scheme := range slices.Sorted(maps.Keys(drivers)) {
		if scheme != "" {
			supported = append(supported, scheme+"://")
		}
	}
	last := len(supported) - 1
	return fault.Unsupported.Errorf("%s: the scheme %s:// is not supported; %s and %s are",
		path, Scheme(path), strings.Join(supported[:last], ", "), supported[last])
}

// IsOption reports whether an option is one of those that it takes to reach a store. All of Hadoop's, which start
// with "fs.", count: they may hold the keys of a store that we lack.
func IsOption(key string) bool {
	starts := func(prefix string) bool { return strings.HasPrefix(key+".", prefix) }
	driversMu.RLock()
	defer driversMu.RUnlock()
	for _, driver := range drivers {
		if slices.ContainsFunc(driver.OptionPrefixes, starts) {
			return true
		}
	}
	return starts("fs.")
}
