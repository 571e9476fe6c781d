package activity

import (
	"slices"
	"strconv"
	"time"

	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// definition is one of the activity tables.
type definition struct {
	name, comment string
	fields        []types.Field
}

const dayColumn = "event_date"

// retentionOption is stored with each activity table.
var retentionOption = option.ActivityRetentionDays.Key

var tableOptions = spec.Options{
	option.ActivityRetentionDays.Key: strconv.Itoa(defaultRetentionDays),
	option.Bucket.Key:                "-1",
	// Directories are named by date, and not by the days since 1970.
	option.LegacyPartitionNames.Key: "false",
	// Each compaction rewrites the day's small files, so they must soon stop being small.
	option.TargetFileSize.Key:        "8 mb",
	option.SnapshotsMax.Key:          "200",
	option.ExpireLimit.Key:           "1000",
	option.CleanEmptyDirectories.Key: "true",
}

var (
	textType    = types.String()
	flagType    = types.Of(types.Boolean)
	numberType  = types.Of(types.BigInt)
	instantType = types.InstantOf(6)
)

func field(name string, t *types.Type, comment string) types.Field {
	return types.Field{Name: name, Type: t, Description: &comment}
}

func define(name, comment string, own ...types.Field) *definition {
	return &definition{name: name, comment: comment, fields: slices.Concat([]types.Field{
		field("__id__", textType, "A UUID that no other row has"),
		field("__ts__", instantType, "When the operation ended and the row was recorded"),
		field("__write_id__", textType, "A UUID shared by the rows that were flushed together"),
		field("table_name", textType, "The table or directory, as db.t; null for a database"),
		field("branch", textType, "The branch that the table was opened on"),
		field("user", textType, "The user, as the client names itself"),
	}, own, []types.Field{
		field(dayColumn, types.Of(types.Date), "The day of __ts__ in UTC, which is the partition"),
	})}
}

var eventLog = define("event_log", "One row for each change to the catalog, a schema, or a table's history",
	field("occurred_at", instantType, "When the operation began"),
	field("duration_ns", numberType, "How long it took, in nanoseconds"),
	field("service", textType, "catalog, table, maintenance or directory"),
	field("action", textType, "What was done, such as create_table or expire_snapshots"),
	field("success", flagType, "Whether it succeeded"),
	field("payload", textType, "JSON: the arguments, the results such as files and bytes freed, and the error"),
)

var accessAudit = define("data_access_audit", "One row for each attempt to read or write a table",
	field("host", textType, "The name of the client's machine"),
	field("client", textType, "The program, as it names itself"),
	field("process_id", numberType, "The client's process on its machine"),
	field("access_type", textType, "read or write"),
	field("resource_path", textType, "The table's location"),
	field("resource_type", textType, "table or system_table"),
	field("allowed", flagType, "False if the attempt was denied: unsupported, invalid, or forbidden by the storage"),
	field("success", flagType, "False if the attempt was denied, or failed for any other reason"),
	field("reason", textType, "The kind of the error and its message"),
	field("duration_ns", numberType, "How long the attempt took, in nanoseconds"),
	field("request", textType, "JSON: the operation, view, columns, filter, limit and snapshots"),
)

var commitReport = define("commit_report", "One row for each commit", slices.Concat([]types.Field{
	field("snapshot_id", numberType, "The snapshot that the commit made"),
	field("operation", textType, "append, upsert, delete, overwrite, write_changes or compact"),
	field("commit_kind", textType, "The snapshot's kind: APPEND, OVERWRITE or COMPACT"),
	field("duration_ns", numberType, "Nanoseconds from the first attempt to the last, without writing the data files"),
	field("attempts", numberType, "One more than the races that were lost to other writers"),
	field("written_retractions", numberType, "The -U and -D rows among added_records"),
}, measureFields())...)

var scanReport = define("scan_report", "One row for each execution of a scan",
	field("operation", textType, "read, count, plan (splits were made) or read_split (one of them was read)"),
	field("view", textType, "table, or a system table such as audit_log"),
	field("success", flagType, "False if the read failed or was interrupted"),
	field("snapshot_id", numberType, "The snapshot, or the end of the range; null for an empty table"),
	field("start_snapshot_id", numberType, "The start of the range, which is excluded; null without a range"),
	field("schema_id", numberType, "The schema that the rows were read with"),
	field("filter", textType, "The filter, in SQL"),
	field("projected_field_ids", types.ArrayOf(types.Of(types.Int)), "The ids of the columns returned"),
	field("projected_field_names", types.ArrayOf(textType), "The names of the columns returned"),
	field("planning_time_ns", numberType, "Nanoseconds spent choosing the files"),
	field("duration_ns", numberType, "Nanoseconds from the start of planning until the last row was taken"),
	field("total_manifests", numberType, "The manifests of the snapshot or range"),
	field("scanned_manifests", numberType, "The manifests that were read"),
	field("skipped_manifests", numberType, "The manifests that partition statistics ruled out"),
	field("planned_data_files", numberType, "The data files that were not skipped"),
	field("read_data_files", numberType, "The planned files that were opened; a limit or a count needs fewer"),
	field("skipped_data_files", numberType, "The data files ruled out by partition, bucket, statistics, index or level"),
	field("read_deletion_vector_files", numberType, "The deletion-vector files that were opened"),
	field("skipped_deletion_vector_files", numberType, "The deletion-vector files that the plan did not need"),
	field("read_bytes", numberType, "The whole size of the data files that were opened"),
	field("returned_rows", numberType, "The rows that were returned, or counted"),
)

var definitions = []*definition{eventLog, accessAudit, commitReport, scanReport}

// Tables returns the names of the activity tables.
func Tables() []string {
	names := make([]string, len(definitions))
	for i, table := range definitions {
		names[i] = table.name
	}
	return names
}

// measures are what a commit report gives three times: as added, as removed and in total.
var measures = []struct {
	name, comment string
	of            func(*commit.Counts) *int64
}{
	{"data_files", "Data files", func(c *commit.Counts) *int64 { return &c.Files }},
	{"deletion_vector_files", "Deletion-vector files", func(c *commit.Counts) *int64 { return &c.DeletionVectorFiles }},
	{"records", "Rows in the data files", func(c *commit.Counts) *int64 { return &c.Records }},
	{"deleted_positions", "Rows marked in the vector files", func(c *commit.Counts) *int64 { return &c.DeletedPositions }},
	{"bytes", "Bytes in the data files", func(c *commit.Counts) *int64 { return &c.Bytes }},
}

func measureFields() (fields []types.Field) {
	for _, m := range measures {
		fields = append(fields,
			field("added_"+m.name, numberType, m.comment+" that the commit added"),
			field("removed_"+m.name, numberType, m.comment+" that the commit removed"),
			field("total_"+m.name, numberType, m.comment+" of the new snapshot"))
	}
	return fields
}

// row has values by column name. A column that is absent is null.
type row map[string]types.Value

func (r row) textBytes() (size int) {
	for _, value := range r {
		if text, isText := value.(string); isText {
			size += len(text)
		}
	}
	return size
}

// optional turns a zero into null.
func optional[T string | int64](value T) types.Value {
	if value == *new(T) {
		return nil
	}
	return value
}

func moment(t time.Time) types.Moment { return types.MomentOf(t.UnixMicro(), instantType.Unit()) }

func dayOf(t time.Time) int64 { return types.FloorDiv(t.Unix(), int64(24*time.Hour/time.Second)) }
