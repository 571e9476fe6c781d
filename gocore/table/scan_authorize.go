package table

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/paimon-go/paimon_go/gocore/activity"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/authorization"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Under query-auth.enabled a scan keeps no answer of the server. Each execution starts with authorized, which asks
// again and returns a copy of the scan that holds the answer. A scan without one tells nothing that it learns from the
// files, and prunes by no filter.

// access marks a scan that a server must authorize. The scans that are refined from it share it.
type access struct {
	// wasRestricted says that some execution was under a filter or a mask.
	wasRestricted atomic.Bool
	// feedsOwnTable says that the rows are being written back, so that no execution may be.
	feedsOwnTable atomic.Bool
}

// grant is the server's answer for one execution.
type grant struct {
	// screen is nil if there is no filter and no mask. pruning is what may then rule out stored rows.
	screen  *authorization.Screen
	pruning *predicate.Predicate
	// whole says that the caller may see all of the table.
	whole bool
}

// checkAccess finds out whether the scan must be authorized.
func (s *Scan) checkAccess(ctx context.Context) (err error) {
	store, latest := s.table.store, s.latest
	if s.resumed && store.Server() != nil {
		// The option may have been set since, and need not be in a schema file.
		latest, err = store.LatestSchema(ctx)
		if err != nil {
			return err
		}
	}
	needed, err := authorization.Needed(ctx, store, latest)
	if err != nil {
		return err
	}
	if !needed {
		return scan.CheckAccess(latest.Options, store.Dynamic)
	}
	if !s.showsRows() {
		return fault.Unsupported.Errorf("%s is set, and the system table %s would tell of rows that the catalog may "+
			"hide; only audit_log, binlog and ro can be read", option.QueryAuth.Key, s.pin.View)
	}
	s.access = &access{}
	return nil
}

// newSource returns the reader of the scan's stored rows.
func (s *Scan) newSource() (*scan.Source, error) {
	store, latest := s.table.store, s.latest
	if store.Server() != nil {
		store, latest = authorization.Unguarded(store, latest)
	}
	return scan.NewSource(store, s.schema, latest)
}

// maskable returns the table's columns as the scan shows them. A mask may come at any time, and may give nulls.
func (s *Scan) maskable(fields []types.Field) []types.Field {
	if s.access == nil {
		return fields
	}
	fields = slices.Clone(fields)
	for i, field := range fields {
		if !spec.IsSystemField(field.ID) {
			fields[i].Type = field.Type.Nullable()
		}
	}
	return fields
}

// authorizeEarly has a new scan fail at once if it could never be read. Columns that nobody named may yet be left out.
func (s *Scan) authorizeEarly(ctx context.Context) error {
	if s.access == nil {
		return nil
	}
	named := s.passes[0].filter.FieldIDs()
	if len(s.pin.Steps) > 0 && s.pin.Steps[0].Columns != nil {
		named = s.shownIDs()
	}
	_, err := s.ask(ctx, named)
	return err
}

// shownIDs returns the columns that the caller gets or filters by.
func (s *Scan) shownIDs() []int { return idsOf(s.passes[0].fields, s.passes[0].filter) }

func idsOf(fields []types.Field, filter *predicate.Predicate) []int {
	ids := filter.FieldIDs()
	for _, field := range fields {
		ids = append(ids, field.ID)
	}
	return ids
}

func fieldsAmong(fields []types.Field, ids []int) []types.Field {
	return slices.DeleteFunc(slices.Clone(fields), func(field types.Field) bool { return !slices.Contains(ids, field.ID) })
}

func (s *Scan) ask(ctx context.Context, ids []int) (*grant, error) {
	columns := fieldsAmong(s.schema.Fields, ids)
	if s.comparesStates() {
		// That a row has changed tells something of every column.
		columns = s.schema.Fields
	}
	answer, err := authorization.Ask(ctx, s.table.store, columns)
	if err != nil {
		return nil, err
	}
	screen, err := answer.Screen(s.schema.Fields)
	if screen == nil {
		return &grant{whole: len(columns) == len(s.schema.Fields)}, err
	}
	if s.pin.Splits != nil {
		return nil, fault.Unsupported.Errorf(
			"this split of %s was planned before the catalog restricted it; make a new scan", s.table.store)
	}
	if option.ScanBucket.IsSet(s.source.Options) {
		return nil, fault.Unsupported.Errorf(
			"the option %s would tell of values that the catalog hides; leave it out", option.ScanBucket.Key)
	}
	return &grant{screen: screen, pruning: screen.Pruning(s.passes[0].filter, s.storedFields())}, nil
}

func (s *Scan) comparesStates() bool { return s.pin.Range != nil && s.pin.Range.Mode.ComparesStates() }

// storedFields returns the view's columns as the reader knows them.
func (s *Scan) storedFields() []types.Field {
	fields := slices.Clone(s.fields)
	for i, field := range fields {
		if at := types.IndexOfID(s.schema.Fields, field.ID); at >= 0 {
			fields[i] = s.schema.Fields[at]
		}
	}
	return fields
}

// authorized returns the scan for one execution, with the server's answer if it needs one.
func (s *Scan) authorized(ctx context.Context) (*Scan, error) {
	if s.access == nil {
		return s, nil
	}
	granted, err := s.ask(ctx, s.shownIDs())
	if err != nil {
		return nil, err
	}
	if granted.screen != nil {
		s.access.wasRestricted.Store(true)
		if s.access.feedsOwnTable.Load() {
			return nil, s.table.restricted(writingBack)
		}
	}
	execution := *s
	execution.grant = granted
	return &execution, nil
}

// authorizedToDescribe is authorized for a caller that would show the plan, which takes the right to every column.
func (s *Scan) authorizedToDescribe(ctx context.Context) (*Scan, error) {
	s, err := s.authorized(ctx)
	if err == nil && s.conceals() && s.screen() == nil {
		s.grant.whole = s.table.refuseIfRestricted(ctx, "describing its files") == nil
	}
	return s, err
}

// authorizedPlan starts an execution.
func (s *Scan) authorizedPlan(
	ctx context.Context, recorded *activity.Read,
) (_ *Scan, splits []*scan.Split, report *scan.Report, err error) {
	s, err = s.authorized(ctx)
	if err != nil {
		return nil, nil, nil, err
	}
	splits, report, err = s.plan(ctx)
	if err == nil && !s.conceals() {
		recorded.Planned(report)
	}
	return s, splits, report, err
}

// screen returns the filter and masks of this execution, or nil.
func (s *Scan) screen() *authorization.Screen {
	if s.grant == nil {
		return nil
	}
	return s.grant.screen
}

// conceals reports whether the scan must say nothing of the files: their names, sizes, number or faults.
func (s *Scan) conceals() bool { return s.access != nil && (s.grant == nil || !s.grant.whole) }

// concealed returns a failure of planning as the caller may see it. What a plan refuses, it refuses by snapshot.
func (s *Scan) concealed(err error) error {
	if !s.conceals() || errors.Is(err, fault.Unsupported) {
		return err
	}
	return authorization.Conceal(err)
}

// pruning returns the filter that a plan may use.
func (s *Scan) pruning() *predicate.Predicate {
	switch {
	case s.screen() != nil:
		return s.grant.pruning
	case s.access != nil && s.grant == nil:
		return nil
	default:
		return s.passes[0].filter
	}
}

// authorizedFrom is the key under which an Arrow schema names the location of a table that authorized its rows. It
// stays with them through much that an Origin does not. The result of a join may name several, one a line.
const authorizedFrom = "paimon_go.authorized_from"

func (s *Scan) marked(schema *arrow.Schema) *arrow.Schema {
	if s.access == nil {
		return schema
	}
	return arrow.NewSchema(schema.Fields(), new(arrow.NewMetadata([]string{authorizedFrom}, []string{s.table.store.Root})))
}
