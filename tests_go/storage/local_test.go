package storage_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

func TestOneFileHasOnePath(t *testing.T) {
	for location, want := range map[string]string{
		"file:/w/f": "/w/f", "file:///w/f/": "/w/f", "FILE://localhost/w//f": "/w/f", "/w/x/../50%25": "/w/50%25",
		"s3a://bucket/w/": "s3://bucket/w", "s3://bucket": "s3://bucket",
	} {
		path, err := storage.Normalize(location)
		require.NoError(t, err)
		require.Equal(t, want, path)
	}
	for _, location := range []string{"", "file://host/w", "s3://key:secret@bucket/w", "s3://key:sec/secret@bucket/w"} {
		_, err := storage.Normalize(location)
		require.ErrorIs(t, err, fault.InvalidArgument)
		require.NotContains(t, err.Error(), "secret")
	}
}

func TestAFileWithoutADescriptorIsNeverMixedWithAnother(t *testing.T) {
	keepNoDescriptors(t)
	ctx, path, local := t.Context(), t.TempDir()+"/f", storage.Local{}
	require.NoError(t, local.Put(ctx, path, []byte("old")))
	file := succeeds(local.Open(ctx, path, 0))
	require.NoError(t, local.Put(ctx, path, []byte("new")))
	require.ErrorContains(t, storage.ReadFull(file, make([]byte, 3), 0), "another file took its place")
}

func TestAFailedListingIsNotAnEmptyOne(t *testing.T) {
	dir, local := t.TempDir(), storage.Local{}
	entries, err := local.List(t.Context(), dir+"/absent")
	require.NoError(t, err)
	require.Empty(t, entries)
	require.NoError(t, os.WriteFile(dir+"/tag", nil, 0o644))
	_, err = local.List(t.Context(), dir+"/tag")
	require.ErrorIs(t, err, fault.Storage)
}
