package storagetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

func randomBytes(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // It never fails.
	return data
}

func missingFiles(s *subject) {
	s.put("file")
	for _, path := range []string{s.path("fil"), s.path("absent/file"), s.path("file/below")} {
		_, readErr := s.ReadFile(s.ctx, path)
		_, statErr := s.Stat(s.ctx, path)
		_, openErr := s.Open(s.ctx, path, 0)
		// Given a size, a store may put off its first request.
		file, sizedErr := s.Open(s.ctx, path, 1)
		if sizedErr == nil {
			sizedErr = storage.ReadFull(file, make([]byte, 1), 0)
		}
		for _, err := range []error{readErr, statErr, openErr, sizedErr} {
			require.Equal(s, fault.NotFound, fault.KindOf(err), "%s: %v", path, err)
			require.ErrorContains(s, err, path)
		}
	}
}

func wholeFiles(s *subject) {
	for _, content := range []string{"the first and longest", "", "third"} {
		data := []byte(content)
		require.NoError(s, s.Put(s.ctx, s.path("new/dir/file"), data))
		clear(data)
		require.Equal(s, content, s.read("new/dir/file"))
		entry, err := s.Stat(s.ctx, s.path("new/dir/file"))
		require.NoError(s, err)
		// Orphan removal goes by this time.
		require.WithinDuration(s, time.Now(), entry.ModTime, 10*time.Minute)
		entry.ModTime = time.Time{}
		require.Equal(s, storage.Entry{Name: "file", Size: int64(len(content))}, entry)
	}
	require.Equal(s, []string{"file"}, s.names("new/dir"), "no temporary file is left")
}

func oddNames(s *subject) {
	names := []string{".hidden", "50%25", "a b", "a+b", "p=<&>'\"", "what?#", "数据"}
	var relatives, paths []string
	for _, name := range names {
		relatives, paths = append(relatives, name+"/"+name), append(paths, s.path(name+"/"+name))
	}
	s.put(relatives...)
	for _, relative := range relatives {
		require.Equal(s, relative, s.read(relative))
	}
	require.ElementsMatch(s, names, s.names(""))
	require.ElementsMatch(s, relatives, s.walk(skipNothing))
	_, err := s.Delete(s.ctx, paths...)
	require.NoError(s, err)
	require.Empty(s, s.walk(skipNothing))
}

func readsAtAPosition(s *subject) {
	const pieces, pieceSize = 30, 10_000
	data := randomBytes(pieces * pieceSize)
	size := int64(len(data))
	require.NoError(s, s.Put(s.ctx, s.path("file"), data))
	for _, given := range []int64{0, size} {
		file, err := s.Open(s.ctx, s.path("file"), given)
		require.NoError(s, err)
		require.Equal(s, size, file.Size())
		read := make([]byte, size)
		require.NoError(s, parallel.ForEach(s.ctx, pieces, 8, func(_ context.Context, i int) error {
			return storage.ReadFull(file, read[i*pieceSize:][:pieceSize], int64(i*pieceSize))
		}))
		require.True(s, bytes.Equal(data, read), "the pieces make up the file")
		n, err := file.ReadAt(read[:10], size-3)
		require.Equal(s, io.EOF, err)
		require.Equal(s, data[size-3:], read[:n])
		require.ErrorIs(s, storage.ReadFull(file, read[:1], size+5), storage.ErrCutShort)
		require.NoError(s, file.Close())
	}
}

func newFiles(s *subject) {
	for _, size := range []int{0, 300_000} {
		name, data := fmt.Sprint("new/", size), randomBytes(size)
		w, err := s.Create(s.ctx, s.path(name))
		require.NoError(s, err)
		for piece := range slices.Chunk(data, 70_000) {
			// A writer's caller reuses its buffer.
			buffer := slices.Clone(piece)
			n, err := w.Write(buffer)
			require.NoError(s, err)
			require.Len(s, piece, n)
			clear(buffer)
		}
		require.NoError(s, w.Close())
		w.Abort()
		require.True(s, string(data) == s.read(name), "the file holds what was written")
	}
}

func abortedFiles(s *subject) {
	s.put("kept")
	w, err := s.Create(s.ctx, s.path("dropped"))
	require.NoError(s, err)
	_, err = w.Write([]byte("half"))
	require.NoError(s, err)
	w.Abort()
	w.Abort()
	require.Equal(s, []string{"kept"}, s.names(""))
}

func putIsAtomic(s *subject) {
	versions := [][]byte{bytes.Repeat([]byte("a"), 50_000), bytes.Repeat([]byte("b"), 20_000)}
	require.NoError(s, s.Put(s.ctx, s.path("hint"), versions[0]))
	require.NoError(s, parallel.ForEach(s.ctx, 80, 4, func(ctx context.Context, i int) error {
		if i%5 == 0 {
			return s.Put(ctx, s.path("hint"), versions[i%2])
		}
		data, err := s.ReadFile(ctx, s.path("hint"))
		if err == nil && !bytes.Equal(data, versions[0]) && !bytes.Equal(data, versions[1]) {
			return errors.New("a reader saw a part of a file")
		}
		return err
	}))
}

func putIfAbsent(s *subject) {
	path := s.path("snapshot/snapshot-1")
	require.NoError(s, s.PutIfAbsent(s.ctx, path, []byte("first")))
	for _, content := range []string{"second", "first"} {
		err := s.PutIfAbsent(s.ctx, path, []byte(content))
		require.Equal(s, fault.AlreadyExists, fault.KindOf(err))
		require.NotErrorIs(s, err, storage.ErrNotWritten)
		require.Equal(s, "first", s.read("snapshot/snapshot-1"))
	}
	require.Equal(s, []string{"snapshot-1"}, s.names("snapshot"), "no temporary file is left")
	_, err := s.Delete(s.ctx, path)
	require.NoError(s, err)
	require.NoError(s, s.PutIfAbsent(s.ctx, path, nil), "a deleted name is free")
}

func racingCreators(s *subject) {
	for round := range 4 {
		name, writers := fmt.Sprint(round, "/snapshot"), []string{"a", "b", "c", "d", "e", "f", "g", "h"}
		winners, err := parallel.Map(s.ctx, writers, len(writers), func(ctx context.Context, writer string) (string, error) {
			err := s.PutIfAbsent(ctx, s.path(name), []byte(writer))
			if errors.Is(err, fault.AlreadyExists) {
				return "", nil
			}
			return writer, err
		})
		require.NoError(s, err)
		require.Equal(s, []string{s.read(name)}, slices.DeleteFunc(winners, func(writer string) bool { return writer == "" }))
	}
}

func cancellation(s *subject) {
	s.put("file")
	ctx, cancel := context.WithCancel(s.ctx)
	file, err := s.Open(ctx, s.path("file"), 0)
	require.NoError(s, err)
	defer func() { _ = file.Close() }()
	cancel()
	failure := func(_ any, err error) error { return err }
	for call, err := range map[string]error{
		"ReadAt":      storage.ReadFull(file, make([]byte, 1), 0),
		"ReadFile":    failure(s.ReadFile(ctx, s.path("file"))),
		"Stat":        failure(s.Stat(ctx, s.path("file"))),
		"List":        failure(s.List(ctx, s.root)),
		"ListNames":   failure(s.ListNames(ctx, s.root)),
		"Walk":        s.Walk(ctx, s.root, skipNothing, func(storage.Object) error { return nil }),
		"Create":      storage.WriteNew(ctx, s, s.path("new"), nil),
		"Put":         s.Put(ctx, s.path("new"), nil),
		"PutIfAbsent": s.PutIfAbsent(ctx, s.path("new"), nil),
		"Delete":      failure(s.Delete(ctx, s.path("file"))),
	} {
		require.Equal(s, fault.Cancelled, fault.KindOf(err), "%s: %v", call, err)
	}
	require.Equal(s, []string{"file"}, s.names(""))
}
