package main

import (
	"cmp"

	"github.com/paimon-go/paimon_go/gocore/catalog"
	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/ingest"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// columnArguments name a column by a text that may have dots, or else by each name on the way to it.
type columnArguments struct {
	Name *string  `json:"name"`
	Path []string `json:"path"`
}

func (a columnArguments) path() ddl.Path {
	if a.Name != nil {
		return ddl.Dotted(*a.Name)
	}
	return ddl.PathOf(a.Path...)
}

// alterArguments have the new type in SQL, unless the call has a schema of one column for that.
type alterArguments struct {
	columnArguments
	ddl.ColumnChange
	TypeName *string `json:"type_name"`
}

func alterColumn(c *call, t *table.Table, arguments alterArguments) (any, error) {
	change := arguments.ColumnChange
	if c.input != nil {
		field, err := c.field()
		if err != nil {
			return nil, err
		}
		change.Type = field.Type
	}
	if arguments.TypeName != nil {
		parsed, err := types.Parse(*arguments.TypeName)
		if err != nil || parsed.Kind == types.Opaque || parsed.NotNull {
			return nil, fault.InvalidArgument.Errorf(
				"%q is not the name of a plain type, such as BIGINT or DECIMAL(12, 2)", *arguments.TypeName)
		}
		change.Type = parsed
	}
	return nil, t.Alter(c.ctx, ddl.AlterColumn(arguments.path(), change))
}

// newTable is the arguments that describe a table, but for its columns.
type newTable struct {
	named
	PrimaryKeys   []string          `json:"primary_keys"`
	PartitionKeys []string          `json:"partition_keys"`
	Options       map[string]string `json:"options"`
	Comment       *string           `json:"comment"`
}

func (n newTable) definition(fields []types.Field) ddl.Definition {
	return ddl.Definition{
		Fields: fields, PrimaryKeys: n.PrimaryKeys, PartitionKeys: n.PartitionKeys, Options: n.Options, Comment: n.Comment,
	}
}

func init() {
	changes("table.add_column", func(c *call, t *table.Table, arguments columnArguments) (any, error) {
		field, err := c.field()
		if err != nil {
			return nil, err
		}
		if arguments.Name == nil && arguments.Path == nil {
			return nil, t.Alter(c.ctx, ddl.AddColumn(field))
		}
		return nil, t.Alter(c.ctx, ddl.AddField(arguments.path(), field))
	})
	changes("table.rename_column", func(c *call, t *table.Table, arguments struct {
		columnArguments
		Old *string `json:"old"`
		New string  `json:"new"`
	}) (any, error) {
		arguments.Name = cmp.Or(arguments.Name, arguments.Old)
		return nil, t.Alter(c.ctx, ddl.RenameField(arguments.path(), arguments.New))
	})
	changes("table.drop_column", func(c *call, t *table.Table, arguments columnArguments) (any, error) {
		return nil, t.Alter(c.ctx, ddl.DropField(arguments.path()))
	})
	changes("table.alter_column", alterColumn)
	changes("table.alter_options", func(c *call, t *table.Table, arguments struct {
		Set   map[string]string `json:"set"`
		Unset []string          `json:"unset"`
	}) (any, error) {
		return nil, t.Alter(c.ctx, ddl.AlterOptions(arguments.Set, arguments.Unset))
	})

	changes("catalog.create_database", func(c *call, warehouse *catalog.Catalog, arguments named) (any, error) {
		return nil, warehouse.CreateDatabase(c.ctx, arguments.Name)
	})
	changes("catalog.create_table", func(c *call, warehouse *catalog.Catalog, arguments struct {
		newTable
		// Load says that rows follow the schema. Scan is the one, if any, that gives them.
		Load bool   `json:"load"`
		Scan handle `json:"scan"`
	}) (any, error) {
		rows, origin, err := c.rowsFrom(arguments.Scan)
		if err != nil {
			return nil, err
		}
		fields, err := ingest.TableFields(rows.Schema().Fields(), arguments.Options)
		if err != nil {
			return nil, err
		}
		definition := arguments.definition(fields)
		if !arguments.Load {
			return c.table(warehouse.CreateTable(c.ctx, arguments.Name, definition))
		}
		return c.table(warehouse.CreateTableFrom(c.ctx, arguments.Name, definition, origin, rows))
	})
	// SQL can spell types and defaults that Arrow cannot, so these columns come as in a schema file.
	changes("catalog.create_declared_table", func(c *call, warehouse *catalog.Catalog, arguments struct {
		newTable
		Fields []types.Field `json:"fields"`
	}) (any, error) {
		definition := arguments.definition(arguments.Fields)
		if err := definition.CheckDefaults(); err != nil {
			return nil, err
		}
		_, err := warehouse.CreateTable(c.ctx, arguments.Name, definition)
		return nil, err
	})
	changes("catalog.drop_database", func(c *call, warehouse *catalog.Catalog, arguments struct {
		named
		Cascade bool `json:"cascade"`
	}) (any, error) {
		return nil, warehouse.DropDatabase(c.ctx, arguments.Name, arguments.Cascade)
	})
	changes("catalog.rename_table", func(c *call, warehouse *catalog.Catalog, arguments struct {
		named
		NewName string `json:"new_name"`
	}) (any, error) {
		return nil, warehouse.RenameTable(c.ctx, arguments.Name, arguments.NewName)
	})
	changes("catalog.drop_table", func(c *call, warehouse *catalog.Catalog, arguments named) (any, error) {
		return nil, warehouse.DropTable(c.ctx, arguments.Name)
	})
}

// field is fields for a schema of one column.
func (c *call) field() (types.Field, error) {
	fields, err := c.fields()
	if err != nil {
		return types.Field{}, err
	}
	if len(fields) != 1 {
		return types.Field{}, fault.InvalidArgument.Errorf("one column is changed at a time, not %d", len(fields))
	}
	return fields[0], nil
}
