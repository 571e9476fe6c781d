package table

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/paimon-go/paimon_go/gocore/audit"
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
	// Exact says that the rows are exact or net changes: whole rows, merged already.
	Exact bool `json:"exact,omitempty"`

	// scan is asked, at the time of the write, whether it leaves rows out. It is lost in JSON.
	scan *Scan
}

// Origin describes the scan for Table.WriteFrom.
func (s *Scan) Origin() Origin {
	origin := Origin{Location: s.table.store.Root, Branch: s.table.store.Branch, scan: s}
	if s.pin.Latest {
		origin.Latest = new(s.SnapshotID())
	}
	if skipped := s.SkippedOverwrites(); len(skipped) > 0 {
		origin.SkippedOverwrite = skipped[0]
	}
	if s.pin.Range != nil && s.source != nil {
		origin.Diff, origin.ObstacleToDiffs = s.pin.Range.Mode == audit.Diff, obstacleToDiffs(s.schema, s.source.Options)
		origin.Exact = s.pin.Range.Mode.ComparesStates()
	}
	return origin
}

// guard refuses rows that would make a wrong copy, and keeps a table's own rows from replacing or deleting newer ones.
func (t *Table) guard(ctx context.Context, origin Origin, input *arrow.Schema, request *write.Request) error {
	if err := t.checkNothingHiddenIsLost(ctx, origin, input, request.Operation); err != nil {
		return err
	}
	own := t.liesAt(origin.Location, origin.Branch)
	if own && (request.Operation == write.Overwrite || request.Operation == write.Delete) {
		request.ReadAt = origin.Latest
	}
	if request.Operation == write.Changes {
		if err := t.checkChanges(ctx, origin); err != nil {
			return err
		}
	}
	if origin.scan == nil {
		return nil
	}
	return origin.scan.checkComplete(ctx, request.Operation, own)
}
