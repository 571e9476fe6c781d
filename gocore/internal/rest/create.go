package rest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/metastore"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/rest/api"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

func (c *catalog) CreateTable(ctx context.Context, name metastore.Name, schema *spec.Schema) error {
	// Asking first lets a table that is there after a failure count as ours.
	if _, err := c.client.Table(ctx, wireName(name)); err == nil {
		return fault.AlreadyExists.Errorf("the catalog %s has a table %s already; open it, or drop it first", c.client, name)
	}
	schema, err := c.schemaToRegister(ctx, schema)
	if err != nil {
		return err
	}
	fields, err := json.Marshal(schema.Fields)
	if err != nil {
		return err
	}
	// Java reads no null in place of an empty list.
	definition := api.Schema{
		Fields: fields, Options: schema.Options.With(nil), Comment: schema.Comment,
		PartitionKeys: append([]string{}, schema.PartitionKeys...), PrimaryKeys: append([]string{}, schema.PrimaryKeys...),
	}
	if c.lacksDatabase(ctx, name.Database) {
		if err := c.CreateDatabase(ctx, name.Database); err != nil && !errors.Is(err, fault.AlreadyExists) {
			return err
		}
	}
	return settle(ctx, c.client.CreateTable(ctx, wireName(name), definition), func(ctx context.Context) bool {
		described, err := c.client.Table(ctx, wireName(name))
		if err != nil {
			return false
		}
		made, err := parseSchema(described)
		return err == nil && metastore.HaveSameShape(made, schema)
	})
}

// schemaToRegister sees to the option path, which makes a table external. If a table lies there already, its own
// schema is what the server must be told: its files go by that schema's field ids and options.
func (c *catalog) schemaToRegister(ctx context.Context, schema *spec.Schema) (*spec.Schema, error) {
	path, isExternal := schema.Options[option.Path.Key]
	if !isExternal {
		return schema, nil
	}
	root, err := storage.Normalize(path)
	if err != nil {
		return nil, err
	}
	fs, err := storage.For(ctx, root, c.Options())
	if err != nil {
		return nil, err
	}
	stored, err := metastore.StoredSchema(ctx, metastore.FilesAt(fs, root), schema)
	if err != nil {
		return nil, err
	}
	stored = cmp.Or(stored, schema)
	// The server would take a path without a scheme for one on its own default file system.
	if !storage.HasScheme(path) {
		path = "file://" + root
	}
	registered := *stored
	registered.Options = stored.Options.With(spec.Options{option.Path.Key: path})
	return &registered, nil
}
