package table

import (
	"context"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/audit"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/views"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Summary counts the rows that a scan of changes inserts, updates and deletes.
type Summary struct {
	Inserted int64 `json:"inserted"`
	Updated  int64 `json:"updated"`
	Deleted  int64 `json:"deleted"`
	// Columns has, for each of the scan's columns outside the key, the updates that changed it. It is nil if an update
	// came without its old row, which none does in the modes exact and net.
	Columns []ColumnChanges `json:"columns"`
}

// ColumnChanges is how many updates changed a column.
type ColumnChanges struct {
	Name    string `json:"name"`
	Updates int64  `json:"updates"`
}

// Summary reads a scan of changes and counts them. An update counts once, if the scan shows either of its rows.
func (s *Scan) Summary(ctx context.Context) (*Summary, error) {
	if s.hasPaths() {
		return nil, fault.InvalidArgument.Errorf("a summary counts changes of whole columns; choose no path of a variant")
	}
	if err := s.checkShowsChanges(); err != nil {
		return nil, err
	}
	keys, compared := keysOf(s.schema), fieldsAmong(s.valueFields(), idsOf(s.Fields(), nil))
	// Only the modes that have updates in an append table have its ids.
	keys = fieldsAmong(s.fields, idsOf(keys, nil))
	used := idsOf(slices.Concat(keys, compared, []types.Field{spec.RowKindField}), nil)
	if len(keys) == 0 {
		// It has no updates, so there is nothing to compare.
		used = []int{spec.RowKindField.ID}
	}
	for _, pass := range s.passes {
		used = append(used, pass.filter.FieldIDs()...)
	}
	counter := &views.Counter{Fields: fieldsAmong(s.fields, used), Keys: keys, Changed: map[int]int64{}}
	counter.Compared = fieldsAmong(counter.Fields, idsOf(compared, nil))
	if err := s.count(ctx, counter); err != nil {
		return nil, err
	}
	summary := &Summary{Inserted: counter.Inserted, Updated: counter.Updated, Deleted: counter.Deleted}
	if !counter.LacksOldRows {
		summary.Columns = make([]ColumnChanges, len(compared))
		for i, field := range compared {
			summary.Columns[i] = ColumnChanges{field.Name, counter.Changed[field.ID]}
		}
	}
	return summary, nil
}

func (s *Scan) checkShowsChanges() error {
	if s.pin.Range == nil || s.pin.View != auditView || s.pin.Derived != nil {
		return fault.InvalidArgument.Errorf("only a scan of changes has a summary; ask for the table's changes, " +
			"or for its audit log between two snapshots")
	}
	if s.other != nil {
		return s.refuseTwoBranches("a summary")
	}
	return nil
}

// count applies the scan's filters and limits itself, since it needs both rows of an update even if they keep one.
func (s *Scan) count(ctx context.Context, counter *views.Counter) error {
	changes, err := s.underlying(counter.Fields, s.keepingUpdatesWhole()).Stream(ctx)
	if err != nil {
		return err
	}
	changes = views.WholeUpdates(changes, counter.Fields)
	defer changes.Close()
	passes := slices.Clone(s.passes)
	isSpent := func(p pass) bool { return p.limit != nil && *p.limit == 0 }
	for !slices.ContainsFunc(passes, isSpent) {
		batch, err := changes.Next()
		if batch == nil {
			return err
		}
		shown, err := shownRows(batch, counter.Fields, passes)
		if err == nil {
			counter.Add(batch, shown)
		}
		batch.Free()
		if err != nil {
			return err
		}
	}
	return nil
}

// shownRows returns the rows of a batch that get through some passes, and takes them off their limits.
func shownRows(batch *column.Batch, fields []types.Field, passes []pass) ([]int32, error) {
	shown := column.FirstRows(batch.Rows)
	byID := func(id int) *column.Vector { return batch.Columns[types.IndexOfID(fields, id)] }
	for i, pass := range passes {
		if pass.filter != nil {
			passed, err := pass.filter.Select(nil, batch.Rows, byID)
			if err != nil {
				return nil, err
			}
			kept := make([]bool, batch.Rows)
			for _, row := range passed {
				kept[row] = true
			}
			shown = slices.DeleteFunc(shown, func(row int32) bool { return !kept[row] })
		}
		if pass.limit != nil {
			shown = shown[:min(int64(len(shown)), *pass.limit)]
			passes[i].limit = new(*pass.limit - int64(len(shown)))
		}
	}
	return shown, nil
}

// Within returns a scan of changes for a part of its range. An open bound is the scan's own.
func (s *Scan) Within(ctx context.Context, between [2]scan.Bound) (*Scan, error) {
	if err := s.checkShowsChanges(); err != nil {
		return nil, err
	}
	whole := s.pin.Range
	if s.pin.Splits != nil || whole.Mode == audit.Whole {
		return nil, fault.InvalidArgument.Errorf("a split, or the load that a follower starts with, has no other range")
	}
	for i, own := range []int64{whole.Start, whole.End} {
		if between[i].IsOpen() {
			between[i].Snapshot = &own
		}
	}
	r, err := audit.Resolve(ctx, s.table.store, s.source.Options, between, string(whole.Mode))
	if err != nil {
		return nil, err
	}
	if r.Start < whole.Start || r.End > whole.End {
		return nil, fault.InvalidArgument.Errorf("the range from snapshot %d to %d is not within the scan's, from %d to %d",
			r.Start, r.End, whole.Start, whole.End)
	}
	part := *s
	r.ComparesVectors, part.pin.Range = whole.ComparesVectors, r
	return &part, nil
}

// Pairing says how to tell that a -U and the +U directly after it are one update, since a filter may keep either alone.
type Pairing struct {
	// Columns are those in which the two rows then agree. The scan need not show them.
	Columns []string `json:"columns"`
	// Always says that the scan's filters part no update.
	Always bool `json:"always"`
}

// Pairing returns nil unless the scan is of exact or net changes.
func (s *Scan) Pairing() *Pairing {
	if !s.comparesStates() || s.pin.Derived != nil || s.pin.View != auditView {
		return nil
	}
	pairing := &Pairing{Columns: types.Names(keysOf(s.schema)), Always: true}
	if s.pin.Range.Mode == audit.Exact {
		pairing.Columns = append(pairing.Columns, scan.CommitFields[0].Name)
	}
	for _, pass := range s.passes {
		_, rest := pass.filter.Split(s.isSameInAnUpdate)
		pairing.Always = pairing.Always && rest == nil
	}
	return pairing
}
