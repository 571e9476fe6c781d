package changes_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
	"github.com/paimon-go/paimon_go/gocore/write"
)

func stored(id int64, v string, sequence int64, kind types.RowKind) row {
	return row{id, v, sequence, int64(kind)}
}

// compactTo replaces some files by some rows, whatever the files hold.
func (f *foreign) compactTo(files []manifest.Entry, rows ...row) {
	target := targetOfOnlyBucket()
	target.Level, target.Source = topLevel, manifest.SourceCompact
	f.remove(files...)
	f.add(target, rows)
	f.commit(spec.Compact)
}

func TestADeleteThatWasCompactedAwayDoesNotBeatALaterRow(t *testing.T) {
	of := keyed(t)
	put(of, "a", 1, 2, 3)
	send(of, write.Delete, pairs[:1], row{int64(2)}, row{int64(3)})
	must(of.Compact(ctx))
	// This row gets a lower sequence number than its key's delete had.
	put(of, "b", 3)
	for _, mode := range []string{"exact", "net"} {
		rows := auditLog(t, of, between(1, 4, mode))
		require.Len(t, rows, 3)
		require.Equal(t, row{int64(3), "b"}, rows[2][1:])
	}
}

func TestACompactionThatUncoversARivalsRowShowsIt(t *testing.T) {
	of := keyed(t)
	player := newForeign(t, of)
	deleting := player.add(targetOfOnlyBucket(), []row{stored(1, "a", 5, types.Delete)})
	player.add(targetOfOnlyBucket(), []row{stored(1, "rival", 3, types.Insert)})
	player.commit(spec.Append)
	player.compactTo(deleting)
	require.Empty(t, auditLog(t, of, between(0, 1, "exact")))
	require.Equal(t, []row{{"+I", int64(1), "rival"}}, auditLog(t, of, between(1, 2, "exact")))
}

func TestACompactionThatBreaksATieTheOtherWayShowsIt(t *testing.T) {
	of := keyed(t)
	player := newForeign(t, of)
	first, other := stored(1, "first", 1, types.Insert), stored(0, "other", 0, types.Insert)
	files := player.add(targetOfOnlyBucket(), []row{other, first})
	files = append(files, player.add(targetOfOnlyBucket(), []row{stored(1, "second", 1, types.Insert)})...)
	player.commit(spec.Append)
	player.compactTo(files, other, first)
	want := []row{{"-U", int64(1), "second"}, {"+U", int64(1), "first"}}
	require.Equal(t, want, auditLog(t, of, between(1, 2, "exact")))
}

func TestACompactionThatLosesRowsShowsThem(t *testing.T) {
	of := keyed(t)
	player := newForeign(t, of)
	kept := stored(2, "young", 1, types.Insert)
	files := player.add(targetOfOnlyBucket(), []row{stored(1, "old", 0, types.Insert), kept})
	player.commit(spec.Append)
	player.compactTo(files, kept)
	require.Equal(t, []row{{"-D", int64(1), "old"}}, auditLog(t, of, between(1, 2, "exact")))
}
