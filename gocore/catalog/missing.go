package catalog

import (
	"context"
	"errors"
	"fmt"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/advice"
	"github.com/paimon-go/paimon_go/gocore/internal/metastore"
	"github.com/paimon-go/paimon_go/gocore/internal/spelling"
)

func isMissingTable(err error) bool {
	thing, _ := fault.WhatIsMissing(err)
	return thing == fault.Table || thing == fault.Database
}

// explainMissing says what the caller may have meant by a name that gives no table.
func (c *Catalog) explainMissing(ctx context.Context, id Identifier, cause error) error {
	if id.Database == metastore.SystemDatabase {
		return fmt.Errorf("%w; sys has only the catalog's system tables, which SQL or the catalog itself reads", cause)
	}
	if c.files != nil && errors.Is(c.files.storeOf(id).CheckVacant(ctx), fault.Corrupt) {
		// The name is right, and the cause says what the table has lost.
		return cause
	}
	if c.folders != nil {
		if found, _ := c.folders.isDirectory(ctx, id); found {
			return fault.Missing(fault.Table, id.String(),
				"the catalog has no table %s: %[1]s is a directory, not a table; %s, or query its inventory %s",
				id, advice.UseDirectory, inventoryOf(id))
		}
	}
	suggestion, err := c.adviseOn(ctx, id)
	if err != nil {
		return cause
	}
	return fault.Missing(fault.Table, id.String(), "the catalog has no table %s%s", id, suggestion)
}

// mostNamesShown keeps a message short in a catalog of thousands.
const mostNamesShown = 20

func (c *Catalog) adviseOn(ctx context.Context, id Identifier) (string, error) {
	tables, err := c.Tables(ctx, id.Database)
	if errors.Is(err, fault.NotFound) {
		databases, err := c.Databases(ctx)
		return ", nor a database " + id.Database + suggest(id.Database, "", "databases", databases), err
	}
	prefix := Identifier{Database: id.Database}.String()
	return suggest(id.Table, prefix, "tables of "+id.Database, tables), err
}

func suggest(word, prefix, what string, names []string) string {
	nearest, found := spelling.Nearest(word, names)
	switch {
	case found && nearest != word:
		return fmt.Sprintf("; did you mean %s%s?", prefix, nearest)
	case len(names) == 0:
		return "; there are no " + what
	case len(names) <= mostNamesShown:
		return fmt.Sprintf("; the %s are %q", what, names)
	default:
		return fmt.Sprintf("; list the %d %s", len(names), what)
	}
}
