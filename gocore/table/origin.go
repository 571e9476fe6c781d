package table

import (
	"cmp"
	"context"

	"github.com/paimon-go/paimon_go/gocore/audit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/merge"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/write"
)

// Origin is what a write must know of the scan that its rows come from. The zero value is rows from anywhere else.
type Origin struct {
	Location string `json:"location"`
	Branch   string `json:"branch"`
	// Latest is the snapshot that was read, or 0 for none, if it was read for being the latest.
	Latest *int64 `json:"latest,omitempty"`
	// SkippedOverwrite is the first snapshot of a range whose changes the rows do not show.
	SkippedOverwrite int64 `json:"skipped_overwrite,omitempty"`
	Diff             bool  `json:"diff,omitempty"`
	// ObstacleToDiffs is the option, if any, under which a diff of the range would not give whole rows.
	ObstacleToDiffs string `json:"obstacle_to_diffs,omitempty"`
}

// Origin describes the scan for Table.WriteFrom.
func (s *Scan) Origin() Origin {
	origin := Origin{Location: s.table.store.Root, Branch: s.table.store.Branch}
	if s.pin.Latest {
		origin.Latest = new(s.SnapshotID())
	}
	if skipped := s.SkippedOverwrites(); len(skipped) > 0 {
		origin.SkippedOverwrite = skipped[0]
	}
	if s.pin.Range != nil && s.source != nil {
		origin.Diff, origin.ObstacleToDiffs = s.pin.Range.Mode == audit.Diff, obstacleToDiffs(s.schema, s.source.Options)
	}
	return origin
}

// guard refuses changes that would make a wrong copy, and keeps a table's own rows from replacing newer ones.
func (t *Table) guard(ctx context.Context, origin Origin, request *write.Request) error {
	own := origin.Location == t.store.Root && origin.Branch == t.store.Branch
	if request.Operation == write.Overwrite && own {
		request.ReadAt = origin.Latest
	}
	if request.Operation != write.Changes || (!origin.Diff && origin.SkippedOverwrite == 0) {
		return nil
	}
	const startAgain = `start the copy again with copy.overwrite(source.scan(snapshot=<the range's end>), "all")`
	const skipped = "the range has no rows for the overwrite in snapshot %d, so the copy would differ from its source; %s"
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
		return fault.InvalidArgument.Errorf(skipped, origin.SkippedOverwrite, `read it with mode="diff"`)
	default:
		return fault.InvalidArgument.Errorf(skipped, origin.SkippedOverwrite, startAgain)
	}
}

// obstacleToDiffs names the option, if any, under which a key's newest change does not simply replace its row.
func obstacleToDiffs(schema *spec.Schema, options spec.Options) string {
	if !schema.HasPrimaryKey() {
		return ""
	}
	switch engine, err := merge.NewEngine(schema, options); {
	case err != nil:
		return "its merge options"
	case engine.Name() != merge.Deduplicate:
		return option.MergeEngine.Key + "=" + engine.Name()
	case len(option.SequenceField.In(options)) > 0:
		return option.SequenceField.Key
	case engine.IgnoresDeletes():
		return option.IgnoreDelete.Key
	default:
		return ""
	}
}
