package table

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/paimon-go/paimon_go/gocore/audit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/advice"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/system"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// The views that are made of the table's rows. Any other is a table of metadata.
const (
	rowsView          = ""
	auditView         = "audit_log"
	readOptimizedView = "ro"
	binlogView        = "binlog"
	rowTrackingView   = "row_tracking"
)

// rowView is how a view has the reader see a table.
type rowView struct {
	levels scan.Levels
	// audits keeps retractions, and adds the audit log's columns.
	audits bool
}

var rowViews = map[string]rowView{
	rowsView:          {levels: scan.VisibleLevels},
	auditView:         {levels: scan.AllLevels, audits: true},
	rowTrackingView:   {levels: scan.VisibleLevels},
	readOptimizedView: {levels: scan.TopLevel},
	binlogView:        {levels: scan.AllLevels, audits: true},
}

// showsRows reports whether the view is made of the table's rows.
func (s *Scan) showsRows() bool {
	_, ofRows := rowViews[s.pin.View]
	return ofRows
}

// showsPartitions reports whether the view is of rows, or is a table of metadata whose first column is the partition.
func (s *Scan) showsPartitions() bool {
	return s.showsRows() || slices.Contains([]string{"partitions", "files", "file_key_ranges"}, s.pin.View)
}

// pin is all that decides a scan's rows.
type pin struct {
	View                     string
	SchemaID, LatestSchemaID int64
	// Either Snapshot or Range is read. With neither, the table was empty.
	Snapshot   *spec.Snapshot `json:",omitempty"`
	Range      *audit.Range   `json:",omitempty"`
	CommitInfo bool           `json:",omitempty"`
	// Other, unless nil, is a second branch that partitions are taken from.
	Other *otherBranch `json:",omitempty"`
	// Derived, unless nil, has the range's changes shown as a blame or as versions.
	Derived *derivation `json:",omitempty"`
	// Latest says that no selector chose the snapshot.
	Latest bool `json:",omitempty"`
	// Complete has the table's rows read from every level.
	Complete bool `json:",omitempty"`
	// BinaryVariants has Arrow rows show variants in their binary form, whatever the options say.
	BinaryVariants bool `json:",omitempty"`
	Steps          []step
	// Splits, unless nil, are read in place of a plan.
	Splits []*scan.Split
	// Withheld stands in for the snapshots, in the state of a scan that a server must authorize.
	Withheld []*commitRef `json:",omitempty"`
}

// Scan pins the table's rows.
func (t *Table) Scan(ctx context.Context, request scan.Request) (*Scan, error) {
	return t.open(ctx, rowsView, request, nil)
}

// AuditLog pins every row with its change kind: one for each key or, with a range, each change in it.
func (t *Table) AuditLog(ctx context.Context, request scan.Request) (*Scan, error) {
	return t.open(ctx, auditView, request, nil)
}

// SystemTable pins one of Java's system tables, such as "snapshots". Its name may start with "$".
func (t *Table) SystemTable(ctx context.Context, name string, request scan.Request) (*Scan, error) {
	view := strings.ToLower(strings.TrimPrefix(name, "$"))
	if view == rowsView {
		return nil, unknownView(name)
	}
	return t.open(ctx, view, request, nil)
}

// Fields returns every column of a view: "" for the table's rows, "audit_log", or a system table.
func (t *Table) Fields(ctx context.Context, view string) ([]types.Field, error) {
	s, err := t.open(ctx, view, scan.Request{}, nil)
	if err != nil {
		return nil, err
	}
	return s.fields, nil
}

func unknownView(name string) error {
	names := system.Names()
	for view := range rowViews {
		names = append(names, view)
	}
	slices.Sort(names)
	return fault.Missing(fault.SystemTable, name,
		"there is no system table %q here; there are %s", name, strings.Join(names[1:], ", "))
}

// open makes a scan of a view. derive, unless nil, changes its pin before anything follows from that.
func (t *Table) open(
	ctx context.Context, view string, request scan.Request, derive func(*Scan) error,
) (_ *Scan, err error) {
	defer t.recordFailedRead(ctx, view, request, time.Now(), &err)
	ctx = t.store.OneLook(ctx)
	s, err := t.pinView(ctx, view, request)
	if err == nil && derive != nil {
		err = derive(s)
	}
	if err != nil {
		return nil, err
	}
	if err := s.prepare(ctx); err != nil {
		return nil, err
	}
	s.warnOfUnpaddedKeys(ctx)
	return s, nil
}

// pinView returns a scan that is yet to be prepared.
func (t *Table) pinView(ctx context.Context, view string, request scan.Request) (*Scan, error) {
	latest, err := t.store.LatestSchema(ctx)
	if err != nil {
		return nil, err
	}
	s := &Scan{table: t, latest: latest, pin: pin{
		View: view, SchemaID: latest.ID, LatestSchemaID: latest.ID, CommitInfo: request.CommitInfo,
		Steps: []step{{request.Columns, request.Filter, request.Limit}},
	}}
	if t.store.Server() == nil {
		// With nobody to ask, the refusal comes before anything is said of the table's history.
		if err := scan.CheckAccess(latest.Options, t.store.Dynamic); err != nil {
			return nil, err
		}
	}
	if err := s.pinHistory(ctx, request); err != nil {
		return nil, err
	}
	return s, s.pinOtherBranch(ctx, request)
}

// pinHistory chooses the snapshot or range, and the schema that goes with it.
func (s *Scan) pinHistory(ctx context.Context, request scan.Request) error {
	store := s.table.store
	selector, err := scan.Select(ctx, store, s.latest.Options, request)
	if err != nil {
		return err
	}
	if !s.showsRows() {
		// As in Java, a table of metadata passes over options that it has no use for. An argument is a mistake.
		travels := system.Travels(s.pin.View)
		at := scan.Bound{Snapshot: request.Snapshot, Tag: request.Tag, TimestampMillis: request.TimestampMillis}
		selector.Between = nil
		switch {
		case request.Between != nil:
			return fault.InvalidArgument.Errorf("the system table %s has no changes to show; leave between out", s.pin.View)
		case !travels && !at.IsOpen():
			return fault.InvalidArgument.Errorf(
				"the system table %s always shows the present; leave snapshot, tag and timestamp out", s.pin.View)
		case !travels:
			selector.At = scan.Bound{}
		}
	}
	switch {
	case selector.Between != nil:
		s.pin.Range, err = audit.Resolve(ctx, store, store.Options(s.latest), *selector.Between, request.Mode)
		if err == nil && request.CommitInfo && s.pin.Range.Mode.ComparesEnds() {
			err = fault.InvalidArgument.Errorf("commit_info cannot go with a diff or a net change, whose rows belong to "+
				"no one commit; use %s or %s", advice.Mode(audit.Exact), advice.Mode(audit.Delta))
		}
		if err == nil {
			err = s.warnOfChangelogLag(ctx)
		}
		return err
	case request.CommitInfo:
		return fault.InvalidArgument.Errorf("commit_info needs a range of commits; give %s for all", advice.WholeRange)
	case request.Mode != "" && request.Mode != string(audit.Auto):
		return fault.InvalidArgument.Errorf("%s needs a range of commits; give between too", advice.Mode(request.Mode))
	}
	s.pin.Latest = selector.At.IsOpen()
	switch {
	case s.pin.Latest && s.showsPartitions():
		s.pin.Snapshot, err = scan.Current(ctx, store, store.Options(s.latest))
	case s.showsRows() || system.Travels(s.pin.View):
		s.pin.Snapshot, err = scan.Travel(ctx, store, selector.At)
	default:
		// The tags, schemas and the like of a table that has lost its snapshots are what it takes to repair it.
		s.pin.Snapshot, err = store.LatestSnapshot(ctx)
	}
	if s.pin.Snapshot == nil {
		return err
	}
	// Time travel shows the columns of its time. A newer schema may have come since ours was read.
	if id := s.pin.Snapshot.SchemaID; !s.pin.Latest || id > s.pin.SchemaID {
		s.pin.SchemaID = id
	}
	return nil
}

// prepare works out what follows from the pin.
func (s *Scan) prepare(ctx context.Context) error {
	if err := s.checkAccess(ctx); err != nil {
		return err
	}
	if err := s.bindView(ctx); err != nil {
		return err
	}
	if s.pin.Other != nil {
		return s.prepareOther(ctx)
	}
	return s.authorizeEarly(ctx)
}

func (s *Scan) bindView(ctx context.Context) (err error) {
	store := s.table.store
	s.schema = s.latest
	if s.pin.SchemaID != s.latest.ID {
		s.schema, err = store.Schema(ctx, s.pin.SchemaID)
		if err != nil {
			return err
		}
	}
	view, ofRows := rowViews[s.pin.View]
	if !ofRows {
		var known bool
		s.fields, known = system.Fields(s.pin.View)
		if !known {
			return unknownView(s.pin.View)
		}
		return s.bind()
	}
	s.source, err = s.newSource()
	if err == nil {
		err = s.prepareBlobs()
	}
	if err != nil {
		return err
	}
	switch {
	case s.pin.Derived != nil:
		s.fields, err = s.derivedFields()
	case view.audits:
		s.fields, err = audit.Fields(s.schema, s.latest.Options, store.Dynamic, s.pin.CommitInfo)
		s.offerRowIDs()
	case s.pin.View == rowTrackingView:
		s.fields, err = s.rowTrackingFields()
	default:
		s.fields = s.schema.Fields
	}
	if err != nil {
		return err
	}
	s.fields = s.maskable(s.fields)
	if s.pin.View == binlogView {
		s.unpacked, s.fields = s.fields, audit.BinlogFields(s.fields)
	}
	return s.bind()
}
