package table

import (
	"context"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/audit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/rowid"
	"github.com/paimon-go/paimon_go/gocore/internal/views"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// ChangesRequest is what Changes, Blame and Versions are asked.
type ChangesRequest struct {
	// Between is the commits after its first bound, up to and including its second. The zero value is all that are kept.
	Between [2]scan.Bound `json:"between"`
	// Columns are the names wanted, in order. Nil means all.
	Columns []string          `json:"columns"`
	Filter  *predicate.Filter `json:"filter"`
}

func (r ChangesRequest) in(mode audit.Mode) scan.Request {
	return scan.Request{
		Between: &r.Between, Columns: r.Columns, Filter: r.Filter, Mode: string(mode), CommitInfo: mode == audit.Exact,
	}
}

// Changes pins what each commit changed, with whole old and new rows and the commit's columns.
func (t *Table) Changes(ctx context.Context, request ChangesRequest) (*Scan, error) {
	return t.AuditLog(ctx, request.in(audit.Exact))
}

// NetChanges pins what some commits changed together.
func (t *Table) NetChanges(ctx context.Context, request ChangesRequest) (*Scan, error) {
	return t.AuditLog(ctx, request.in(audit.Net))
}

// Blame pins a row for each cell that a commit changed: the key, rowkind, _column, _old and _new as text, and the
// commit's columns.
//
// The filter may also use the table's other columns, and then keeps the changes whose old or new row passes. Such
// columns among the request's choose the cells to look at.
func (t *Table) Blame(ctx context.Context, request ChangesRequest) (*Scan, error) {
	return t.open(ctx, auditView, request.in(audit.Exact), func(s *Scan) error { return s.pinBlame(request.Columns) })
}

// Versions pins every version of each row, with _valid_from, _valid_to, _from_snapshot and _to_snapshot. The rows that
// the range starts with begin at the snapshot that it starts after, and those that it ends with have no end.
func (t *Table) Versions(ctx context.Context, request ChangesRequest) (*Scan, error) {
	derive := func(s *Scan) error { return s.pinVersions(ctx, request.Between) }
	return t.open(ctx, auditView, request.in(audit.Exact), derive)
}

// pinBlame tells the cells from the result's own columns. Those are all shown if the caller named only the table's.
func (s *Scan) pinBlame(names []string) error {
	own := slices.Concat(keysOf(s.latest), views.BlameFields)
	if _, err := project(slices.Concat(own, s.latest.Fields), names); err != nil {
		return err
	}
	var cells, shown []string
	namesAdded := false
	for _, name := range names {
		if types.IndexOfName(own, name) < 0 {
			cells = append(cells, name)
		} else {
			shown = append(shown, name)
		}
		namesAdded = namesAdded || types.IndexOfName(views.BlameFields, name) >= 0
	}
	switch {
	case names == nil, cells != nil && !namesAdded:
		s.pin.Steps[0].Columns = types.Names(own)
	case cells != nil:
		s.pin.Steps[0].Columns = shown
	}
	s.pin.Derived = &derivation{View: blameView, Cells: cells}
	return nil
}

// pinVersions has the range begin with the empty table, and with a commit that brings all of its first rows.
func (s *Scan) pinVersions(ctx context.Context, between [2]scan.Bound) error {
	s.pin.Derived = &derivation{View: versionsView}
	r := s.pin.Range
	if r.Start == 0 {
		return nil
	}
	first := r.Before
	if first == nil {
		// A range without commits has pinned no snapshot. A tag may be all that is left of this one.
		at := scan.Bound{Snapshot: &r.Start}
		if tagged := slices.IndexFunc(between[:], func(b scan.Bound) bool { return b.Tag != nil }); tagged >= 0 {
			at = between[tagged]
		}
		var err error
		first, err = scan.Travel(ctx, s.table.store, at)
		if err != nil {
			return err
		}
		r.After = first
	}
	r.Before, r.Commits = nil, slices.Insert(r.Commits, 0, first)
	return nil
}

// keysOf returns the columns by which a row's versions are paired: the whole primary key or, under data evolution, the
// row's id. Any other append table has none.
func keysOf(schema *spec.Schema) []types.Field {
	if rowid.Evolves(schema) {
		return []types.Field{rowid.Field}
	}
	keys, _ := schema.FieldsNamed(schema.PrimaryKeys)
	return keys
}

// refuseClash fails if a view would show two columns of one name.
func refuseClash(view string, shown, added []types.Field) error {
	for _, field := range added {
		if types.IndexOfName(shown, field.Name) >= 0 {
			return fault.Unsupported.Errorf(
				"%s adds a column %q, and the table has one of that name; rename the table's", view, field.Name)
		}
	}
	return nil
}
