package system

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/paimon-go/paimon_go/gocore/internal/systable"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/gocore/types"
)

var snapshotFields = systable.Declare(
	"snapshot_id BIGINT NOT NULL", "schema_id BIGINT NOT NULL", "commit_user STRING NOT NULL",
	"commit_identifier BIGINT NOT NULL", "commit_kind STRING NOT NULL", "commit_time TIMESTAMP(3) NOT NULL",
	"base_manifest_list STRING NOT NULL", "delta_manifest_list STRING NOT NULL", "changelog_manifest_list STRING",
	"total_record_count BIGINT", "delta_record_count BIGINT", "changelog_record_count BIGINT",
	"watermark BIGINT", "next_row_id BIGINT", "operation STRING",
)

func readSnapshots(ctx context.Context, from source, out *rows) error {
	ids, err := from.IDs(ctx, meta.Snapshots)
	if err != nil {
		return err
	}
	ids = slices.DeleteFunc(ids, func(id int64) bool { return id > from.latestID })
	return addEach(ctx, from, out, ids, func(ctx context.Context, id int64) ([]types.Value, error) {
		s, err := from.Snapshot(ctx, id)
		if err != nil {
			return nil, err
		}
		return []types.Value{
			s.ID, s.SchemaID, s.CommitUser, s.CommitIdentifier, string(s.CommitKind), moment(s.TimeMillis),
			s.BaseManifestList, s.DeltaManifestList, unlessEmpty(s.ChangelogManifestList),
			systable.OrNull(s.TotalRecordCount), systable.OrNull(s.DeltaRecordCount), systable.OrNull(s.ChangelogRecordCount),
			systable.OrNull(s.Watermark), systable.OrNull(s.NextRowID), unlessEmpty(s.Operation),
		}, nil
	})
}

var tagFields = systable.Declare(
	"tag_name STRING NOT NULL", "snapshot_id BIGINT NOT NULL", "schema_id BIGINT NOT NULL",
	"commit_time TIMESTAMP(3) NOT NULL", "record_count BIGINT", "create_time TIMESTAMP(3)", "time_retained STRING",
)

func readTags(ctx context.Context, from source, out *rows) error {
	names, err := from.Names(ctx, meta.Tags)
	if err != nil {
		return err
	}
	return addEach(ctx, from, out, names, func(ctx context.Context, name string) ([]types.Value, error) {
		tag, err := from.Tag(ctx, name)
		if err != nil {
			return nil, err
		}
		var created, retained types.Value
		if !tag.Created.IsZero() {
			created = moment(tag.Created.UnixMilli())
		}
		if tag.Retained != nil {
			retained = isoDuration(*tag.Retained)
		}
		return []types.Value{
			name, tag.ID, tag.SchemaID, moment(tag.TimeMillis), systable.OrNull(tag.TotalRecordCount), created, retained,
		}, nil
	})
}

// isoDuration spells a duration in hours, minutes and seconds: PT36H, PT1M0.5S.
func isoDuration(d time.Duration) string {
	text := "PT"
	if hours := int64(d / time.Hour); hours != 0 {
		text += fmt.Sprintf("%dH", hours)
	}
	if minutes := int64(d % time.Hour / time.Minute); minutes != 0 {
		text += fmt.Sprintf("%dM", minutes)
	}
	if rest := d % time.Minute; rest != 0 || d == 0 {
		text += strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%.9f", rest.Seconds()), "0"), ".") + "S"
	}
	return text
}

var branchFields = systable.Declare("branch_name STRING NOT NULL", "create_time TIMESTAMP(3) NOT NULL")

// readBranches dates a branch by its oldest schema file, which is written with it and never again. Java goes by
// the branch's directory, which changes later and has no time in an object store.
func readBranches(ctx context.Context, from source, out *rows) error {
	names, err := from.Branches(ctx)
	if err != nil {
		return err
	}
	return addEach(ctx, from, out, names, func(ctx context.Context, name string) ([]types.Value, error) {
		schemas, err := from.FS.List(ctx, from.OnBranch(name).Dir(meta.Schemas))
		if err != nil || len(schemas) == 0 {
			return nil, err
		}
		oldest := slices.MinFunc(schemas, func(a, b storage.Entry) int { return a.ModTime.Compare(b.ModTime) })
		return []types.Value{name, moment(oldest.ModTime.UnixMilli())}, nil
	})
}

var consumerFields = systable.Declare("consumer_id STRING NOT NULL", "next_snapshot_id BIGINT NOT NULL")

func readConsumers(ctx context.Context, from source, out *rows) error {
	names, err := from.Names(ctx, meta.Consumers)
	if err != nil {
		return err
	}
	return addEach(ctx, from, out, names, func(ctx context.Context, name string) ([]types.Value, error) {
		consumer, err := from.Consumer(ctx, name)
		if err != nil {
			return nil, err
		}
		return []types.Value{name, consumer.NextSnapshot}, nil
	})
}
