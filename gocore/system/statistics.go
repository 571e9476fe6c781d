package system

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/systable"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

var statisticsFields = systable.Declare(
	"snapshot_id BIGINT NOT NULL", "schema_id BIGINT NOT NULL", "mergedRecordCount BIGINT", "mergedRecordSize BIGINT",
	"colstat STRING",
)

// readStatistics shows what the last ANALYZE before the snapshot found.
func readStatistics(ctx context.Context, from source, out *rows) error {
	if from.snapshot == nil || from.snapshot.Statistics == "" {
		return nil
	}
	if !storage.IsName(from.snapshot.Statistics) {
		return fault.Corrupt.Errorf("snapshot %d of %s names its statistics by a path; restore it from a backup",
			from.snapshot.ID, from.Store)
	}
	path := storage.Join(from.Root, "statistics", from.snapshot.Statistics)
	data, err := from.FS.ReadFile(ctx, path)
	if err != nil {
		return err
	}
	var found struct {
		SnapshotID, SchemaID                int64
		MergedRecordCount, MergedRecordSize *int64
		ColStats                            json.RawMessage
	}
	if err := json.Unmarshal(data, &found); err != nil {
		return fault.Damaged(path, err)
	}
	// Java prints the columns as it stored them, one level less deep.
	columns := strings.ReplaceAll(string(found.ColStats), "\n  ", "\n")
	return out.add(found.SnapshotID, found.SchemaID, systable.OrNull(found.MergedRecordCount),
		systable.OrNull(found.MergedRecordSize), unlessEmpty(columns))
}
