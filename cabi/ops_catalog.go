package main

import (
	"github.com/paimon-go/paimon_go/gocore/catalog"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/table"
)

// named is the arguments of an operation that takes only a name.
type named struct {
	Name string `json:"name"`
}

// foundTable is a catalog.Found as a result.
type foundTable struct {
	Name     string      `json:"name"`
	Location string      `json:"location"`
	Error    *errorReply `json:"error"`
}

func foundTables(found []catalog.Found, err error) ([]foundTable, error) {
	tables := make([]foundTable, len(found))
	for i, one := range found {
		tables[i] = foundTable{Name: one.Name, Location: one.Location}
		if one.Err != nil {
			tables[i].Error = failure(one.Err).Error
		}
	}
	return tables, err
}

func init() {
	reads("catalog.open", func(c *call, _ none, arguments opening) (any, error) {
		ctx := c.ctx
		if arguments.Given == nil {
			// The user was warned when the catalog was first opened.
			ctx = fault.WithWarnings(ctx, func(string) {})
		}
		warehouse, err := catalog.Open(ctx, arguments.Location, arguments.Options)
		if err != nil {
			return nil, err
		}
		return opened{c.keep(warehouse), table.Reference{Location: warehouse.Location(), Options: warehouse.Options()}}, nil
	})
	reads("catalog.get_table", func(c *call, warehouse *catalog.Catalog, arguments struct {
		named
		Options map[string]string `json:"options"`
	}) (any, error) {
		return c.table(warehouse.TableWith(c.ctx, arguments.Name, arguments.Options))
	})
	reads("catalog.table_exists", func(c *call, warehouse *catalog.Catalog, arguments named) (any, error) {
		return warehouse.TableExists(c.ctx, arguments.Name)
	})
	reads("catalog.list_all_tables", func(c *call, warehouse *catalog.Catalog, _ none) (any, error) {
		return warehouse.AllTables(c.ctx)
	})
	reads("catalog.system_table", func(c *call, warehouse *catalog.Catalog, arguments named) (any, error) {
		return c.collect(warehouse.SystemTable(c.ctx, arguments.Name))
	})
	reads("catalog.locate", func(_ *call, warehouse *catalog.Catalog, arguments struct {
		Database string `json:"database"`
		Table    string `json:"table"`
	}) (any, error) {
		return warehouse.Locate(catalog.Identifier{Database: arguments.Database, Table: arguments.Table}), nil
	})
	reads("catalog.find_tables", func(c *call, _ none, where struct {
		Location string            `json:"location"`
		Options  map[string]string `json:"options"`
	}) (any, error) {
		return foundTables(catalog.FindTables(c.ctx, where.Location, where.Options))
	})
	reads("catalog.find", func(c *call, warehouse *catalog.Catalog, arguments named) (any, error) {
		return foundTables(warehouse.Find(c.ctx, arguments.Name))
	})

	reads("catalog.list_databases", func(c *call, warehouse *catalog.Catalog, _ none) (any, error) {
		return warehouse.Databases(c.ctx)
	})
	reads("catalog.list_tables", func(c *call, warehouse *catalog.Catalog, arguments named) (any, error) {
		return warehouse.Tables(c.ctx, arguments.Name)
	})
}
