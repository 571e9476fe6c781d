package rest

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/metastore"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/rest/api"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// catalog is one warehouse of a server.
type catalog struct {
	client *api.Client
	// given holds the user's own options, with which another process asks the server for the rest again.
	given spec.Options
}

// Open connects to the server that the options name.
func Open(ctx context.Context, options spec.Options) (metastore.Metastore, error) {
	client, err := api.Connect(ctx, options, api.DefaultPatience)
	if err != nil {
		return nil, err
	}
	return &catalog{client: client, given: options.With(nil)}, nil
}

func wireName(name metastore.Name) api.Name {
	return api.Name{Database: name.Database, Object: name.Table}
}

func (c *catalog) Options() spec.Options { return c.client.Options() }

func (c *catalog) Warehouse() metastore.Warehouse {
	return metastore.Warehouse{Location: c.given[option.Warehouse.Key]}
}

func (c *catalog) Databases(ctx context.Context) ([]string, error) { return c.client.Databases(ctx) }

func (c *catalog) Tables(ctx context.Context, database string) ([]string, error) {
	names, err := c.client.Tables(ctx, database)
	if isAbsent(err) {
		return nil, c.noDatabase(database)
	}
	return names, err
}

func (c *catalog) noDatabase(database string) error {
	return fault.Missing(fault.Database, database, "the catalog %s has no database %q", c.client, database)
}

// hasDatabase falls back on the listing, for a server that does not describe databases.
func (c *catalog) hasDatabase(ctx context.Context, database string) (bool, error) {
	err := c.client.CheckDatabase(ctx, database)
	switch {
	case api.IsMissing(err, api.DatabaseResource):
		return false, nil
	case api.MayBeUnserved(err):
		databases, err := c.client.Databases(ctx)
		return slices.Contains(databases, database), err
	default:
		return err == nil, err
	}
}

// lacksDatabase reports whether it is certain that there is no such database.
func (c *catalog) lacksDatabase(ctx context.Context, database string) bool {
	exists, err := c.hasDatabase(ctx, database)
	return err == nil && !exists
}

func (c *catalog) CreateDatabase(ctx context.Context, database string) error {
	isThere := func(ctx context.Context) bool {
		exists, _ := c.hasDatabase(ctx, database)
		return exists
	}
	// Asking first lets a database that is there after a failure count as ours.
	if isThere(ctx) {
		return fault.AlreadyExists.Errorf("the catalog %s has a database %q already", c.client, database)
	}
	return settle(ctx, c.client.CreateDatabase(ctx, database), isThere)
}

// CheckDroppable spares a database with views, which the server would drop with it unasked.
func (c *catalog) CheckDroppable(ctx context.Context, database string) error {
	views, err := c.client.Views(ctx, database)
	if err != nil && !api.MayBeUnserved(err) {
		return err
	}
	if len(views) > 0 {
		return fault.Unsupported.Errorf("the database %q holds the views %q, and views are not supported, so nothing was "+
			"dropped; drop them with the engine that made them", database, views)
	}
	return nil
}

func (c *catalog) DropDatabase(ctx context.Context, database string) error {
	return settle(ctx, c.client.DropDatabase(ctx, database), func(ctx context.Context) bool {
		return c.lacksDatabase(ctx, database)
	})
}

func (c *catalog) RenameTable(ctx context.Context, from, to metastore.Name) error {
	before, err := c.describe(ctx, from)
	if err != nil {
		return err
	}
	// Paimon's own server would move the table into a database that it does not have.
	if c.lacksDatabase(ctx, to.Database) {
		return c.noDatabase(to.Database)
	}
	return settle(ctx, c.client.RenameTable(ctx, wireName(from), wireName(to)), func(ctx context.Context) bool {
		after, err := c.client.Table(ctx, wireName(to))
		return err == nil && after.ID == before.ID
	})
}

func (c *catalog) DropTable(ctx context.Context, name metastore.Name) error {
	before, err := c.describe(ctx, name)
	if err != nil {
		return err
	}
	return settle(ctx, c.client.DropTable(ctx, wireName(name)), func(ctx context.Context) bool {
		after, err := c.client.Table(ctx, wireName(name))
		return isAbsent(err) || (err == nil && after.ID != before.ID)
	})
}

// describe looks a table up, and says so if the name is a view's.
func (c *catalog) describe(ctx context.Context, name metastore.Name) (*api.Table, error) {
	described, err := c.client.Table(ctx, wireName(name))
	if !isAbsent(err) {
		return described, err
	}
	if c.client.CheckView(ctx, wireName(name)) == nil {
		return nil, fault.Unsupported.Errorf("%s is a view, and views are not supported; read the tables behind it", name)
	}
	return nil, fault.Missing(fault.Table, name.String(), "the catalog %s has no table %s", c.client, name)
}

func isAbsent(err error) bool { return api.Code(err) == http.StatusNotFound }

// settle gives the outcome of a change from its request's error. Where that leaves it open, isDone looks.
func settle(ctx context.Context, err error, isDone func(context.Context) bool) error {
	// The caller has seen what it changes, so this 404 must not pass for that thing's absence.
	isBare404 := isAbsent(err) && api.MayBeUnserved(err)
	if !api.MayHaveApplied(err) && !isBare404 {
		return err
	}
	ctx, cancel := parallel.WithGrace(ctx)
	defer cancel()
	if isDone(ctx) {
		return nil
	}
	if isBare404 {
		return fault.Unsupported.Errorf("%v; the server does not seem to have that call", err)
	}
	if errors.Is(err, fault.Storage) {
		return fault.Storage.Errorf("%w; the change may still take effect, so look before making it again", err)
	}
	return err
}
