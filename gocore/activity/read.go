package activity

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// The ways in which a scan is executed.
const (
	// ReadRows plans and reads.
	ReadRows = "read"
	// CountRows plans, and reads only what the metadata cannot count.
	CountRows = "count"
	// PlanSplits only plans, and ReadSplit then reads one of the pieces.
	PlanSplits = "plan"
	ReadSplit  = "read_split"
)

// Scan describes what is read.
type Scan struct {
	Operation string
	// View is "" for the table's rows, or the name of a system table.
	View    string
	Columns []string
	Filter  *predicate.Filter
	Limit   *int64

	// A scan that could not be pinned has none of these.
	Fields               []types.Field
	SnapshotID, SchemaID int64
	Between              *[2]int64
}

func (s *Scan) access(started time.Time, filter string) access {
	a := access{kind: "read", resourceType: "table", started: started, request: request{
		Operation: s.Operation, View: s.View, Columns: s.Columns, Filter: filter, Limit: s.Limit,
		Snapshot: s.SnapshotID, Between: s.Between,
	}}
	if s.View != "" {
		a.resourceType = "system_table"
	}
	return a
}

// ReadFailed records an attempt to read that failed before there was a scan to execute.
func (r *Recorder) ReadFailed(ctx context.Context, s Scan, started time.Time, err error) {
	if r.fills(ctx, accessAudit) {
		r.dropOnFailure(func() error { return r.recordAccess(s.access(started, r.censor().filter(s.Filter, false)), err) })
	}
}

// Read is an execution of a scan that is under way. A nil Read records nothing.
type Read struct {
	recorder        *Recorder
	scan            Scan
	started         time.Time
	audits, reports bool
	// report is nil until planning has succeeded.
	report *scan.Report
	ended  sync.Once
}

// BeginRead starts an execution. describe is called only if it will be recorded.
func (r *Recorder) BeginRead(ctx context.Context, describe func() Scan) *Read {
	audits, reports := r.fills(ctx, accessAudit), r.fills(ctx, scanReport)
	if !audits && !reports {
		return nil
	}
	return &Read{recorder: r, scan: describe(), started: time.Now(), audits: audits, reports: reports}
}

// Planned gives the report that the execution fills in.
func (r *Read) Planned(report *scan.Report) {
	if r != nil {
		r.report = report
	}
}

// Until ends the read when a stream does: at its end, at its error, when it is closed, or when the process exits.
func (r *Read) Until(stream column.Stream) column.Stream {
	if r == nil {
		return stream
	}
	r.recorder.queue().watch(r)
	return &watched{stream, r}
}

type watched struct {
	column.Stream
	read *Read
}

func (w *watched) Next() (*column.Batch, error) {
	batch, err := w.Stream.Next()
	if batch == nil {
		w.read.End(err)
	}
	return batch, err
}

func (w *watched) Close() {
	// Closing waits for the readers ahead, so the counts are final after it.
	w.Stream.Close()
	w.read.End(nil)
}

// End records the execution, the first time that it is called.
func (r *Read) End(err error) {
	if r == nil {
		return
	}
	r.ended.Do(func() {
		r.recorder.dropOnFailure(func() error {
			defer r.recorder.queue().forget(r)
			filter := r.recorder.censor().filter(r.scan.Filter, true)
			if r.reports && r.report != nil {
				r.recorder.record(scanReport, r.reportRow(filter, err), nil)
			}
			if !r.audits {
				return nil
			}
			return r.recorder.recordAccess(r.scan.access(r.started, filter), err)
		})
	})
}

func (r *Read) reportRow(filter string, err error) row {
	s, report := &r.scan, r.report
	ids, names := make([]types.Value, len(s.Fields)), make([]types.Value, len(s.Fields))
	for i, field := range s.Fields {
		ids[i], names[i] = int64(field.ID), field.Name
	}
	values := row{
		"operation": s.Operation, "view": cmp.Or(s.View, "table"), "success": err == nil,
		"snapshot_id": optional(s.SnapshotID), "schema_id": s.SchemaID, "filter": optional(filter),
		"projected_field_ids": ids, "projected_field_names": names,
		"planning_time_ns": int64(report.PlanningTime), "duration_ns": int64(time.Since(r.started)),

		"total_manifests":               report.Manifests,
		"scanned_manifests":             report.Manifests - report.ManifestsSkipped,
		"skipped_manifests":             report.ManifestsSkipped,
		"planned_data_files":            report.Files - report.FilesSkippedByIndex.Load(),
		"read_data_files":               report.FilesRead.Load(),
		"skipped_data_files":            report.FilesSkipped.Total() + report.FilesSkippedByIndex.Load(),
		"read_deletion_vector_files":    report.VectorFilesRead.Load(),
		"skipped_deletion_vector_files": report.VectorFilesSkipped,
		"read_bytes":                    report.BytesRead.Load(),
		"returned_rows":                 report.RowsReturned.Load(),
	}
	if s.Between != nil {
		values["start_snapshot_id"] = s.Between[0]
	}
	return values
}
