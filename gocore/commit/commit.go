package commit

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"os/user"
	"time"

	"github.com/google/uuid"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/look"
	"github.com/paimon-go/paimon_go/gocore/internal/operation"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// Change is what one snapshot does. Entries of the kind manifest.Delete repeat those that they cancel.
type Change struct {
	Kind      spec.CommitKind
	Files     []manifest.Entry
	Changelog []manifest.Entry
	Indexes   []manifest.IndexEntry
	// Operation is what the table's history shows the commit as, such as "upsert". A compaction needs none.
	Operation string
	// Properties are stored in the snapshot.
	Properties map[string]string
	// ID, unless nil, is the snapshot's commit user and identifier. Nothing here looks whether it is new.
	ID *ID
	// CompactsManifests has the parent's manifests merged, so that the base names no file that the parent lacks.
	CompactsManifests bool
	// DropsStatistics leaves the snapshot without the statistics that it would inherit.
	DropsStatistics bool
}

// ID is a commit user and identifier, as Java's streaming writers give them.
type ID struct {
	User       string `json:"user"`
	Identifier int64  `json:"identifier"`
}

// Prepare returns the change to make on top of a state, or nil for none. It is called before each attempt, and
// returns the same pointer for as long as nothing in the change differs.
type Prepare func(ctx context.Context, latest *State) (*Change, error)

// Committer commits changes that were made under one schema.
type Committer struct {
	store  *meta.Store
	schema *spec.Schema
	// lost is nil unless WithoutManifests made the committer.
	lost *[]manifest.Meta

	userPrefix                    string
	codec                         string
	manifestBytes, fullMergeBytes int64
	mergeCount                    int
	maxRetries                    int
	timeout, minWait, maxWait     time.Duration
}

// UsualTimeout is for how long a commit is tried, unless commit.timeout says otherwise.
const UsualTimeout = 10 * time.Minute

// New returns a committer, or refuses a table that this client cannot write.
func New(store *meta.Store, schema *spec.Schema) (*Committer, error) {
	if err := checkWritable(store, schema, store.Dynamic); err != nil {
		return nil, err
	}
	r := store.Options(schema).Reader()
	c := &Committer{
		// A writer that has lost a race reads what the winner added, and not the whole table again.
		store: store.Remembering(), schema: schema,
		userPrefix:     option.CommitUserPrefix.Or(r, SystemUser()),
		codec:          option.ManifestCompression.Get(r),
		manifestBytes:  option.ManifestSize.Get(r),
		fullMergeBytes: option.ManifestFullMergeSize.Get(r),
		mergeCount:     int(option.ManifestMergeCount.Get(r)),
		// Each lost race is another writer's progress, so giving up after ten, as Java does, helps nobody.
		maxRetries: int(option.CommitMaxRetries.Or(r, math.MaxInt32)),
		timeout:    option.CommitTimeout.Or(r, UsualTimeout),
		minWait:    option.CommitMinWait.Get(r),
		maxWait:    option.CommitMaxWait.Or(r, time.Second),
	}
	if _, err := manifest.EncodeList(nil, c.codec); err != nil {
		return nil, fault.Unsupported.Errorf("the option manifest.compression is not usable: %w", err)
	}
	return c, r.Err()
}

// SystemUser returns the name of the user who runs this process.
func SystemUser() string {
	for _, variable := range []string{"LOGNAME", "USER"} {
		if name := os.Getenv(variable); name != "" {
			return name
		}
	}
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return "paimon_go"
}

// Commit makes a change to the partitions in scope, and tries again while others get in first. known is as for Latest.
func (c *Committer) Commit(ctx context.Context, scope Scope, known *State, prepare Prepare) (_ *Result, err error) {
	var current *delta
	defer func() {
		if err != nil && !errors.Is(err, fault.CommitStateUnknown) {
			current.discard(ctx)
		}
	}()
	started, maxRetries := time.Now(), c.maxRetries
	if look.IsShared(ctx) {
		// The first attempt builds on what the write saw when it started, so to lose that one is no race.
		maxRetries = min(maxRetries, math.MaxInt-1) + 1
	}
	for attempt := 1; ; attempt++ {
		known, err = c.Latest(ctx, scope, known)
		if err != nil {
			return nil, err
		}
		change, err := prepare(ctx, known)
		if err != nil {
			return nil, err
		}
		change, nextRowID, err := c.withRowIDs(change, known)
		if err != nil {
			return nil, err
		}
		if current == nil || current.change != change {
			current.discard(ctx)
			if change == nil {
				return &Result{SnapshotID: known.ID()}, nil
			}
			current = &delta{drafts: c.newDrafts(), change: change, nextRowID: nextRowID}
			if err := current.write(ctx); err != nil {
				return nil, err
			}
		}
		// The counting comes first, since nothing may fail once the snapshot is there.
		result := newResult(c.store, change, attempt)
		snapshot, err := c.attempt(ctx, known, current, attempt == 1)
		if err != nil {
			return nil, err
		}
		if snapshot != nil {
			result.SnapshotID, result.Snapshot, result.Duration = snapshot.ID, snapshot, time.Since(started)
			c.warnOfClock(ctx, known.Snapshot, snapshot)
			return result, nil
		}
		if attempt > maxRetries || time.Since(started) > c.timeout {
			return nil, fault.CommitConflict.Errorf("other writers got to %s first %d times, so nothing was committed; "+
				"try again, or raise commit.max-retries and commit.timeout", c.store, attempt)
		}
		if err := c.backOff(ctx, attempt); err != nil {
			return nil, err
		}
		// The attempt has ended the look before.
		ctx = c.store.OneLook(ctx)
	}
}

// backOff waits for a random time below a limit that doubles with each attempt.
func (c *Committer) backOff(ctx context.Context, attempt int) error {
	limit := time.Duration(min(float64(c.minWait)*math.Exp2(float64(min(attempt, 30))), float64(c.maxWait)))
	least := min(c.minWait, limit)
	return parallel.Sleep(ctx, least+rand.N(limit-least+1))
}

// attempt returns the new snapshot, or nil if another writer took its id.
func (c *Committer) attempt(ctx context.Context, parent *State, d *delta, first bool) (_ *spec.Snapshot, err error) {
	// The checks of the schema and of the parent share a look of their own, taken just before publishing.
	look.End(ctx)
	ctx = c.store.OneLook(ctx)
	own, won := c.newDrafts(), false
	defer func() {
		if !won && !errors.Is(err, fault.CommitStateUnknown) {
			own.discard(ctx)
		}
	}()
	// Merging takes time, which a writer that is losing races has little of.
	base := parent.manifests
	if c.lost != nil {
		base, err = own.restated(ctx, base)
	} else if d.change.CompactsManifests {
		base, err = own.compacted(ctx, base)
	} else if first || len(base) >= 2*c.mergeCount {
		base, err = own.merged(ctx, base)
	}
	snapshot := d.after(parent.Snapshot)
	c.recordNextSequence(snapshot, parent, d.change.Files)
	operation.Record(snapshot, d.change.Operation)
	if err == nil {
		err = own.inherit(ctx, snapshot, parent, base, d.change)
	}
	if errors.Is(err, fault.NotFound) && c.isOvertaken(ctx, parent.Snapshot) {
		// The parent has expired, and its manifests with it.
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	snapshot.UUID, snapshot.CommitUser = uuid.NewString(), c.userPrefix+"_"+uuid.NewString()
	if id := d.change.ID; id != nil {
		snapshot.CommitUser, snapshot.CommitIdentifier = id.User, id.Identifier
	}
	snapshot.Raw, err = snapshot.Marshal()
	if err != nil {
		return nil, err
	}
	won, err = c.publish(ctx, parent.Snapshot, snapshot, d)
	if !won {
		return nil, err
	}
	return snapshot, nil
}

// inherit fills in what a snapshot takes over from its parent and from the latest schema.
func (d *drafts) inherit(ctx context.Context, s *spec.Snapshot, parent *State, base []manifest.Meta, c *Change) error {
	var err error
	s.BaseManifestList, s.BaseManifestListSize, err = d.list(ctx, base)
	if err != nil {
		return err
	}
	s.IndexManifest, err = d.indexManifest(ctx, parent, c.Indexes)
	if err != nil {
		return err
	}
	s.SchemaID, err = d.latestSchemaID(ctx)
	if err != nil || parent.Snapshot == nil {
		return err
	}
	if parent.Snapshot.SchemaID == s.SchemaID && !c.DropsStatistics {
		s.Statistics = parent.Snapshot.Statistics
	}
	if !d.knowsRowCount(parent.Snapshot) {
		files, err := d.store.LiveFiles(ctx, parent.manifests, nil)
		*s.TotalRecordCount += countRows(files)
		return err
	}
	*s.TotalRecordCount += *parent.Snapshot.TotalRecordCount
	return nil
}
