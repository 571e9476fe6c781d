package maintain_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/maintain"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/gocore/types"
	"github.com/paimon-go/paimon_go/tests_go/cases"
	"github.com/paimon-go/paimon_go/tests_go/faultfs"
)

// quick is the local disk without its waits for durability, which thousands of small runs cannot afford.
type quick struct{ storage.Local }

func (quick) Put(_ context.Context, path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	_ = os.Remove(path)
	return os.WriteFile(path, data, 0o644)
}

func (q quick) PutIfAbsent(ctx context.Context, path string, data []byte) error {
	if _, err := os.Stat(path); err == nil {
		return fault.AlreadyExists.Errorf("%s exists", path)
	}
	return q.Put(ctx, path, data)
}

// fixture is a branch of a table on disk, with what it takes to make its history and to judge it.
type fixture struct {
	*meta.Store
	t        testing.TB
	ctx      context.Context
	warnings *[]string
}

func open(t testing.TB, root string) fixture {
	var mu sync.Mutex
	warnings := new([]string)
	ctx := fault.WithWarnings(t.Context(), func(message string) {
		mu.Lock()
		defer mu.Unlock()
		*warnings = append(*warnings, message)
	})
	return fixture{&meta.Store{FS: quick{}, Root: root, Branch: meta.MainBranch}, t, ctx, warnings}
}

func fromCase(t testing.TB, name string) fixture { return open(t, cases.Unpack(t, name)) }

var columns = []types.Field{{ID: 0, Name: "p", Type: types.String()}, {ID: 1, Name: "v", Type: types.Of(types.Int)}}

// create makes a table whose data files hold no rows, since maintenance reads none. Options come in pairs.
func create(t testing.TB, options ...string) fixture {
	f := open(t, t.TempDir())
	schema := &spec.Schema{Version: 3, Fields: columns, PartitionKeys: []string{"p"}, Options: spec.Options{}}
	for pair := range slices.Chunk(options, 2) {
		schema.Options[pair[0]] = pair[1]
	}
	f.write(f.Path(meta.Schemas, 0), must(schema.Marshal()))
	return f
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (f fixture) on(branch string) fixture {
	f.Store = f.OnBranch(branch)
	return f
}

// through returns the same branch behind a file system that can fail.
func (f fixture) through() (*meta.Store, *faultfs.FS) {
	store, fs := *f.Store, faultfs.New(f.FS)
	store.FS = fs
	return &store, fs
}

// inSmallSteps makes expiry take two holders a step, and remember only the first few dead files.
func (f fixture) inSmallSteps() fixture {
	f.ctx = maintain.WithBounds(f.ctx, maintain.Bounds{StepHolders: 2, StepFiles: 100, RememberedFiles: 5})
	return f
}

func (f fixture) write(path string, data []byte) {
	require.NoError(f.t, quick{}.Put(f.ctx, path, data))
}

func (f fixture) at(names ...string) string { return storage.Join(f.Root, names...) }

// files returns the size of each file, by its path below the table.
func (f fixture) files() map[string]int64 {
	sizes := map[string]int64{}
	require.NoError(f.t, filepath.WalkDir(f.Root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			sizes[strings.TrimPrefix(path, f.Root+"/")] = must(entry.Info()).Size()
		}
		return err
	}))
	return sizes
}

// copy shares the files through hard links, which is safe because none is ever written in place.
func (f fixture) copy() fixture {
	store := *f.Store
	store.Root = f.t.TempDir()
	for path := range f.files() {
		require.NoError(f.t, os.MkdirAll(filepath.Dir(storage.Join(store.Root, path)), 0o755))
		require.NoError(f.t, os.Link(f.at(path), storage.Join(store.Root, path)))
	}
	f.Store = &store
	return f
}

func (f fixture) ids() []int64 { return must(f.IDs(f.ctx, meta.Snapshots)) }

var nextName = func() func(prefix string) string {
	var mu sync.Mutex
	var count int
	return func(prefix string) string {
		mu.Lock()
		defer mu.Unlock()
		count++
		return fmt.Sprintf("%s-%08d-0000-4000-8000-000000000000-0", prefix, count)
	}
}()

func (f fixture) layout() *meta.Layout { return must(f.Layout(must(f.LatestSchema(f.ctx)))) }

func describeFile(partition string) manifest.Entry {
	none := manifest.Stats{Min: binaryrow.Empty, Max: binaryrow.Empty}
	return manifest.Entry{
		Bucket: manifest.Bucket{Partition: must(binaryrow.Encode(columns[:1], []types.Value{partition}))},
		File: manifest.DataFile{
			Name: nextName("data") + ".parquet", Size: 4, Rows: 1,
			MinKey: binaryrow.Empty, MaxKey: binaryrow.Empty, KeyStats: none, ValueStats: none,
		},
	}
}

func (f fixture) pathOf(entry manifest.Entry) string {
	return must(f.layout().DataPaths(entry.Bucket, &entry.File))[0]
}

// newFile writes a data file that is not yet committed.
func (f fixture) newFile(partition string) manifest.Entry {
	entry := describeFile(partition)
	f.write(f.pathOf(entry), []byte("data"))
	return entry
}

func deleting(entries []manifest.Entry) []manifest.Entry {
	entries = slices.Clone(entries)
	for i := range entries {
		entries[i].Kind = manifest.Delete
	}
	return entries
}

func (f fixture) liveIn(snapshot *spec.Snapshot) []manifest.Entry {
	if snapshot == nil {
		return nil
	}
	return must(f.LiveFiles(f.ctx, must(f.DataManifests(f.ctx, snapshot)), nil))
}

func (f fixture) live() []manifest.Entry { return f.liveIn(must(f.LatestSnapshot(f.ctx))) }

func (f fixture) writeManifest(entries []manifest.Entry) []manifest.Meta {
	data := must(manifest.EncodeEntries(entries, "zstd"))
	m := manifest.Meta{Name: nextName("manifest"), Size: int64(len(data)), PartitionStats: describeFile("").File.KeyStats}
	for _, entry := range entries {
		if entry.Kind == manifest.Add {
			m.Added++
		} else {
			m.Deleted++
		}
	}
	f.write(f.at("manifest", m.Name), data)
	return []manifest.Meta{m}
}

func (f fixture) writeList(metas []manifest.Meta) (string, int64) {
	name, data := nextName("manifest-list"), must(manifest.EncodeList(metas, "zstd"))
	f.write(f.at("manifest", name), data)
	return name, int64(len(data))
}

// commit adds a snapshot as Java would, merging the manifests when there are four.
func (f fixture) commit(entries ...manifest.Entry) {
	s := &spec.Snapshot{Version: 3, ID: 1, CommitKind: spec.Overwrite, TimeMillis: time.Now().UnixMilli()}
	var base []manifest.Meta
	if latest := must(f.LatestSnapshot(f.ctx)); latest != nil {
		if s.ID, base = latest.ID+1, must(f.DataManifests(f.ctx, latest)); len(base) >= 4 {
			base = f.writeManifest(f.liveIn(latest))
		}
	}
	s.BaseManifestList, s.BaseManifestListSize = f.writeList(base)
	s.DeltaManifestList, s.DeltaManifestListSize = f.writeList(f.writeManifest(entries))
	if must(f.LatestSchema(f.ctx)).Options["changelog-producer"] != "" {
		changelog := f.writeManifest([]manifest.Entry{f.newFile("log")})
		s.ChangelogManifestList, s.ChangelogManifestListSize = f.writeList(changelog)
	}
	f.write(f.Path(meta.Snapshots, s.ID), must(s.Marshal()))
	require.NoError(f.t, f.WriteHint(f.ctx, meta.Snapshots, meta.LatestHint, s.ID))
}

// overwrite replaces the table's one file, so many times.
func (f fixture) overwrite(times int) fixture {
	for range times {
		f.commit(append(deleting(f.live()), f.newFile("a"))...)
	}
	return f
}

// restore commits the files of an earlier snapshot again.
func (f fixture) restore(snapshot *spec.Snapshot) {
	f.commit(append(deleting(f.live()), f.liveIn(snapshot)...)...)
}

func (f fixture) tag(name string, snapshot int64) {
	must(maintain.CreateTag(f.ctx, f.Store, name, maintain.TagOptions{Snapshot: &snapshot}))
}

func (f fixture) branch(name, tag string) fixture {
	require.NoError(f.t, maintain.CreateBranch(f.ctx, f.Store, name, &tag))
	return f.on(name)
}

func keep(count int64) maintain.Retention {
	return maintain.Retention{RetainMax: &count, RetainMin: &count, MaxDeletes: new(int64(maintain.Unlimited))}
}

func (f fixture) expire(count int64) *maintain.Expiry {
	return must(maintain.ExpireSnapshots(f.ctx, f.Store, keep(count)))
}

var everyOrphan = maintain.OrphanOptions{OlderThan: new("now"), Delete: true}

func (f fixture) orphans() []maintain.File {
	return must(maintain.RemoveOrphanFiles(f.ctx, f.Store, maintain.OrphanOptions{OlderThan: new("now")})).Files
}

// needed works out, the plain way and without the code under test, every path that a holder needs.
func (f fixture) needed() map[string]bool {
	paths, layout := map[string]bool{}, f.on(meta.MainBranch).layout()
	add := func(entries []manifest.Entry) {
		for _, entry := range entries {
			if entry.Kind == manifest.Add {
				paths[must(layout.DataPaths(entry.Bucket, &entry.File))[0]] = true
			}
		}
	}
	list := func(name string, withFiles bool) {
		if name == "" {
			return
		}
		for _, m := range must(manifest.DecodeList(must(f.FS.ReadFile(f.ctx, f.at("manifest", name))))) {
			if paths[f.at("manifest", m.Name)] = true; withFiles {
				add(must(f.Entries(f.ctx, m)))
			}
		}
		paths[f.at("manifest", name)] = true
	}
	for _, name := range append(must(f.Branches(f.ctx)), meta.MainBranch) {
		b := f.on(name)
		for _, family := range []meta.Family{meta.Snapshots, meta.Tags, meta.Changelogs} {
			for _, name := range must(b.Names(f.ctx, family)) {
				s := must(spec.ParseSnapshot(must(os.ReadFile(b.NamedPath(family, name)))))
				_, err := os.Stat(f.at("manifest", s.ChangelogManifestList))
				if s.ChangelogManifestList != "" && family != meta.Tags && (err == nil || b.Branch == meta.MainBranch) {
					list(s.ChangelogManifestList, true)
				}
				if family != meta.Changelogs || s.ChangelogManifestList == "" {
					list(s.BaseManifestList, false)
					list(s.DeltaManifestList, family == meta.Changelogs)
				}
				if family != meta.Changelogs {
					add(f.liveIn(s))
				}
			}
		}
	}
	return paths
}

// requireWhole checks that everything listed has all of its files.
func (f fixture) requireWhole() {
	f.t.Helper()
	for path := range f.needed() {
		require.FileExists(f.t, path)
	}
	require.Empty(f.t, must(maintain.Verify(f.ctx, f.Store, false)).Problems)
}

// requireTidy checks that the table also has no data file or manifest beyond those.
func (f fixture) requireTidy() {
	f.t.Helper()
	f.requireWhole()
	needed := f.needed()
	for path := range f.files() {
		if strings.HasPrefix(path, "manifest/") || strings.Contains(path, "bucket-") {
			require.True(f.t, needed[f.at(path)], "%s is left over", path)
		}
	}
}

func (f fixture) requireWarning(part string) {
	f.t.Helper()
	require.Contains(f.t, strings.Join(*f.warnings, "\n"), part)
}
