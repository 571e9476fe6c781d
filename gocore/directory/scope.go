package directory

import (
	"path/filepath"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// scope decides which objects belong to a directory. Its real paths have their links resolved.
type scope struct {
	patterns
	// base is as the entry spells it, and prefix starts every URI.
	base, prefix                        string
	realBase, realWarehouse, realFolder string
}

func (d *Directory) newScope() (s *scope, err error) {
	s = &scope{base: d.Base, prefix: strings.TrimSuffix(d.Base, "/") + "/"}
	if storage.CapabilitiesOf(d.Base).OSPaths {
		s.prefix = "file://" + s.prefix
	}
	s.patterns, err = compilePatterns(d.Include, d.Exclude)
	if err != nil {
		return nil, err
	}
	s.realBase, err = storage.RealPath(d.Base)
	if err != nil {
		return nil, err
	}
	s.realWarehouse, err = storage.RealPath(d.Home.Warehouse)
	if err != nil {
		return nil, err
	}
	s.realFolder, err = storage.RealPath(d.Home.Folder)
	if err != nil {
		return nil, err
	}
	if storage.Within(s.realFolder, s.realBase) || storage.Within(s.realFolder+InventorySuffix, s.realBase) {
		return nil, fault.InvalidArgument.Errorf(
			"the base %s lies where the warehouse keeps %s itself; choose another base or name", d.Base, d.Name)
	}
	return s, d.checkAllowed(s.realBase)
}

// skips reports whether a folder is left out with all that it holds.
func (s *scope) skips(folder string) bool {
	return s.patterns.skips(folder) || s.belongsToWarehouse(folder)
}

// belongsToWarehouse reports whether a folder is the warehouse. Where the base is the warehouse, its databases count,
// and where it is a database, the directory's own folders.
func (s *scope) belongsToWarehouse(folder string) bool {
	path := storage.Join(s.realBase, strings.TrimSuffix(folder, "/"))
	parent, name := storage.Split(path)
	return path == s.realWarehouse || (parent == s.realWarehouse && strings.HasSuffix(name, meta.DatabaseSuffix)) ||
		path == s.realFolder || path == s.realFolder+InventorySuffix
}

// resolve returns where an object really lies, unless its links lead nowhere, out of the base or into the warehouse.
func (s *scope) resolve(relative string) (path string, ok bool) {
	path = storage.Join(s.realBase, relative)
	if !storage.CapabilitiesOf(path).Links {
		return path, true
	}
	path, err := filepath.EvalSymlinks(path)
	relative, inside := strings.CutPrefix(path, strings.TrimSuffix(s.realBase, "/")+"/")
	return path, err == nil && inside && !storage.InSkippedFolder(relative, s.belongsToWarehouse)
}

// relative returns the path from the base to an object that a caller names by URI, by path or from the base.
func (s *scope) relative(location string) (string, error) {
	given := location
	if rest, ok := strings.CutPrefix(location, s.prefix); ok {
		location = rest
	} else if filepath.IsAbs(location) || storage.HasScheme(location) {
		normal, err := storage.Normalize(location)
		if err != nil {
			return "", err
		}
		given = normal
		location, ok = strings.CutPrefix(normal, strings.TrimSuffix(s.base, "/")+"/")
		if !ok {
			location = ""
		}
	}
	isFolder := strings.HasSuffix(location, "/")
	// In a key of an object store, dots and doubled slashes mean nothing special.
	if storage.CapabilitiesOf(s.base).OSPaths && location != "" {
		location = filepath.Clean(location)
		if !filepath.IsLocal(location) || location == "." {
			location = ""
		}
	}
	if location == "" || isFolder {
		return "", fault.InvalidArgument.Errorf("the listing has %q, which is no object under the base %s; leave it out",
			given, s.base)
	}
	return location, nil
}
