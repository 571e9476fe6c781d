package write_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/cast"
	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/types"
	"github.com/paimon-go/paimon_go/gocore/write"
	"github.com/paimon-go/paimon_go/tests_go/cases"
)

// step is one operation by which Java made a case's table.
type step struct {
	Op, Table, Name, To, Key, Value string
	Type                            *types.Type
	Options                         spec.Options
	Overwrite                       map[string]string
	Rows                            [][]any
}

func caseNames(t *testing.T) (names []string) {
	t.Helper()
	archives, err := filepath.Glob(cases.Testdata("conformance", "*.tar.xz"))
	require.NoError(t, err)
	require.NotEmpty(t, archives)
	for _, archive := range archives {
		names = append(names, strings.TrimSuffix(filepath.Base(archive), ".tar.xz"))
	}
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(unusable, name) })
}

func openCase(t *testing.T, name string) (java *table.Table, steps []step, writtenBy string) {
	t.Helper()
	root := cases.Unpack(t, name)
	data, err := os.ReadFile(filepath.Join(root, "..", "..", "case.json"))
	require.NoError(t, err)
	var described struct {
		Steps     []step
		WrittenBy string `json:"written_by"`
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(&described))
	java, err = table.Open(ctx, root, nil)
	require.NoError(t, err)
	return java, described.Steps, described.WrittenBy
}

// valueOf reads the cases' spelling of a value.
func valueOf(t *testing.T, spelling any, of *types.Type) types.Value {
	t.Helper()
	text := fmt.Sprint(spelling)
	var value types.Value
	var err error
	switch items, _ := spelling.([]any); {
	case spelling == nil:
	case of.IsNested():
		values := row{}
		for i, item := range items {
			if entry, _ := item.([]any); of.Kind == types.Map {
				values = append(values, valueOf(t, entry[0], of.Fields[0].Type), valueOf(t, entry[1], of.Fields[1].Type))
			} else {
				values = append(values, valueOf(t, item, of.Fields[i%len(of.Fields)].Type))
			}
		}
		value = values
	case of.IsText():
		value = text
	case of.IsBytes():
		var data []byte
		data, err = hex.DecodeString(text)
		value = string(data)
	case of.IsFloating():
		value, err = strconv.ParseFloat(text, 64)
	case of.IsTimestamp():
		var at time.Time
		at, err = time.Parse("2006-01-02T15:04:05", text)
		value = types.Moment{Millis: at.UnixMilli(), Nanos: int32(at.Nanosecond() % 1e6)}
	default:
		value, err = cast.Value(text, types.String(), of)
	}
	require.NoError(t, err)
	return value
}

func (s step) write(t *testing.T, to *table.Table) (*write.Result, error) {
	t.Helper()
	schema, err := to.Schema(ctx)
	require.NoError(t, err)
	request, fields := write.Request{Operation: write.Changes}, append([]types.Field{spec.RowKindField}, schema.Fields...)
	if s.Overwrite != nil {
		request.Operation, fields = write.Overwrite, fields[1:]
	}
	for name, value := range s.Overwrite {
		if !schema.Options.With(s.Options).Reader().Bool("dynamic-partition-overwrite", true) {
			request.Replace = predicate.And(request.Replace, predicate.SQL(fmt.Sprintf("%s = '%s'", name, value)))
		}
	}
	var rows []row
	for _, spelling := range s.Rows {
		values, _ := valueOf(t, spelling[len(spelling)-len(fields):], types.RowOf(fields...)).(row)
		rows = append(rows, values)
	}
	to, err = table.Open(ctx, to.Location(), to.Store().Dynamic.With(s.Options))
	require.NoError(t, err)
	return send(ctx, to, request, fields, rows...)
}

// describe spells all that a snapshot's new files have in common whoever wrote them.
func describe(t *testing.T, store *meta.Store, snapshot *spec.Snapshot, withStats bool) (lines []string) {
	t.Helper()
	schema, err := store.Schema(ctx, snapshot.SchemaID)
	require.NoError(t, err)
	delta, err := store.DeltaManifests(ctx, snapshot)
	require.NoError(t, err)
	changelog, err := store.ChangelogManifests(ctx, snapshot)
	require.NoError(t, err)
	for _, metas := range [][]manifest.Meta{delta, changelog} {
		for _, m := range metas {
			entries, err := store.Entries(ctx, m)
			require.NoError(t, err)
			for _, e := range slices.DeleteFunc(entries, func(e manifest.Entry) bool { return e.Kind == manifest.Delete }) {
				line := fmt.Sprintf("%s %x bucket %d of %d: %d rows, keys %x to %x", directoryOf(t, store, e.File.Name),
					e.Bucket.Partition, e.Bucket.Number, e.TotalBuckets, e.File.Rows, e.File.MinKey, e.File.MaxKey)
				if withStats {
					line += describeStats(t, schema, &e.File)
				}
				lines = append(lines, line)
			}
		}
	}
	return slices.Sorted(slices.Values(lines))
}

func describeStats(t *testing.T, schema *spec.Schema, f *manifest.DataFile) string {
	t.Helper()
	fields := schema.Fields
	if f.ValueStatsColumns != nil {
		fields, _ = schema.FieldsNamed(f.ValueStatsColumns)
	}
	text := fmt.Sprintf(", level %d, %d retractions, columns %q", f.Level, *f.Retractions, f.ValueStatsColumns)
	// Without buckets the numbers mean nothing, and Java's depend on when it spilled.
	if schema.HasPrimaryKey() || schema.Options["bucket"] != "" {
		text += fmt.Sprintf(", sequence %d to %d", f.MinSequence, f.MaxSequence)
	}
	for i, stats := range []manifest.Stats{f.ValueStats, f.KeyStats} {
		low, err := stats.Min.Decode([][]types.Field{fields, schema.KeyFields()}[i])
		require.NoError(t, err)
		high, err := stats.Max.Decode([][]types.Field{fields, schema.KeyFields()}[i])
		require.NoError(t, err)
		text += fmt.Sprintf(", bounds %v to %v, nulls %v", low, high, stats.NullCounts)
	}
	return text
}

// directoryOf finds where a file really lies, without asking the code under test.
func directoryOf(t *testing.T, store *meta.Store, name string) (dir string) {
	t.Helper()
	require.NoError(t, filepath.WalkDir(store.Root, func(path string, _ os.DirEntry, err error) error {
		if filepath.Base(path) == name {
			dir = strings.TrimPrefix(filepath.Dir(path), store.Root)
		}
		return err
	}))
	return dir
}

// javaWrites returns the snapshots of Java's write steps, or nil if some have expired.
func javaWrites(t *testing.T, java *table.Table) (snapshots []*spec.Snapshot) {
	t.Helper()
	ids, err := java.Store().IDs(ctx, meta.Snapshots)
	require.NoError(t, err)
	for i, id := range ids {
		snapshot, err := java.Store().Snapshot(ctx, id)
		require.NoError(t, err)
		if id != int64(i+1) {
			return nil
		}
		if snapshot.CommitKind == spec.Append || snapshot.CommitKind == spec.Overwrite {
			snapshots = append(snapshots, snapshot)
		}
	}
	return snapshots
}

// refusal returns the setting for which this client does not write a table, or "".
func refusal(t *testing.T, of *table.Table) string {
	t.Helper()
	schema, err := of.Schema(ctx)
	require.NoError(t, err)
	for _, setting := range []string{
		"manifest.format=orc", "bucket=-2",
		"sequence.snapshot-ordering=true",
	} {
		if key, value, _ := strings.Cut(setting, "="); schema.Options[key] == value {
			return setting
		}
	}
	return ""
}

// unusable has the cases that cannot be read, or whose options name directories outside the test's own.
var unusable = []string{"aggregation_overflow", "query_auth", "expire_external_paths"}

// unmatched has the cases whose snapshots are not one for each step, or whose driver kept dynamic buckets across
// an overwrite, as Flink and Spark do not.
var unmatched = []string{"expire_after_a_killed_expiry", "expire_statistics_and_rollback", "expire_branch"}

// renumbered has the cases with lookups whose later files are not Java's. Sequence numbers go on from those that the
// compactions have left, and we keep a delete apart from the rows that follow it.
var renumbered = []string{"aggregation_lookup", "first_row", "history_01", "history_04"}

// leavesRowsHidden reports whether Java wrote a case's last rows without the compaction that shows them.
func leavesRowsHidden(name string) bool {
	return strings.HasPrefix(name, "deletion_vectors_level_0") || name == "first_row"
}

func TestReplayingJavasStepsGivesJavasFiles(t *testing.T) {
	for _, name := range caseNames(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			java, steps, writtenBy := openCase(t, name)
			first, err := java.Store().Schema(ctx, 0)
			require.NoError(t, err)
			ours := create(t, ddl.Definition{
				Fields: first.Fields, PrimaryKeys: first.PrimaryKeys, PartitionKeys: first.PartitionKeys, Options: first.Options,
			})
			created, err := ours.Schema(ctx)
			require.NoError(t, err)
			require.Equal(t, first.Fields, created.Fields)
			require.Equal(t, first.HighestFieldID, created.HighestFieldID)
			if len(steps) > 1 && replay(t, name, ours, java, steps[1:], strings.Contains(writtenBy, "2.0.0")) {
				require.Equal(t, spelled(inKeyOrder(t, java)), spelled(inKeyOrder(t, ours)))
				requireSound(t, ours, true)
				showsNumbers := first.Options["table-read.sequence-number.enabled"] != ""
				if first.Options["changelog-producer"] == "lookup" && !showsNumbers {
					require.ElementsMatch(t, spelled(wholeChangelog(t, java, 0)), spelled(wholeChangelog(t, ours, 0)))
				}
			}
		})
	}
}

// inKeyOrder returns a table's rows with the entries of each map sorted. Their order depends on the file format, and
// we write Parquet where Java wrote Avro.
func inKeyOrder(t *testing.T, of *table.Table) []row {
	t.Helper()
	schema, err := of.Schema(ctx)
	require.NoError(t, err)
	rows := rowsOf(t, of)
	for _, values := range rows {
		sortMaps(values, types.RowOf(schema.Fields...))
	}
	return rows
}

func sortMaps(items []types.Value, of *types.Type) {
	for i, item := range items {
		if nested, ok := item.([]types.Value); ok {
			sortMaps(nested, of.Fields[i%len(of.Fields)].Type)
		}
	}
	if of.Kind == types.Map {
		copy(items, slices.Concat(slices.SortedFunc(slices.Chunk(items, 2), types.CompareRows)...))
	}
}

// replay follows steps for as long as this client has their operation, and reports whether the rows should now agree.
func replay(t *testing.T, name string, ours, java *table.Table, steps []step, withStats bool) bool {
	t.Helper()
	var expected []*spec.Snapshot
	if !slices.Contains(unmatched, name) && !slices.Contains(renumbered, name) {
		expected = javaWrites(t, java)
	}
	for _, s := range steps {
		var err error
		switch s.Op {
		case "tag", "delete_tag", "branch", "consumer", "expire", "analyze", "compact_manifests":
		case "compact":
			_, err = ours.Compact(ctx)
		case "add_column":
			err = ours.Alter(ctx, ddl.AddColumn(types.Field{Name: s.Name, Type: s.Type}))
		case "rename_column":
			err = ours.Alter(ctx, ddl.RenameColumn(s.Name, s.To))
		case "drop_column":
			err = ours.Alter(ctx, ddl.DropColumn(s.Name))
		case "set_option":
			err = ours.Alter(ctx, ddl.AlterOptions(spec.Options{s.Key: s.Value}, nil))
		case "write":
			if strings.Contains(s.Table, "$") {
				continue
			}
			// Our overwrite takes no kinds.
			onlyInserts := !slices.ContainsFunc(s.Rows, func(r []any) bool { return r[0] != "+I" })
			if s.Overwrite != nil && refusal(t, ours) == "" && !onlyInserts {
				return false
			}
			var result *write.Result
			if result, err = s.write(t, ours); refusal(t, ours) != "" {
				require.ErrorIs(t, err, fault.Unsupported)
				require.ErrorContains(t, err, refusal(t, ours))
				return false
			}
			require.NoError(t, err)
			if result.Snapshot != nil && len(expected) > 0 {
				files := liveFiles(t, java)
				isParquet := !slices.ContainsFunc(files, func(e manifest.Entry) bool {
					return !strings.HasSuffix(e.File.Name, "parquet")
				})
				require.Equal(t, describe(t, java.Store(), expected[0], withStats && isParquet),
					describe(t, ours.Store(), result.Snapshot, withStats && isParquet), "snapshot %d", expected[0].ID)
				expected = expected[1:]
			}
		default:
			return false
		}
		require.NoError(t, err)
	}
	// In this case deletes carry values, which count in a later sum until some compaction happens to drop them.
	return !leavesRowsHidden(name) && name != "aggregation_lookup"
}

// Writing a table's own rows again puts each key where it already is, or it would then be there twice.
func TestCarryingOnOtherClientsTablesRepeatsNoKey(t *testing.T) {
	for _, name := range caseNames(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			java, _, _ := openCase(t, name)
			schema, err := java.Schema(ctx)
			require.NoError(t, err)
			if setting := refusal(t, java); setting != "" {
				_, err = java.Compact(ctx)
				require.ErrorContains(t, err, setting)
				return
			}
			before := rowsOf(t, java)
			_, err = java.Compact(ctx)
			if name == "deletion_vectors_level_0_hidden" || name == "first_row" {
				before = rowsOf(t, java)
			}
			require.NoError(t, err)
			require.Equal(t, spelled(before), spelled(rowsOf(t, java)), "a compaction changed rows")

			again := before
			if name == "aggregation" {
				// Sums would overflow.
				again = nil
				for _, values := range before {
					again = append(again, append(row{values[0]}, make(row, len(values)-1)...))
				}
			}
			_, err = send(ctx, java, write.Request{Operation: write.Append}, schema.Fields, again...)
			require.NoError(t, err)
			switch after := rowsOf(t, java); {
			case !schema.HasPrimaryKey():
				require.ElementsMatch(t, spelled(slices.Concat(before, before)), spelled(after))
			case schema.Options["merge-engine"] == "aggregation" || schema.Options["merge-engine"] == "partial-update":
				require.Len(t, after, len(before))
			default:
				require.Equal(t, spelled(before), spelled(after))
			}
		})
	}
}
