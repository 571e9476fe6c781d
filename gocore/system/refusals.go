package system

import (
	"context"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/meta"
)

// otherBranches has, for each system table, the options under which Java takes its rows from several branches. Java
// lists only the files of this branch's partitions, so a plain fallback branch adds none.
var otherBranches = map[string][]option.Of[string]{
	"files":      {option.PrimaryBranch, option.FallbackSnapshotBranch, option.FallbackDeltaBranch},
	"partitions": option.BranchOptions,
}

// checkSupported refuses a system table whose rows would not be Java's.
func checkSupported(ctx context.Context, store *meta.Store, name string) error {
	if otherBranches[name] == nil {
		return nil
	}
	// The latest options hold for an older snapshot too.
	latest, err := store.LatestSchema(ctx)
	if err != nil {
		return err
	}
	refuse := func(key, value string) error {
		return fault.Unsupported.Errorf("the system table %s is not supported under %s=%s; read it with Java Paimon",
			name, key, value)
	}
	// Under data evolution a file holds only some of the columns, and its statistics are laid out accordingly.
	if name == "files" && option.DataEvolution.In(latest.Options) {
		return refuse(option.DataEvolution.Key, "true")
	}
	for _, branch := range otherBranches[name] {
		if value := branch.In(store.Options(latest)); strings.TrimSpace(value) != "" {
			return refuse(branch.Key, value)
		}
	}
	return nil
}
