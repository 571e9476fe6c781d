package system

import (
	"context"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/meta"
)

// ofSeveralBranches has the system tables whose rows Java takes from all branches of a chain table.
var ofSeveralBranches = []string{"files", "file_key_ranges", "partitions"}

// checkSupported refuses a system table whose rows would not be Java's.
func checkSupported(ctx context.Context, store *meta.Store, name string) error {
	if !slices.Contains(ofSeveralBranches, name) {
		return nil
	}
	// The latest options hold for an older snapshot too.
	latest, err := store.LatestSchema(ctx)
	if err != nil {
		return err
	}
	for _, branch := range []option.Of[string]{option.FallbackSnapshotBranch, option.FallbackDeltaBranch} {
		if value := branch.In(store.Options(latest)); strings.TrimSpace(value) != "" {
			return fault.Unsupported.Errorf("the system table %s is not supported under %s=%s; read it with Java Paimon",
				name, branch.Key, value)
		}
	}
	return nil
}
