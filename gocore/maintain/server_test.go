package maintain_test

import (
	"context"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/versions"
	"github.com/paimon-go/paimon_go/gocore/maintain"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/tests_go/cases"
)

// fakeServer keeps the main branch's snapshots, tags and consumers in a database of its own, and never forgets a
// snapshot. It keeps branches in files, as Paimon's server does.
type fakeServer struct {
	versions.Server
	files     *meta.Store
	snapshots map[int64]*spec.Snapshot
	latest    int64
	tags      map[string]int64
	consumers map[string]int64
	branches  []string
}

func (s *fakeServer) LatestSchema(ctx context.Context, branch string) (*spec.Schema, error) {
	if branch != meta.MainBranch && !slices.Contains(s.branches, branch) {
		return nil, fault.NotFound.Errorf("no branch %s", branch)
	}
	return s.files.OnBranch(branch).LatestSchema(ctx)
}

func (s *fakeServer) LatestSnapshot(ctx context.Context, branch string) (*spec.Snapshot, error) {
	if branch != meta.MainBranch {
		return s.files.OnBranch(branch).LatestSnapshot(ctx)
	}
	return s.snapshots[s.latest], nil
}

func (s *fakeServer) Snapshot(_ context.Context, branch string, id int64) (*spec.Snapshot, error) {
	if branch != meta.MainBranch || id > s.latest || s.snapshots[id] == nil {
		return nil, fault.NotFound.Errorf("no snapshot %d", id)
	}
	return s.snapshots[id], nil
}

func (s *fakeServer) TagNames(_ context.Context, branch string) ([]string, error) {
	if branch != meta.MainBranch {
		return nil, nil
	}
	return slices.Sorted(maps.Keys(s.tags)), nil
}

func (s *fakeServer) Tag(_ context.Context, branch, name string) (*spec.Tag, error) {
	if branch != meta.MainBranch || s.tags[name] == 0 {
		return nil, fault.NotFound.Errorf("no tag %s", name)
	}
	return &spec.Tag{Snapshot: s.snapshots[s.tags[name]]}, nil
}

func (s *fakeServer) DeleteTag(_ context.Context, _, name string) error {
	delete(s.tags, name)
	return nil
}

func (s *fakeServer) Consumers(context.Context, string) (map[string]int64, error) {
	return maps.Clone(s.consumers), nil
}

func (s *fakeServer) ResetConsumer(_ context.Context, _, name string, next *int64) error {
	if _, known := s.consumers[name]; known && next != nil {
		s.consumers[name] = *next
	} else {
		delete(s.consumers, name)
	}
	return nil
}

func (s *fakeServer) Branches(context.Context) ([]string, error) {
	return slices.Clone(s.branches), nil
}

func (s *fakeServer) CreateBranch(ctx context.Context, from, name string, tag *string) error {
	s.branches = append(s.branches, name)
	return maintain.CreateBranch(ctx, s.files.OnBranch(from), name, tag)
}

func (s *fakeServer) DeleteBranch(_ context.Context, name string) error {
	s.branches = slices.DeleteFunc(s.branches, func(branch string) bool { return branch == name })
	return os.RemoveAll(s.files.OnBranch(name).BranchDir())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// served returns a table of eight snapshots that Java wrote. The fourth and the eighth are compactions.
func served(t *testing.T) (*meta.Store, *fakeServer) {
	files := &meta.Store{FS: storage.Local{}, Root: cases.Unpack(t, "stale_hints_too_new"), Branch: meta.MainBranch}
	server := &fakeServer{
		files: files, snapshots: map[int64]*spec.Snapshot{}, latest: 8,
		tags: map[string]int64{}, consumers: map[string]int64{},
	}
	for id := int64(1); id <= 8; id++ {
		server.snapshots[id] = must(files.Snapshot(t.Context(), id))
	}
	store := *files
	store.Catalog = &versions.Entry{Name: "db.t", Versions: server}
	return &store, server
}

func keepOne(t *testing.T, store *meta.Store) []int64 {
	one := int64(1)
	return must(maintain.ExpireSnapshots(t.Context(), store, maintain.Retention{RetainMax: &one, RetainMin: &one})).IDs
}

func orphans(t *testing.T, store *meta.Store) []maintain.File {
	return must(maintain.RemoveOrphanFiles(t.Context(), store, maintain.OrphanOptions{OlderThan: new("now")})).Files
}

// requireReadable checks a snapshot's files without the code under test.
func requireReadable(t *testing.T, server *fakeServer, id int64) {
	t.Helper()
	ctx, files := t.Context(), server.files
	layout := must(files.Layout(must(files.LatestSchema(ctx))))
	live := must(files.LiveFiles(ctx, must(files.DataManifests(ctx, server.snapshots[id])), nil))
	require.NotEmpty(t, live)
	for _, entry := range live {
		require.FileExists(t, must(layout.DataPaths(entry.Bucket, &entry.File))[0])
	}
}

func TestExpiryGoesByTheServersLatestAndSparesFilesAboveIt(t *testing.T) {
	store, server := served(t)
	server.latest = 6
	require.Equal(t, []int64{1, 2, 3, 4, 5}, keepOne(t, store))
	requireReadable(t, server, 6)
	requireReadable(t, server, 8)
	require.Empty(t, orphans(t, store))
	require.EqualValues(t, 6, must(store.Hint(t.Context(), meta.Snapshots, meta.EarliestHint)))
}

func TestAServerThatIsAheadOfItsFiles(t *testing.T) {
	store, server := served(t)
	must(store.FS.Delete(t.Context(), store.Path(meta.Snapshots, 7), store.Path(meta.Snapshots, 8)))
	require.NoError(t, store.WriteHint(t.Context(), meta.Snapshots, meta.LatestHint, 99))
	require.Empty(t, must(maintain.Verify(t.Context(), store, false)).Problems)
	require.Empty(t, orphans(t, store))
	require.Equal(t, []int64{1, 2, 3, 4, 5}, keepOne(t, store))
	requireReadable(t, server, 8)

	_, err := maintain.CreateTag(t.Context(), store, "late", maintain.TagOptions{Snapshot: new(int64(2))})
	require.ErrorIs(t, err, fault.NotFound, "the server remembers snapshot 2, but its files are gone")

	must(store.FS.Delete(t.Context(), store.Path(meta.Snapshots, 6)))
	_, err = maintain.RemoveOrphanFiles(t.Context(), store, maintain.OrphanOptions{})
	require.ErrorIs(t, err, fault.Unsupported)
}

func TestTagsCountWhetherTheServerOrAFileHasThem(t *testing.T) {
	store, server := served(t)
	ctx := t.Context()
	must(maintain.CreateTag(ctx, store, "both", maintain.TagOptions{Snapshot: new(int64(8))}))
	server.tags = map[string]int64{"theirs": 2, "both": 6}
	_, err := maintain.CreateTag(ctx, store, "theirs", maintain.TagOptions{})
	require.ErrorIs(t, err, fault.AlreadyExists)
	require.Len(t, keepOne(t, store), 7)
	requireReadable(t, server, 2)
	requireReadable(t, server, 6)
	require.Empty(t, orphans(t, store))

	preview := must(maintain.DeleteTag(ctx, store, "theirs", true))
	require.NotEmpty(t, preview.Files)
	require.Contains(t, server.tags, "theirs")
	require.ElementsMatch(t, preview.Files, must(maintain.DeleteTag(ctx, store, "theirs", false)).Files)
	require.Equal(t, map[string]int64{"both": 6}, server.tags)
	requireReadable(t, server, 6)
}

func TestTheConsumerThatIsFurtherBehindCounts(t *testing.T) {
	store, server := served(t)
	ctx := t.Context()
	require.NoError(t, maintain.ResetConsumer(ctx, store, "both", 7))
	server.consumers = map[string]int64{"theirs": 2, "both": 3}
	require.Equal(t, []int64{1}, keepOne(t, store))
	must(maintain.DeleteConsumer(ctx, store, "theirs", false))
	require.Equal(t, []int64{2}, keepOne(t, store))
	require.NoError(t, maintain.ResetConsumer(ctx, store, "both", 5))
	require.Equal(t, []int64{3, 4}, keepOne(t, store))
}

func TestBranchesGoThroughTheServerAndCountEvenIfItDoesNotKnowThem(t *testing.T) {
	store, server := served(t)
	ctx := t.Context()
	for name, snapshot := range map[string]int64{"known": 2, "unknown": 6} {
		must(maintain.CreateTag(ctx, store, name, maintain.TagOptions{Snapshot: &snapshot}))
		through := map[string]*meta.Store{"known": store, "unknown": server.files}[name]
		require.NoError(t, maintain.CreateBranch(ctx, through, name, &name))
		must(maintain.DeleteTag(ctx, store, name, false))
	}
	require.Equal(t, []string{"known"}, server.branches)
	keepOne(t, store)
	requireReadable(t, server, 2)
	requireReadable(t, server, 6)

	for _, name := range []string{"known", "unknown"} {
		preview := must(maintain.DeleteBranch(ctx, store, name, true))
		require.ElementsMatch(t, preview.Files, must(maintain.DeleteBranch(ctx, store, name, false)).Files)
		require.NoDirExists(t, store.OnBranch(name).BranchDir())
	}
	require.Empty(t, server.branches)
	require.Empty(t, orphans(t, store))
}
