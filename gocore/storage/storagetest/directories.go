package storagetest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

func listings(s *subject) {
	require.Empty(s, s.names("absent"))
	s.put("dir/file", "dir/sub/deep/one", "dir/sub/two", "dir2/neighbour", "dir.txt")
	require.ElementsMatch(s, []string{"file", "sub"}, s.names("dir"))
	entries, err := s.List(s.ctx, s.path("dir"))
	require.NoError(s, err)
	require.Len(s, entries, 2)
	for _, entry := range entries {
		require.Equal(s, entry.Name == "sub", entry.IsDir)
		if !entry.IsDir {
			require.EqualValues(s, len("dir/file"), entry.Size)
			require.WithinDuration(s, time.Now(), entry.ModTime, 10*time.Minute)
		}
	}
}

func longListings(s *subject) {
	// Most stores send a thousand names a page, and delete as many at once.
	const count = 1010
	var names, paths []string
	for i := range count {
		names, paths = append(names, fmt.Sprintf("%04d", i)), append(paths, s.path(fmt.Sprintf("%04d", i)))
	}
	require.NoError(s, parallel.ForEach(s.ctx, count, 16, func(ctx context.Context, i int) error {
		return storage.WriteNew(ctx, s, paths[i], nil)
	}))
	require.True(s, slices.Equal(names, slices.Sorted(slices.Values(s.names("")))), "the listing has each name once")
	require.True(s, slices.Equal(names, s.walk(skipNothing)), "the walk has each name once, in order")
	_, err := s.Delete(s.ctx, paths[1:]...)
	require.NoError(s, err)
	require.Equal(s, names[:1], s.names(""))
}

func walks(s *subject) {
	// In byte order, a slash comes after a dash and a dot.
	ordered := []string{"a-b/x", "a.txt", "a/skipped/deep/x", "a/x", "a0", "b/skipped"}
	s.put(ordered...)
	require.NoError(s, s.MakeDir(s.ctx, s.path("empty")))
	require.NoError(s, s.Put(s.ctx, s.root+"-neighbour/x", nil))
	require.Equal(s, ordered, s.walk(skipNothing))
	require.Equal(s, slices.Delete(ordered, 2, 3), s.walk(func(folder string) bool { return folder == "a/skipped/" }))

	var visited []storage.Object
	enough := errors.New("enough")
	require.ErrorIs(s, s.Walk(s.ctx, s.root, skipNothing, func(object storage.Object) error {
		visited = append(visited, object)
		return enough
	}), enough)
	require.Len(s, visited, 1)
	require.Equal(s, "a-b/", visited[0].Folder)
	require.EqualValues(s, len("a-b/x"), visited[0].Size)
}

func deletes(s *subject) {
	s.put("a", "ab", "b", "dir/file")
	absent, err := s.Delete(s.ctx, s.path("missing"), s.path("a"), s.path("missing/too"), s.path("b"))
	require.NoError(s, err)
	require.LessOrEqual(s, absent, 2)
	_, err = s.Delete(s.ctx)
	require.NoError(s, err)
	// Whether this fails is up to the store, but it must not delete a tree.
	_, _ = s.Delete(s.ctx, s.path("dir"))
	require.Equal(s, []string{"ab", "dir/file"}, s.walk(skipNothing))
}

func directories(s *subject) {
	s.put("full/file", "nested/deep/file")
	for _, dir := range []string{"made", "made", "full"} {
		require.NoError(s, s.MakeDir(s.ctx, s.path(dir)))
	}
	require.ElementsMatch(s, []string{"full", "made", "nested"}, s.names(""))
	require.Empty(s, s.names("made"))
	for _, dir := range []string{"", "made", "full", "nested", "absent", "full/file"} {
		require.NoError(s, s.RemoveEmptyDir(s.ctx, s.path(dir)))
	}
	require.ElementsMatch(s, []string{"full", "nested"}, s.names(""))
	require.Equal(s, []string{"full/file", "nested/deep/file"}, s.walk(skipNothing))
}

// capabilities compares what the store's driver declares with what the store does.
func capabilities(s *subject) {
	declared := storage.CapabilitiesOf(s.root)
	require.Positive(s, s.Concurrency())
	s.put("dir/file")
	_, err := os.Stat(s.path("dir/file"))
	require.Equal(s, declared.OSPaths, err == nil, "OSPaths")
	_, err = s.Delete(s.ctx, s.path("dir/file"))
	require.NoError(s, err)
	require.Equal(s, declared.Directories, len(s.names("")) == 1, "Directories")
}
