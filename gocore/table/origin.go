package table

import (
	"context"

	"github.com/paimon-go/paimon_go/gocore/audit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/merge"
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
	origin.Diff = s.pin.Range != nil && s.pin.Range.Mode == audit.Diff
	return origin
}

// guard refuses changes that would make a wrong copy, and keeps a table's own rows from replacing newer ones.
func (t *Table) guard(ctx context.Context, origin Origin, request *write.Request) error {
	own := origin.Location == t.store.Root && origin.Branch == t.store.Branch
	if request.Operation == write.Overwrite && own && request.OnlyAfter == nil {
		request.OnlyAfter = origin.Latest
	}
	if request.Operation != write.Changes || (!origin.Diff && origin.SkippedOverwrite == 0) {
		return nil
	}
	const startAgain = `start the copy again with copy.overwrite(source.scan(snapshot=<the range's end>), "all")`
	const skipped = "the range has no rows for the overwrite in snapshot %d, so the copy would differ from its source; %s"
	obstacle, keyed, err := t.obstacleToDiffs(ctx)
	switch {
	case err != nil:
		return err
	case origin.Diff && obstacle == "":
		return nil
	case origin.Diff:
		return fault.InvalidArgument.Errorf("a diff's rows must replace the old ones, which in %s they do not, "+
			"because of %s; %s", t.store, obstacle, startAgain)
	case keyed && obstacle == "":
		return fault.InvalidArgument.Errorf(skipped, origin.SkippedOverwrite, `read it with mode="diff"`)
	default:
		return fault.InvalidArgument.Errorf(skipped, origin.SkippedOverwrite, startAgain)
	}
}

// obstacleToDiffs names the option, if any, under which a key's newest change does not simply replace its row.
func (t *Table) obstacleToDiffs(ctx context.Context) (option string, keyed bool, err error) {
	schema, err := t.Schema(ctx)
	if err != nil || !schema.HasPrimaryKey() {
		return "", false, err
	}
	options := t.store.Options(schema)
	engine, err := merge.NewEngine(schema, options)
	switch {
	case err != nil:
	case engine.Name() != merge.Deduplicate:
		option = "merge-engine=" + engine.Name()
	case len(options.Reader().List("sequence.field")) > 0:
		option = "sequence.field"
	case engine.IgnoresDeletes():
		option = "ignore-delete"
	}
	return option, true, err
}
