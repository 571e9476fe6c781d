package table

import (
	"context"

	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/follow"
	"github.com/paimon-go/paimon_go/gocore/maintain"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/write"
)

// This file names what the methods of Table take and return, so that their callers need no other package of gocore.

// What reads take.
type (
	// ScanRequest chooses the columns, rows and snapshot or range of a read. Its zero value is all of the latest.
	ScanRequest = scan.Request
	// Bound is a point in a table's history.
	Bound = scan.Bound
	// Filter is a condition on rows.
	Filter = predicate.Filter
	// FollowRequest says where a Follower begins.
	FollowRequest = follow.Request
)

// Where returns the filter of a SQL condition, such as "id < 10".
func Where(condition string) *Filter { return predicate.SQL(condition) }

// Column starts a filter that is built from its parts, such as Column("id").Less(10). Package predicate has more kinds
// of value, such as dates.
func Column(name string, fields ...string) predicate.Term { return predicate.Column(name, fields...) }

// And returns the filter that passes the rows that all of the given ones pass.
func And(filters ...*Filter) *Filter { return predicate.And(filters...) }

// Or returns the filter that passes the rows that any of the given ones passes.
func Or(filters ...*Filter) *Filter { return predicate.Or(filters...) }

// Not is SQL's NOT, which a row fails if a null makes the filter unknown.
func Not(filter *Filter) *Filter { return predicate.Not(filter) }

// What writes take and return.
type (
	// WriteRequest says what a write's rows mean, and what must still hold at its commit.
	WriteRequest = write.Request
	// WriteResult describes a write's commit.
	WriteResult = write.Result
	// StagedWrite is rows that are written, but not yet committed.
	StagedWrite = write.Staged
	// Operation is one of Append, Upsert, Delete, Overwrite and WriteChanges.
	Operation = write.Operation
	// CommitOptions make a write safe to repeat, give its snapshot properties, or make it depend on a snapshot.
	CommitOptions = write.CommitOptions
	// CommitID is a commit user and identifier.
	CommitID = commit.ID
	// Condition chooses the rows of an update or a delete, by a Filter or a Formula.
	Condition = write.Condition
	// Formula is the caller's code that computes columns from a batch of rows.
	Formula = write.Formula
	// Merge says how the rows of a source match those of a table, and what becomes of each.
	Merge = write.Merge
)

// The ways to write. Package write describes each.
const (
	Append       = write.Append
	Upsert       = write.Upsert
	Delete       = write.Delete
	Overwrite    = write.Overwrite
	WriteChanges = write.Changes
)

// What upkeep takes and returns.
type (
	// Retention says which snapshots to keep. What it leaves unset comes from the table's options.
	Retention = maintain.Retention
	// Expiry is what an expiry removed.
	Expiry = maintain.Expiry
	// ExpiryPlan is what an expiry would remove.
	ExpiryPlan = maintain.Plan
	// TagOptions choose a new tag's snapshot and lifetime.
	TagOptions = maintain.TagOptions
	// OrphanOptions say which orphan files to look for, and whether to delete them.
	OrphanOptions = maintain.OrphanOptions
	// Removal is what deleting tags, branches, consumers or orphans removed.
	Removal = maintain.Removal
	// Verification is what Verify found.
	Verification = maintain.Verification
)

// The kinds of error, for errors.Is. Package fault describes each.
const (
	ErrNotFound           = fault.NotFound
	ErrAlreadyExists      = fault.AlreadyExists
	ErrInvalidArgument    = fault.InvalidArgument
	ErrUnsupported        = fault.Unsupported
	ErrCorrupt            = fault.Corrupt
	ErrStorage            = fault.Storage
	ErrCommitConflict     = fault.CommitConflict
	ErrCommitStateUnknown = fault.CommitStateUnknown
	ErrInternal           = fault.Internal
)

// WithWarnings returns a context under which calls hand their warnings to a function.
func WithWarnings(ctx context.Context, handle func(message string)) context.Context {
	return fault.WithWarnings(ctx, handle)
}
