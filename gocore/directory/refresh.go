package directory

import (
	"context"
	"errors"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/operation"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/progress"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/types"
	"github.com/paimon-go/paimon_go/gocore/write"
)

// Request describes a refresh.
type Request struct {
	// MaxObjects fails the refresh if there are more. A listing that was cut short would make the rest seem vanished.
	MaxObjects *int64
	// Listing, unless nil, stands in for the built-in one. It has file_uri and any other of the inventory's columns.
	Listing array.RecordReader
}

// Result describes what a refresh did.
type Result struct {
	// The changes lie after PreviousSnapshotID, in SnapshotID. The two are equal if there were none; 0 is no snapshot.
	PreviousSnapshotID int64 `json:"previous_snapshot_id"`
	SnapshotID         int64 `json:"snapshot_id"`
	// Objects is how many the inventory now holds.
	Objects int64 `json:"objects"`
	Added   int64 `json:"added"`
	Changed int64 `json:"changed"`
	Removed int64 `json:"removed"`
	// Checksums is how many were computed.
	Checksums int64 `json:"checksums"`
}

// maxAttempts is how often a refresh starts before it yields to the others that keep getting in first.
const maxAttempts = 50

// lowMemoryOptions are the options under which a refresh reads and writes the inventory.
var lowMemoryOptions = map[string]string{
	option.ReadMemoryBudget.Key: "64 mb", option.ReadBatchSize.Key: "8192", option.WriteBufferSize.Key: "32 mb",
}

type refresher struct {
	*Directory
	scope             *scope
	inventory         *table.Table
	maxObjects        *int64
	computesChecksums bool
	// sorted is the listing, unless each attempt walks the base.
	sorted *sorted
}

// Refresh brings the inventory up to date in one commit, or in none if nothing differs. If another commit comes
// first, it starts over. After any error but fault.CommitStateUnknown, nothing has changed.
func (d *Directory) Refresh(ctx context.Context, request Request) (*Result, error) {
	r, err := d.newRefresher(ctx, request)
	if err != nil {
		return nil, err
	}
	defer func() { r.sorted.close() }()
	if request.Listing != nil {
		own, err := newOwnListing(ctx, request.Listing, r.scope)
		if err == nil {
			r.sorted, err = sortListing(ctx, own)
		}
		if err != nil {
			return nil, err
		}
	}
	for attempt := 1; ; attempt++ {
		result, err := r.attempt(ctx)
		if errors.Is(err, errOutOfOrder) && r.sorted == nil {
			// Some stores with S3's API list in an order of their own.
			r.sorted, err = sortListing(ctx, r.list(ctx))
			if err != nil {
				return nil, err
			}
		} else if !errors.Is(err, fault.CommitConflict) || attempt >= maxAttempts {
			return result, err
		}
	}
}

// list starts the listing from its beginning.
func (r *refresher) list(ctx context.Context) column.Stream {
	if r.sorted != nil {
		return r.sorted.stream()
	}
	return startWalk(ctx, r.Home.FS, r.scope)
}

func (d *Directory) newRefresher(ctx context.Context, request Request) (r *refresher, err error) {
	options := d.Home.Options.Reader()
	builtIn := option.DirectoryRefresh.Get(options)
	switch {
	case options.Err() != nil:
		return nil, options.Err()
	case request.MaxObjects != nil && *request.MaxObjects < 0:
		return nil, fault.InvalidArgument.Errorf("max_objects must not be negative; got %d", *request.MaxObjects)
	case !builtIn && request.Listing == nil:
		return nil, fault.Unsupported.Errorf("the catalog option %s switches the built-in refresh off; "+
			"give %s a listing of your own", option.DirectoryRefresh.Key, d.Name)
	case d.Checksum != "" && algorithms[d.Checksum] == nil:
		return nil, fault.Unsupported.Errorf("%s asks for the checksum %q, which this client lacks; upgrade paimon_go",
			d.Name, d.Checksum)
	}
	r = &refresher{Directory: d, maxObjects: request.MaxObjects, computesChecksums: builtIn && d.Checksum != ""}
	r.scope, err = d.newScope()
	if err != nil {
		return nil, err
	}
	if _, err := d.FindInventory(ctx); err != nil {
		return nil, err
	}
	store := d.Home.InventoryStore()
	store.Dynamic = d.Home.TableOptions.With(lowMemoryOptions)
	r.inventory, err = table.OpenStore(ctx, store)
	return r, err
}

// attempt compares the listing with the latest snapshot, and commits what differs unless that is the latest no more.
func (r *refresher) attempt(ctx context.Context) (*Result, error) {
	schema, err := r.FindInventory(ctx)
	if err == nil {
		err = r.checkRefreshable(schema)
	}
	if err != nil {
		return nil, err
	}
	snapshot, err := r.inventory.LatestSnapshotID(ctx)
	if err != nil {
		return nil, err
	}
	result, err := r.commitAfter(ctx, snapshot)
	if errors.Is(err, fault.NotFound) {
		// Others may have committed, expired the snapshot, or dropped the whole inventory.
		latest, listErr := r.inventory.LatestSnapshotID(ctx)
		if listErr == nil && latest != snapshot {
			return nil, fault.CommitConflict.Errorf("the inventory of %s changed during the refresh; try again", r.Name)
		}
	}
	return result, err
}

func (r *refresher) commitAfter(ctx context.Context, snapshot int64) (*Result, error) {
	stored, err := r.readInventory(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	result := &Result{PreviousSnapshotID: snapshot}
	changes := &diff{refresher: r, ctx: ctx, result: result, meter: progress.Start(ctx, "listing objects", 0)}
	changes.stored.stream, changes.listed.stream = stored, column.Transform(r.list(ctx), changes.count)
	// The write's own count of rows would take the place of ours.
	quiet := progress.Watch(ctx, new(progress.Watcher))
	written, err := r.inventory.WriteStream(quiet, changeFields, changes,
		write.Request{Operation: write.Changes, RecordAs: operation.Refresh, OnlyAfter: &snapshot, Sorted: true})
	if err != nil {
		return nil, err
	}
	result.SnapshotID = written.SnapshotID
	return result, nil
}

func (r *refresher) readInventory(ctx context.Context, snapshot int64) (column.Stream, error) {
	if snapshot == 0 {
		return column.StreamOf(), nil
	}
	rows, err := r.inventory.Scan(ctx, scan.Request{Columns: types.Names(fields), Snapshot: &snapshot})
	if err != nil {
		return nil, err
	}
	return rows.Stream(ctx)
}
