package lock

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// Locks are those of one catalog. It is safe for concurrent use. A nil Locks takes none, and has every method.
type Locks struct {
	locker            Locker
	timeout, maxSleep time.Duration
	// unusable is why no lock can be taken. Readers need none, so it is kept for the first writer.
	unusable error
	// origin is a digest of the options.
	origin [sha256.Size]byte
}

// Open returns the locks that a catalog's options ask for, or nil. As in Java, they are on by default only if the
// warehouse lies in an object store. ownKind is the catalog's own kind of lock, if it has one.
func Open(options spec.Options, warehouse, ownKind string) *Locks {
	kind := cmp.Or(strings.ToLower(strings.TrimSpace(option.LockType.In(options))), ownKind)
	reader := options.Reader()
	enabled := option.LockEnabled.Or(reader, !storage.CapabilitiesOf(warehouse).Directories)
	if kind == "" || (!enabled && reader.Err() == nil) {
		return nil
	}
	locks := &Locks{timeout: option.LockTimeout.Get(reader), maxSleep: option.LockMaxSleep.Get(reader)}
	locks.origin = sha256.Sum256(fmt.Appendf(nil, "%q", map[string]string(options)))
	switch open := openers[kind]; {
	case reader.Err() != nil:
		locks.unusable = reader.Err()
	case open == nil:
		locks.unusable = fault.Unsupported.Errorf("%s=%s is not supported, only %s, so tables can be read but not changed",
			option.LockType.Key, kind, strings.Join(slices.Sorted(maps.Keys(openers)), " and "))
	default:
		locks.locker, locks.unusable = open(options)
	}
	return locks
}

// WithoutCatalog is Open for a table's own options. Only a catalog knows a lock's name, so if they ask for a lock,
// writers are refused rather than left to go without it.
func WithoutCatalog(options spec.Options, location string) *Locks {
	if Open(options, location, "") == nil {
		return nil
	}
	return &Locks{unusable: fault.InvalidArgument.Errorf("%s is an option of a catalog, and takes no lock as one of a "+
		"table; open a catalog with it, and the table by its name", option.LockType.Key)}
}

// Err tells, without a request, why the options give no lock that works.
func (l *Locks) Err() error {
	if l == nil {
		return nil
	}
	return l.unusable
}

// Identity is equal for Locks that can stand in for each other, as when a catalog is opened again. It is "" for nil.
func (l *Locks) Identity() string {
	if l == nil {
		return ""
	}
	return string(l.origin[:])
}

// Table is the lock of one table. The zero value is none.
type Table struct {
	Locks *Locks
	Name  Name
}

// Of returns the lock of a table.
func (l *Locks) Of(database, table string) Table {
	if l == nil {
		return Table{}
	}
	return Table{Locks: l, Name: Name{Database: database, Object: table}}
}

// OfBranch returns the name of the further lock that a branch other than main has.
func (t Table) OfBranch(branch string) Name {
	return Name{Database: t.Name.Database, Object: t.Name.Object + "$branch_" + branch}
}
