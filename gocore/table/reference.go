package table

import (
	"fmt"
	"os"

	"github.com/paimon-go/paimon_go/gocore/storage"
)

// Reference is all that it takes to open a table again, in this process or another: see catalog.OpenTable. Its JSON
// holds any credentials that the table was opened with. Its printed forms do not.
//
// A table that a server keeps is opened again through that server, and never by its location, where a write would
// bypass the catalog.
type Reference struct {
	// Location is the table's directory.
	Location string `json:"location"`
	// Options are those that the caller set on top of the stored ones. They name the branch too.
	Options map[string]string `json:"options"`

	// Catalog has the options of the catalog that keeps the table. It is empty if the location alone finds the table.
	Catalog map[string]string `json:"catalog,omitempty"`
	// Name is the table's name in that catalog, as database.table.
	Name string `json:"name,omitempty"`
	// ID tells the table from a later one of the same name, if the catalog has ids.
	ID string `json:"id,omitempty"`
}

// String returns the table's name in its catalog, or else its location.
func (r Reference) String() string {
	if r.Name != "" {
		return r.Name
	}
	return r.Location
}

// GoString keeps credentials out of %#v.
func (r Reference) GoString() string { return fmt.Sprintf("table.Reference(%q)", r.String()) }

// Reference returns what opens this table again, on the same branch and with the same options.
func (t *Table) Reference() Reference {
	reference := Reference{Location: t.store.Root, Options: t.store.Dynamic.With(nil)}
	if entry := t.store.Catalog; entry != nil {
		reference.Catalog, reference.Name, reference.ID = entry.CatalogOptions.With(nil), entry.Name, entry.ID
	}
	return reference
}

// SameAs reports whether two tables are one branch of one directory, however each was opened.
func (t *Table) SameAs(other *Table) bool { return t.liesAt(other.store.Root, other.store.Branch) }

func (t *Table) liesAt(location, branch string) bool {
	return branch == t.store.Branch && isSameDirectory(location, t.store.Root)
}

// isSameDirectory also knows a local directory under another name, as a symbolic link or a second mount gives it.
func isSameDirectory(a, b string) bool {
	if a == b || a == "" || !storage.CapabilitiesOf(a).OSPaths || !storage.CapabilitiesOf(b).OSPaths {
		return a == b
	}
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
