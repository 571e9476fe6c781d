package hive

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/hive/hms"
	"github.com/paimon-go/paimon_go/gocore/internal/metastore"
	"github.com/paimon-go/paimon_go/gocore/internal/metastore/filebacked"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

func (c *catalog) Find(ctx context.Context, name metastore.Name) (filebacked.Place, error) {
	_, place, err := c.lookUp(ctx, name)
	return place, err
}

func (c *catalog) lookUp(ctx context.Context, name metastore.Name) (_ *hms.Table, place filebacked.Place, _ error) {
	place.Name = foldedName(name)
	entry, err := c.client.Table(ctx, place.Name.Database, place.Name.Table)
	if errors.Is(err, hms.ErrAbsent) {
		return nil, place, c.noTable(name)
	}
	if err != nil {
		return nil, place, err
	}
	if !isPaimon(entry) {
		return nil, place, fault.Unsupported.Errorf("%s is not a Paimon table but %s; use the engine that made it",
			place.Name, kindOf(entry))
	}
	place.External = isExternal(entry)
	place.Root, err = c.rootOf(place.Name.String(), locationOf(entry))
	return entry, place, err
}

func (c *catalog) noTable(name metastore.Name) error {
	return fault.Missing(fault.Table, name.String(), "%s has no table %s", c.client, name)
}

// entryAt returns a table's entry, unless its name has passed to another table.
func (c *catalog) entryAt(ctx context.Context, place filebacked.Place) (*hms.Table, error) {
	entry, found, err := c.lookUp(ctx, place.Name)
	if errors.Is(err, fault.Unsupported) || (err == nil && found.Root != place.Root) {
		return nil, filebacked.Replaced(place.Name)
	}
	return entry, err
}

func (c *catalog) PlaceFor(ctx context.Context, name metastore.Name, schema *spec.Schema) (filebacked.Place, error) {
	place := filebacked.Place{Name: foldedName(name)}
	if err := meta.CheckName("table", place.Name.Table); err != nil {
		return place, err
	}
	var options spec.Options
	if schema != nil {
		if err := checkDescribable(schema); err != nil {
			return place, err
		}
		options = schema.Options
	}
	database, err := c.database(ctx, name.Database)
	if err != nil {
		return place, err
	}
	location, err := c.locationFor(database, place.Name, options)
	if err != nil {
		return place, err
	}
	asksForExternal := isTrue(cmp.Or(options["external"], options[externalKey]))
	place.External = c.makesExternal || asksForExternal || pathIn(options) != ""
	place.Root, err = c.rootOf(place.Name.String(), location)
	return place, err
}

func pathIn(options spec.Options) string { return strings.TrimSpace(option.Path.In(options)) }

// locationFor returns the directory of a new table, as it is to be recorded.
func (c *catalog) locationFor(database hms.Database, name metastore.Name, options spec.Options) (string, error) {
	if path := pathIn(options); path != "" {
		return c.qualified(path)
	}
	location := locationOfDatabase(database)
	root, err := c.rootOf(database.Name, location)
	if err != nil {
		return "", err
	}
	return spelt(storage.Join(root, name.Table), location), nil
}

func (c *catalog) Add(ctx context.Context, place filebacked.Place, schema *spec.Schema) error {
	database, err := c.database(ctx, place.Name.Database)
	if err != nil {
		return err
	}
	// The place may be another than the one that we chose, as for a table that exists already.
	location := spelt(place.Root, cmp.Or(pathIn(schema.Options), locationOfDatabase(database)))
	err = c.client.CreateTable(ctx, c.newEntry(place, location, schema, database))
	switch {
	case errors.Is(err, hms.ErrExists):
		return fault.AlreadyExists.Errorf("%s has a table %s already; open it, or drop it first", c.client, place.Name)
	case errors.Is(err, hms.ErrNoAnswer):
		return fault.CommitStateUnknown.Errorf("%w; the table %s may still appear, so its files at %s are kept",
			err, place.Name, place.Root)
	default:
		return err
	}
}

func (c *catalog) Remove(ctx context.Context, place filebacked.Place) error {
	err := c.client.DropTable(ctx, place.Name.Database, place.Name.Table)
	if errors.Is(err, hms.ErrAbsent) {
		return c.noTable(place.Name)
	}
	return err
}
