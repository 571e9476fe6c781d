package meta

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/lock"
	"github.com/paimon-go/paimon_go/gocore/internal/versions"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// MainBranch is the name of the branch that every table has.
const MainBranch = "main"

// DatabaseSuffix ends the name of a database's directory in a warehouse.
const DatabaseSuffix = ".db"

// Store is one branch of one table. It always sees the latest state, and is safe for concurrent use.
type Store struct {
	FS storage.FS
	// Root is the table's directory, which all branches share.
	Root   string
	Branch string
	// Dynamic holds the options that the caller set on top of the stored ones.
	Dynamic spec.Options
	// Catalog is the table's entry in a catalog that must not be bypassed, or nil if the directory is all there is.
	Catalog *versions.Entry
	// Lock is the catalog's lock that guards the making of snapshots and schemas, if there is one.
	Lock lock.Table

	// memory is nil unless Remembering made the store.
	memory *memory
}

// OnBranch returns the same table on another branch.
func (s *Store) OnBranch(branch string) *Store {
	other := *s
	other.Branch = branch
	return &other
}

// BranchDir is where the branch keeps its schemas, snapshots, tags, consumers and changelogs.
func (s *Store) BranchDir() string {
	if s.Branch == MainBranch {
		return s.Root
	}
	return storage.Join(s.Root, "branch", "branch-"+s.Branch)
}

// String names the table and its branch in a message.
func (s *Store) String() string {
	table := s.Root
	if s.Catalog != nil {
		table = s.Catalog.Name
	}
	if s.Branch == MainBranch {
		return table
	}
	return "branch " + s.Branch + " of " + table
}

// PlaceInWarehouse returns the directory of the table's warehouse and its name there, as database.table. Its catalog
// says so, or else its location. The directory is empty if there is none.
func (s *Store) PlaceInWarehouse() (warehouse, name string) {
	if s.Catalog != nil {
		return s.Catalog.Warehouse, s.Catalog.Name
	}
	dir, table := storage.Split(s.Root)
	warehouse, dir = storage.Split(dir)
	database, isDatabase := strings.CutSuffix(dir, DatabaseSuffix)
	if !isDatabase || database == "" || strings.HasSuffix(warehouse, ":/") {
		return "", ""
	}
	if strings.Contains(database, ".") {
		database = "`" + database + "`"
	}
	return warehouse, database + "." + table
}

// Options returns a schema's options with the dynamic ones on top.
func (s *Store) Options(schema *spec.Schema) spec.Options { return schema.Options.With(s.Dynamic) }

// Family is a kind of file that a branch keeps as <family>/<family>-<name or id>.
type Family string

// The families of file.
const (
	Schemas    Family = "schema"
	Snapshots  Family = "snapshot"
	Changelogs Family = "changelog"
	Tags       Family = "tag"
	Consumers  Family = "consumer"
)

// The hint files that lie among snapshots and changelogs. They never decide which is the latest: see doc.go.
const (
	EarliestHint = "EARLIEST"
	LatestHint   = "LATEST"
)

// Dir returns a family's directory.
func (s *Store) Dir(family Family) string { return storage.Join(s.BranchDir(), string(family)) }

// NamedPath returns the path of a tag or consumer. The name must have passed CheckName.
func (s *Store) NamedPath(family Family, name string) string {
	return storage.Join(s.Dir(family), string(family)+"-"+name)
}

// Path returns the path of a schema, snapshot or changelog.
func (s *Store) Path(family Family, id int64) string {
	return s.NamedPath(family, strconv.FormatInt(id, 10))
}

// CheckName refuses a name that would lead out of its directory.
func CheckName(what, name string) error {
	if !storage.IsName(name) || strings.TrimSpace(name) == "" {
		return fault.InvalidArgument.Errorf("%q cannot name a %s: it is blank or holds a slash", name, what)
	}
	return nil
}

// Names lists the tags or consumers, sorted.
func (s *Store) Names(ctx context.Context, family Family) ([]string, error) {
	if family != Tags && family != Consumers {
		return s.namesIn(ctx, s.Dir(family), string(family)+"-")
	}
	names, err := s.namedFiles(ctx, family)
	if err != nil {
		return nil, err
	}
	return s.withServerNames(ctx, family, names)
}

func (s *Store) namesIn(ctx context.Context, dir, prefix string) ([]string, error) {
	listed, err := s.FS.ListNames(ctx, dir)
	var names []string
	for _, name := range listed {
		if name, ok := strings.CutPrefix(name, prefix); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, err
}

// IDs lists the schemas, snapshots or changelogs, ascending.
func (s *Store) IDs(ctx context.Context, family Family) ([]int64, error) {
	ids, known := s.takenGlance(ctx).listed(family)
	if !known {
		names, err := s.Names(ctx, family)
		if err != nil {
			return nil, err
		}
		ids = idsAmong(names)
	}
	if family == Snapshots && s.Server() != nil {
		return s.upToServerLatest(ctx, ids)
	}
	return ids, nil
}

// idsAmong returns the names that are ids, ascending.
func idsAmong(names []string) (ids []int64) {
	for _, name := range names {
		if id, err := strconv.ParseInt(name, 10, 64); err == nil && id >= 0 && strconv.FormatInt(id, 10) == name {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// WriteHint records the earliest or latest id of the snapshots or changelogs.
func (s *Store) WriteHint(ctx context.Context, family Family, hint string, id int64) error {
	return s.FS.Put(ctx, storage.Join(s.Dir(family), hint), strconv.AppendInt(nil, id, 10))
}

func load[T any](
	ctx context.Context, s *Store, family Family, name string, parse func([]byte) (*T, error),
) (*T, error) {
	if err := CheckName(string(family), name); err != nil {
		return nil, err
	}
	path := s.NamedPath(family, name)
	data, err := s.read(ctx, path)
	if errors.Is(err, fault.NotFound) {
		return nil, fault.Missing(fault.Thing(family), name, "%s has no %s %s", s, family, name)
	}
	if err != nil {
		return nil, err
	}
	value, err := parse(data)
	return value, fault.Damaged(path, err)
}

// Schema reads one schema. The latest need have no file if a catalog keeps it.
func (s *Store) Schema(ctx context.Context, id int64) (*spec.Schema, error) {
	schema, err := load(ctx, s, Schemas, strconv.FormatInt(id, 10), spec.ParseSchema)
	if !errors.Is(err, fault.NotFound) || !s.hasRemoteSchema() {
		return schema, err
	}
	latest, askErr := s.LatestSchema(ctx)
	if askErr == nil && latest.ID == id {
		return latest, nil
	}
	return nil, cmp.Or(askErr, err)
}

// SchemaCache returns a function that reads each schema once, for the length of one operation.
func (s *Store) SchemaCache(known ...*spec.Schema) func(ctx context.Context, id int64) (*spec.Schema, error) {
	var mu sync.Mutex
	cache := map[int64]*spec.Schema{}
	for _, schema := range known {
		cache[schema.ID] = schema
	}
	return func(ctx context.Context, id int64) (schema *spec.Schema, err error) {
		mu.Lock()
		defer mu.Unlock()
		schema = cache[id]
		if schema == nil {
			schema, err = s.Schema(ctx, id)
			if err == nil {
				cache[id] = schema
			}
		}
		return schema, err
	}
}

// Snapshot reads one snapshot.
func (s *Store) Snapshot(ctx context.Context, id int64) (*spec.Snapshot, error) {
	snapshot, err := s.numbered(ctx, Snapshots, id)
	if errors.Is(err, fault.NotFound) && s.Server() != nil {
		return s.Server().Snapshot(ctx, s.Branch, id)
	}
	if err == nil {
		s.endLookIfLacking(ctx, snapshot.SchemaID)
	}
	return snapshot, err
}

// Changelog reads a long-lived changelog: what is left of an expired snapshot.
func (s *Store) Changelog(ctx context.Context, id int64) (*spec.Snapshot, error) {
	return s.numbered(ctx, Changelogs, id)
}

func (s *Store) numbered(ctx context.Context, family Family, id int64) (*spec.Snapshot, error) {
	snapshot, err := load(ctx, s, family, strconv.FormatInt(id, 10), spec.ParseSnapshot)
	if err == nil && snapshot.ID != id {
		return nil, fault.Damaged(s.Path(family, id), fault.Corrupt.Errorf("it holds the id %d", snapshot.ID))
	}
	return snapshot, err
}

// Tag reads one tag.
func (s *Store) Tag(ctx context.Context, name string) (*spec.Tag, error) {
	tag, err := load(ctx, s, Tags, name, spec.ParseTag)
	if errors.Is(err, fault.NotFound) && s.Server() != nil {
		return s.Server().Tag(ctx, s.Branch, name)
	}
	return tag, err
}

// Consumer reads one consumer.
func (s *Store) Consumer(ctx context.Context, name string) (*spec.Consumer, error) {
	consumer, err := load(ctx, s, Consumers, name, spec.ParseConsumer)
	if !errors.Is(err, fault.NotFound) || s.Server() == nil {
		return consumer, err
	}
	known, askErr := s.Server().Consumers(ctx, s.Branch)
	if next, found := known[name]; found {
		return &spec.Consumer{NextSnapshot: next}, nil
	}
	return nil, cmp.Or(askErr, err)
}
