package write_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/tests_go/faultfs"
)

// A write that reports success must be in the table, wherever that is by then.
func TestARenameAtAnyPointOfAWriteLosesNoAcknowledgedRow(t *testing.T) {
	for _, earlier := range [][]row{nil, {pair(1, "old")}} {
		for n, renamed := 1, true; renamed; n++ {
			plain := keyed(t, spec.Options{"bucket": "1", "write-only": "true"})
			if earlier != nil {
				mustPut(t, plain, earlier...)
			}
			slow, faulty := wrapped(t, plain, nil)
			moved := t.TempDir() + "/moved"
			renamed = false
			faulty.Once(faultfs.Before, faultfs.Nth(len(faulty.Ops())+n), func() {
				require.NoError(t, os.Rename(plain.Location(), moved))
				renamed = true
			})
			if _, err := put(slow, pair(2, "new")); err == nil && renamed {
				found, err := table.Open(ctx, moved, nil)
				require.NoError(t, err)
				require.Contains(t, rowsOf(t, found), pair(2, "new"), "renamed before operation %d", n)
			}
		}
	}
}
