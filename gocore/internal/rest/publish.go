package rest

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/rest/api"
	"github.com/paimon-go/paimon_go/gocore/internal/versions"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

const (
	// maxTries bounds how often one proposal is sent, and how often the server is asked what became of it.
	maxTries = 8
	// lastTryAfter ends the tries sooner where each has already waited long, for a busy or a silent server.
	lastTryAfter = 30 * time.Second
)

// publisher commits one proposal, as snapshot N, exactly once.
//
// The server takes a snapshot only while its parent is the latest, so the same request can be sent any number of
// times, and lands at most once. Only "success" is believed as it stands. An error may follow a commit that landed,
// and a refusal may answer a repeat, whether ours or a proxy's. So after anything else we look at who has N:
//
//   - We have: the proposal won. It is known by its commit user, which no other has.
//   - Another writer has: it lost, and a request that is still under way cannot land either.
//   - Nobody has yet. After a plain refusal it lost. After a failure the request may still be under way, so the same
//     one is sent again; a new proposal with the same rows could land beside it.
//   - N has expired. It won if the latest snapshot inherited our files. Otherwise only a plain refusal shows that it
//     lost.
//
// Whatever is still open after that is fault.CommitStateUnknown, and keeps its files.
type publisher struct {
	managed
	*versions.Proposal
	branch string
}

// holder says who has the proposal's snapshot id.
type holder int

const (
	unknowable holder = iota
	nobody
	ourselves
	anotherWriter
)

func (m managed) Publish(ctx context.Context, branch string, proposal *versions.Proposal) (bool, error) {
	p := publisher{managed: m, Proposal: proposal, branch: branch}
	request, err := p.request(ctx)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return false, err
	}
	// From here on an interrupt waits for the answer.
	ctx, cancel := parallel.WithGrace(ctx)
	defer cancel()
	return p.publish(ctx, request)
}

func (p publisher) request(ctx context.Context) (api.Commit, error) {
	request := api.Commit{TableID: p.id, Snapshot: p.Proposal.Snapshot.Raw, Statistics: []api.PartitionStatistics{}}
	if p.Parent != nil && p.Parent.UUID != "" {
		request.BaseSnapshotUUID = &p.Parent.UUID
	}
	if p.branch != meta.MainBranch {
		described, err := p.describe(ctx, p.branch)
		if err != nil {
			return request, err
		}
		request.TableID = described.ID
	}
	deltas, err := p.Partitions()
	for _, delta := range deltas {
		request.Statistics = append(request.Statistics, api.PartitionStatistics{
			Spec: spec.Options(delta.Values).With(nil), RecordCount: delta.Records, FileSizeInBytes: delta.Bytes,
			FileCount: delta.Files, LastFileCreationTime: delta.LastFileCreatedMillis, TotalBuckets: int(delta.TotalBuckets),
		})
	}
	return request, err
}

func (p publisher) publish(ctx context.Context, request api.Commit) (bool, error) {
	started := time.Now()
	// doubt is the first failure after which the request may have landed, or may yet.
	var doubt error
	for try := 1; ; try++ {
		won, sendErr := p.client.Commit(ctx, p.on(p.branch), request)
		if won {
			return true, nil
		}
		if api.MayHaveApplied(sendErr) {
			doubt = cmp.Or(doubt, sendErr)
		}
		who, lookErr := p.look(ctx)
		isRejected := sendErr != nil && !api.MayHaveApplied(sendErr) && api.Code(sendErr) != http.StatusConflict
		switch {
		case who == ourselves:
			return true, nil
		case who == anotherWriter:
			return false, nil
		case doubt == nil && isRejected:
			return false, p.rejection(sendErr, lookErr)
		case doubt == nil && lookErr == nil:
			return false, p.checkNoStrayFile(ctx, who)
		}
		doubt = cmp.Or(doubt, lookErr)
		isHopeless := isRejected || try == maxTries || time.Since(started) > lastTryAfter
		if isHopeless || (who == unknowable && lookErr == nil) || p.Wait(ctx, try) != nil {
			return false, fault.CommitStateUnknown.Errorf("snapshot %d of %s may or may not have been committed: %v; "+
				"every file was kept, so look at the table before writing these rows again", p.number(), p.name, doubt)
		}
	}
}

func (p publisher) number() int64 { return p.Proposal.Snapshot.ID }

// rejection prefers the error that says what became of the table to the server's bare "not found".
func (p publisher) rejection(sendErr, lookErr error) error {
	if isAbsent(sendErr) {
		return cmp.Or(lookErr, sendErr)
	}
	return sendErr
}

// look finds out who has the proposal's id. The request may have landed, so even a panic must leave that open.
func (p publisher) look(ctx context.Context) (_ holder, err error) {
	defer fault.Recover(&err)
	latest, err := p.LatestSnapshot(ctx, p.branch)
	if err != nil {
		return unknowable, err
	}
	if latest == nil || latest.ID < p.number() {
		return nobody, nil
	}
	found := latest
	if latest.ID > p.number() {
		found, err = p.committed(ctx)
	}
	switch {
	case errors.Is(err, fault.NotFound):
		return p.lookForOurFiles(ctx, latest)
	case err != nil:
		return unknowable, err
	case p.isOurs(found):
		return ourselves, nil
	default:
		return anotherWriter, nil
	}
}

// isOurs reports whether a snapshot is the proposal's. Two writers may share a commit user, but never a manifest list.
func (p publisher) isOurs(snapshot *spec.Snapshot) bool {
	ours := p.Proposal.Snapshot
	return snapshot.CommitUser == ours.CommitUser && snapshot.DeltaManifestList == ours.DeltaManifestList
}

// committed reads the snapshot that has the proposal's id.
func (p publisher) committed(ctx context.Context) (*spec.Snapshot, error) {
	snapshot, err := p.files.OnBranch(p.branch).Snapshot(ctx, p.number())
	if errors.Is(err, fault.NotFound) {
		return p.recorded(ctx, p.branch, p.number())
	}
	return snapshot, err
}

func (p publisher) lookForOurFiles(ctx context.Context, latest *spec.Snapshot) (holder, error) {
	inherited, err := p.InheritedBy(ctx, latest)
	if inherited {
		return ourselves, nil
	}
	return unknowable, err
}

// checkNoStrayFile follows a refusal. A server that refuses because a client has written snapshot N's file behind its
// back will do so for ever, so that is no race to be tried again. While the server itself is committing N, the file is
// there only a moment before it says so.
func (p publisher) checkNoStrayFile(ctx context.Context, who holder) error {
	files := p.files.OnBranch(p.branch)
	for try := 1; who == nobody; try++ {
		stray, err := files.Snapshot(ctx, p.number())
		if err != nil {
			return nil
		}
		if p.isOurs(stray) {
			return fault.CommitStateUnknown.Errorf("the catalog refused snapshot %d of %s, yet its file was written; "+
				"every file was kept, so look at the table before writing these rows again", p.number(), p.name)
		}
		if try == maxTries {
			return fault.CommitConflict.Errorf("nothing was committed to %s: the catalog does not know of %s, which was "+
				"written without it; have the catalog's owner adopt or remove that snapshot",
				p.name, files.Path(meta.Snapshots, p.number()))
		}
		if err := p.Wait(ctx, try); err != nil {
			return err
		}
		who, _ = p.look(ctx)
	}
	return nil
}
