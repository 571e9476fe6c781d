package activity

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/lock"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Database holds the activity tables.
const Database = "paimon_system"

// Warehouse is where activity is recorded. The zero value is nowhere: that of a REST catalog.
type Warehouse struct {
	FS storage.FS
	// Root is a normalized path.
	Root string
	// Locks are those of the warehouse's catalog, if it has any.
	Locks *lock.Locks
	// Registry is nil unless a server keeps the names of the warehouse's tables.
	Registry interface {
		Register(ctx context.Context, database, table string, files *meta.Store) error
	}
}

// switchFile names the tables to fill. It lets a client learn that in one request, and tell a table that has gone
// missing from one that was never wanted.
type switchFile struct {
	Tables []string `json:"tables"`
}

// path returns where a name lies in the activity tables' database.
func (w Warehouse) path(name string) string {
	return storage.Join(w.Root, Database+meta.DatabaseSuffix, name)
}

func (w Warehouse) switchPath() string { return w.path("_activity.json") }

func (w Warehouse) store(table string) *meta.Store {
	return &meta.Store{FS: w.FS, Root: w.path(table), Branch: meta.MainBranch, Lock: w.Locks.Of(Database, table)}
}

func (w Warehouse) readSwitch(ctx context.Context) (_ []string, err error) {
	defer fault.Recover(&err)
	data, err := w.FS.ReadFile(ctx, w.switchPath())
	if err != nil {
		return nil, err
	}
	var file switchFile
	err = json.Unmarshal(data, &file)
	return file.Tables, err
}

// Setup chooses what Enable does.
type Setup struct {
	// Tables are some of Tables(). Nil means all.
	Tables []string `json:"tables"`
	// RetentionDays is how many days before today are kept. Nil means 30 for a new table, and no change for another.
	RetentionDays *int64 `json:"retention_days"`
}

func (s Setup) definitions() ([]*definition, error) {
	if days := s.RetentionDays; days != nil && (*days < 1 || *days > maxRetentionDays) {
		return nil, fault.InvalidArgument.Errorf("retention_days is %d; it must be from 1 to %d", *days, maxRetentionDays)
	}
	known := strings.Join(Tables(), ", ")
	if s.Tables != nil && len(s.Tables) == 0 {
		return nil, fault.InvalidArgument.Errorf("no activity table is named; choose among %s", known)
	}
	for _, name := range s.Tables {
		if !slices.Contains(Tables(), name) {
			return nil, fault.InvalidArgument.Errorf("there is no activity table %q; there are %s", name, known)
		}
	}
	return slices.DeleteFunc(slices.Clone(definitions), func(table *definition) bool {
		return s.Tables != nil && !slices.Contains(s.Tables, table.name)
	}), nil
}

// Enable creates the tables that are missing, and has every client fill all the activity tables that there then are.
// It can be called again, and by several processes at once.
func (w Warehouse) Enable(ctx context.Context, setup Setup) error {
	if w.FS == nil {
		return fault.Unsupported.Errorf("activity tables need a file-system, Hive or JDBC catalog; " +
			"a REST server keeps its own log")
	}
	tables, err := setup.definitions()
	if err != nil {
		return err
	}
	for _, table := range tables {
		if err := w.create(ctx, table, setup.RetentionDays); err != nil {
			return err
		}
		if err := w.register(ctx, table.name); err != nil {
			return err
		}
	}
	defer switches.Add(1)
	// Another process may create a table, and write the switch, between our listing and our writing.
	for written := []string(nil); ; {
		present, err := w.presentTables(ctx)
		if err != nil || slices.Equal(present, written) {
			return err
		}
		data, err := json.Marshal(switchFile{present})
		if err == nil {
			err = w.FS.Put(ctx, w.switchPath(), data)
		}
		written = present
		if err != nil {
			return err
		}
	}
}

// Disable stops all recording. The tables stay, with their rows.
func (w Warehouse) Disable(ctx context.Context) error {
	if w.FS == nil {
		return nil
	}
	_, err := w.FS.Delete(ctx, w.switchPath())
	switches.Add(1)
	if err != nil {
		return err
	}
	return w.Flush(ctx)
}

func (w Warehouse) register(ctx context.Context, table string) error {
	if w.Registry == nil {
		return nil
	}
	return w.Registry.Register(ctx, Database, table, w.store(table))
}

func (w Warehouse) create(ctx context.Context, table *definition, retentionDays *int64) error {
	retention := spec.Options{}
	if retentionDays != nil {
		retention[retentionOption] = strconv.FormatInt(*retentionDays, 10)
	}
	schema, err := ddl.Definition{
		Fields: table.fields, PartitionKeys: []string{dayColumn}, Comment: &table.comment,
		Options: tableOptions.With(retention),
	}.Schema()
	if err != nil {
		return err
	}
	store := w.store(table.name)
	err = ddl.Create(ctx, store, schema)
	if !errors.Is(err, fault.AlreadyExists) {
		return err
	}
	schema, err = store.LatestSchema(ctx)
	if err != nil {
		return err
	}
	if !table.describes(schema) {
		return fault.AlreadyExists.Errorf(
			"%s.%s is not an activity table, for it has other columns or keys; drop it first", Database, table.name)
	}
	if retentionDays == nil {
		return nil
	}
	if err := ddl.Alter(ctx, store, ddl.AlterOptions(retention, nil)); err != nil {
		return err
	}
	if err := runUpkeep(ctx, store); err != nil {
		fault.Warn(ctx, "the retention of %s is set, but will take effect only later: %v", table.name, err)
	}
	return ctx.Err()
}

func (w Warehouse) presentTables(ctx context.Context) (names []string, err error) {
	for _, table := range definitions {
		schema, err := w.store(table.name).LatestSchema(ctx)
		if err != nil && !errors.Is(err, fault.NotFound) {
			return nil, err
		}
		if err == nil && table.describes(schema) {
			names = append(names, table.name)
		}
	}
	return names, nil
}

// describes reports whether a stored table can take this one's rows.
func (d *definition) describes(schema *spec.Schema) bool {
	return !schema.HasPrimaryKey() && slices.Equal(schema.PartitionKeys, []string{dayColumn}) &&
		!slices.ContainsFunc(d.fields, func(f types.Field) bool { return types.IndexOfName(schema.Fields, f.Name) < 0 })
}
