package api

import (
	"context"
	"encoding/json"

	"github.com/paimon-go/paimon_go/gocore/internal/versions"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Name names a table. Its branch b is the object t$branch_b.
type Name struct {
	Database string `json:"database"`
	Object   string `json:"object"`
}

func (n Name) String() string { return n.Database + "." + n.Object }

// Schema is a table's definition. Its fields stay undecoded, since a view or another kind of table may have any types.
type Schema struct {
	Fields        json.RawMessage `json:"fields"`
	PartitionKeys []string        `json:"partitionKeys"`
	PrimaryKeys   []string        `json:"primaryKeys"`
	Options       spec.Options    `json:"options"`
	Comment       *string         `json:"comment,omitempty"`
}

// HighestFieldID returns the highest id in use, at any depth. A Schema travels without it.
func HighestFieldID(fields []types.Field) int {
	highest := -1
	for _, field := range fields {
		highest = max(highest, field.ID, HighestFieldID(field.Type.Fields))
	}
	return highest
}

// Table is what the server knows of a table.
type Table struct {
	// ID stays the same through a rename, and differs for a new table of the same name.
	ID   string `json:"id"`
	Path string `json:"path"`
	// IsExternal marks a table of which the server keeps only the name and the schema.
	IsExternal bool   `json:"isExternal"`
	SchemaID   int64  `json:"schemaId"`
	Schema     Schema `json:"schema"`
	versions.Provenance
}

type object = map[string]any

func (c *Client) tablePath(name Name, parts ...string) string {
	return c.path(append([]string{"databases", name.Database, "tables", name.Object}, parts...)...)
}

// Databases lists the databases.
func (c *Client) Databases(ctx context.Context) ([]string, error) {
	return list[string](ctx, c, get("ListDatabases", c.path("databases"), "list its databases"), "databases")
}

// CheckDatabase fails with fault.NotFound if there is no such database.
func (c *Client) CheckDatabase(ctx context.Context, database string) error {
	return c.do(ctx, get("GetDatabase", c.path("databases", database), "find the database "+database), nil)
}

// CreateDatabase makes an empty database.
func (c *Client) CreateDatabase(ctx context.Context, database string) error {
	body := object{"name": database, "options": object{}}
	return c.do(ctx, post("CreateDatabase", c.path("databases"), "create the database "+database, body), nil)
}

// DropDatabase drops a database with whatever it holds.
func (c *Client) DropDatabase(ctx context.Context, database string) error {
	return c.do(ctx, remove("DropDatabase", c.path("databases", database), "drop the database "+database), nil)
}

// Tables lists a database's tables, of every type.
func (c *Client) Tables(ctx context.Context, database string) ([]string, error) {
	ask := get("ListTables", c.path("databases", database, "tables"), "list the tables of "+database)
	return list[string](ctx, c, ask, "tables")
}

// Views lists a database's views.
func (c *Client) Views(ctx context.Context, database string) ([]string, error) {
	ask := get("ListViews", c.path("databases", database, "views"), "list the views of "+database)
	return list[string](ctx, c, ask, "views")
}

// CheckView fails with fault.NotFound if there is no such view.
func (c *Client) CheckView(ctx context.Context, name Name) error {
	path := c.path("databases", name.Database, "views", name.Object)
	return c.do(ctx, get("GetView", path, "find the view "+name.String()), nil)
}

// Table describes a table.
func (c *Client) Table(ctx context.Context, name Name) (*Table, error) {
	table := &Table{}
	ask := get("GetTable", c.tablePath(name), "find the table "+name.String())
	if err := c.do(ctx, ask, table); err != nil {
		return nil, err
	}
	if table.Schema.Fields == nil {
		return nil, c.senseless(ask, "it holds no schema")
	}
	return table, nil
}

// CreateTable makes a table in a database that exists.
func (c *Client) CreateTable(ctx context.Context, name Name, schema Schema) error {
	path, body := c.path("databases", name.Database, "tables"), object{"identifier": name, "schema": schema}
	return c.do(ctx, post("CreateTable", path, "create the table "+name.String(), body), nil)
}

// AlterTable makes changes to a schema, all or none. Each is an object with an "action".
func (c *Client) AlterTable(ctx context.Context, name Name, changes []map[string]any) error {
	body := object{"changes": changes}
	return c.do(ctx, post("AlterTable", c.tablePath(name), "alter the table "+name.String(), body), nil)
}

// RenameTable renames a table, perhaps into another database.
func (c *Client) RenameTable(ctx context.Context, from, to Name) error {
	purpose, body := "rename the table "+from.String()+" to "+to.String(), object{"source": from, "destination": to}
	return c.do(ctx, post("RenameTable", c.path("tables", "rename"), purpose, body), nil)
}

// DropTable drops a table. The server deletes its files, unless it is external.
func (c *Client) DropTable(ctx context.Context, name Name) error {
	return c.do(ctx, remove("DropTable", c.tablePath(name), "drop the table "+name.String()), nil)
}
