package meta

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/internal/lock"
	"github.com/paimon-go/paimon_go/gocore/internal/look"
	"github.com/paimon-go/paimon_go/gocore/internal/versions"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage/storagetest"
)

// freeLock is granted at once.
type freeLock struct{}

func (l freeLock) Claim(lock.Name) lock.Claim      { return l }
func (freeLock) RenewEvery() time.Duration         { return time.Hour }
func (freeLock) Try(context.Context) (bool, error) { return true, nil }
func (freeLock) Renew(context.Context) error       { return nil }
func (freeLock) Release(context.Context) error     { return nil }

func init() {
	lock.Register("free", func(spec.Options) (lock.Locker, error) { return freeLock{}, nil })
}

// inMemory returns a store that counts as remote.
func inMemory() *Store {
	return (&Store{FS: new(storagetest.Memory), Root: "s3://bucket/t", Branch: MainBranch}).Remembering()
}

func putSnapshot(t *testing.T, s *Store, id int64) *spec.Snapshot {
	snapshot := &spec.Snapshot{
		Version: 3, ID: id, BaseManifestList: "base", DeltaManifestList: "delta", CommitKind: spec.Append,
	}
	var err error
	snapshot.Raw, err = snapshot.Marshal()
	require.NoError(t, err)
	require.NoError(t, s.FS.Put(t.Context(), s.Path(Snapshots, id), snapshot.Raw))
	return snapshot
}

func TestAParentThatWentBeforeTheLockWasTakenLosesTheRace(t *testing.T) {
	s := inMemory()
	s.Lock = lock.Open(nil, s.Root, "free").Of("db", "t")
	putSnapshot(t, s, 1)
	proposal := &versions.Proposal{Parent: putSnapshot(t, s, 2), Snapshot: &spec.Snapshot{ID: 3, Raw: []byte("{}")}}
	ctx := look.Once(t.Context())
	_, err := s.LatestSnapshot(ctx)
	require.NoError(t, err)
	_, err = s.FS.Delete(ctx, s.Path(Snapshots, 2))
	require.NoError(t, err)

	won, err := s.Versions().Publish(ctx, MainBranch, proposal)
	require.NoError(t, err)
	require.False(t, won)
}

func TestADirectStoreListsUnderACatalogToo(t *testing.T) {
	s := inMemory()
	s.Catalog = &versions.Entry{Versions: s.Files().Versions()}
	for _, id := range []int64{100 - anchorDepth, 100, 200} {
		putSnapshot(t, s, id)
	}
	require.NoError(t, s.WriteHint(t.Context(), Snapshots, LatestHint, 100))

	latest, err := s.Direct().LatestSnapshot(t.Context())
	require.NoError(t, err)
	require.EqualValues(t, 200, latest.ID)
}
