package table

import (
	"cmp"
	"context"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/audit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/advice"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// This file refuses the changes of a scan that would not make a true copy of their source.

const startAgain = "start the copy again, by overwriting all of it with a scan of the source at the range's end"

// checkChanges refuses a range that skips an overwrite, and a diff that would be merged.
func (t *Table) checkChanges(ctx context.Context, origin Origin) error {
	if origin.Exact {
		return t.checkExactChanges(ctx, origin)
	}
	if err := t.checkMovesInCopy(ctx, origin.scan); err != nil {
		return err
	}
	if !origin.Diff && origin.SkippedOverwrite == 0 {
		return nil
	}
	const skipped = "the range has no rows for the overwrite in snapshot %d, so the copy would differ from its source; "
	schema, err := t.Schema(ctx)
	if err != nil {
		return err
	}
	obstacle := cmp.Or(origin.ObstacleToDiffs, obstacleToDiffs(schema, t.store.Options(schema)))
	switch {
	case origin.Diff && obstacle == "":
		return nil
	case origin.Diff:
		return fault.InvalidArgument.Errorf("a diff makes a copy only where each change replaces a whole row, "+
			"which %s rules out; %s", obstacle, startAgain)
	case schema.HasPrimaryKey() && obstacle == "":
		return fault.InvalidArgument.Errorf(skipped+"read it with %s", origin.SkippedOverwrite, advice.Mode(audit.Diff))
	default:
		return fault.InvalidArgument.Errorf(skipped+startAgain, origin.SkippedOverwrite)
	}
}

// checkExactChanges refuses a copy that would not simply take each change as the key's row. How the source merges does
// not matter. An append table refuses the first retraction by itself.
func (t *Table) checkExactChanges(ctx context.Context, origin Origin) error {
	schema, err := t.Schema(ctx)
	if err != nil || !schema.HasPrimaryKey() {
		return err
	}
	if obstacle := obstacleToDiffs(schema, t.store.Options(schema)); obstacle != "" {
		return fault.InvalidArgument.Errorf("exact and net changes are whole rows that are merged already, and under %s "+
			"%s would not take them as they are; copy into a table without that option", obstacle, t.store)
	}
	if origin.scan == nil {
		return nil
	}
	return t.checkKeyOfCopy(origin.scan, schema)
}

// checkKeyOfCopy refuses a primary key under which exact changes would leave other rows than their source has.
func (t *Table) checkKeyOfCopy(changes *Scan, schema *spec.Schema) error {
	// The changes of different keys come in no order, so no two may meet in one row of the copy. Without a key, that
	// goes for those of different partitions.
	source := changes.schema
	unit, names := "key", source.PrimaryKeys
	if !source.HasPrimaryKey() {
		unit, names = "partition", source.PartitionKeys
	}
	for _, name := range names {
		if !slices.Contains(schema.PrimaryKeys, name) {
			return fault.InvalidArgument.Errorf("the changes are in order only for each %s of their source, whose %s "+
				"column %q is not in the primary key of %s; copy into a table whose key has it", unit, unit, name, t.store)
		}
	}
	// A +U replaces the old row, unless a filter keeps it back or it has another key in the copy.
	pairing := changes.Pairing()
	partsUpdates := pairing != nil && !pairing.Always
	needsOldRows := source.HasPrimaryKey() && (partsUpdates || len(schema.PrimaryKeys) > len(names))
	if needsOldRows && option.IgnoreUpdateBefore.In(t.store.Options(schema)) {
		return fault.InvalidArgument.Errorf("under %s, %s would keep rows that only a -U removes; "+
			"copy into a table without that option", option.IgnoreUpdateBefore.Key, t.store)
	}
	return nil
}

// obstacleToDiffs names the option, if any, under which a key's newest change does not simply replace its row.
func obstacleToDiffs(schema *spec.Schema, options spec.Options) string {
	switch engine := option.MergeEngine.In(options); {
	case !schema.HasPrimaryKey():
		return ""
	case engine != option.Deduplicate:
		return option.MergeEngine.Key + "=" + engine
	case len(option.SequenceField.In(options)) > 0:
		return option.SequenceField.Key
	case option.IgnoreDelete.In(options):
		return option.IgnoreDelete.Key
	default:
		return ""
	}
}

// checkMovesInCopy refuses the stored changes of a table whose keys move between partitions, if the copy would take a
// key's two rows for one. The -D of the old partition may come after the row of the new one, and would remove that.
func (t *Table) checkMovesInCopy(ctx context.Context, changes *Scan) error {
	if changes == nil || changes.source == nil || !changes.schema.HasPrimaryKey() {
		return nil
	}
	source := changes.schema
	for _, name := range source.PartitionKeys {
		if slices.Contains(source.PrimaryKeys, name) {
			continue
		}
		schema, err := t.Schema(ctx)
		if err != nil {
			return err
		}
		keepsApart := slices.Contains(schema.PrimaryKeys, name) ||
			(slices.Contains(schema.PartitionKeys, name) && option.Bucket.In(schema.Options) != -1)
		if schema.HasPrimaryKey() && !keepsApart {
			return fault.InvalidArgument.Errorf("a key of the source can move to another %q, and these changes are in "+
				"order only within each partition, so the copy could lose it; read them with %s", name,
				advice.Mode(audit.Exact))
		}
	}
	return nil
}
