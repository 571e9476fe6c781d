package system

import (
	"context"
	"encoding/hex"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/cast"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/rowid"
	"github.com/paimon-go/paimon_go/gocore/internal/systable"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/gocore/types"
)

var manifestFields = systable.Declare(
	"file_name STRING NOT NULL", "file_size BIGINT NOT NULL", "num_added_files BIGINT NOT NULL",
	"num_deleted_files BIGINT NOT NULL", "schema_id BIGINT NOT NULL", "min_partition_stats STRING",
	"max_partition_stats STRING", "min_row_id BIGINT", "max_row_id BIGINT",
)

func (s source) dataManifests(ctx context.Context) ([]manifest.Meta, error) {
	if s.snapshot == nil {
		return nil, nil
	}
	return s.DataManifests(ctx, s.snapshot)
}

// partitionText spells a partition as a row: {2024-01-01, eu}.
func (s source) partitionText(partition binaryrow.Row) (string, error) {
	fields := s.schema.PartitionFields()
	values, err := partition.Decode(fields)
	return cast.Text(values, types.RowOf(fields...)), s.damaged(err)
}

func (s source) damaged(err error) error { return fault.Damaged("a manifest of "+s.String(), err) }

func readManifests(ctx context.Context, from source, out *rows) error {
	metas, err := from.dataManifests(ctx)
	if err != nil || from.snapshot == nil {
		return err
	}
	changelog, err := from.ChangelogManifests(ctx, from.snapshot)
	// A tag, or the first snapshot of a branch, may outlive its changelog.
	if err != nil && fault.KindOf(err) != fault.NotFound {
		return err
	}
	for _, m := range slices.Concat(metas, changelog) {
		least, err := from.partitionText(m.PartitionStats.Min)
		if err != nil {
			return err
		}
		greatest, err := from.partitionText(m.PartitionStats.Max)
		if err != nil {
			return err
		}
		err = out.add(m.Name, m.Size, m.Added, m.Deleted, m.SchemaID, least, greatest,
			systable.OrNull(m.MinRowID), systable.OrNull(m.MaxRowID))
		if err != nil {
			return err
		}
	}
	return nil
}

var fileFields = systable.Declare(
	"partition STRING", "bucket INT NOT NULL", "file_path STRING NOT NULL", "file_format STRING NOT NULL",
	"schema_id BIGINT NOT NULL", "level INT NOT NULL", "record_count BIGINT NOT NULL",
	"file_size_in_bytes BIGINT NOT NULL", "min_key STRING", "max_key STRING", "null_value_counts STRING NOT NULL",
	"min_value_stats STRING NOT NULL", "max_value_stats STRING NOT NULL", "min_sequence_number BIGINT",
	"max_sequence_number BIGINT", "creation_time TIMESTAMP(3)", "deleteRowCount BIGINT", "file_source STRING",
	"first_row_id BIGINT", "write_cols STRING ARRAY",
)

var sourceNames = map[manifest.Source]types.Value{manifest.SourceAppend: "APPEND", manifest.SourceCompact: "COMPACT"}

// isAssigned reports whether a file has a bucket. As in Java, only the buckets table shows those that wait for one.
func isAssigned(entry *manifest.Entry) bool { return entry.Bucket.Number != manifest.PostponeBucket }

// fileLister makes the rows of the files table.
type fileLister struct {
	source
	layout  *meta.Layout
	schemas func(ctx context.Context, id int64) (*spec.Schema, error)
	// byName is the table's columns in the order in which statistics show them.
	byName []types.Field
	// listed has the sorted names in each directory that was looked into.
	listed map[string][]string
}

func readFiles(ctx context.Context, from source, out *rows) error {
	return eachFile(ctx, from, out.add)
}

// eachFile visits the rows of the files table.
func eachFile(ctx context.Context, from source, visit func(...types.Value) error) error {
	metas, err := from.dataManifests(ctx)
	if err != nil {
		return err
	}
	entries, err := from.LiveFiles(ctx, metas, isAssigned)
	if err != nil {
		return err
	}
	l := fileLister{
		source: from, schemas: from.SchemaCache(from.schema), byName: slices.Clone(from.schema.Fields),
		listed: map[string][]string{},
	}
	slices.SortFunc(l.byName, func(a, b types.Field) int { return strings.Compare(a.Name, b.Name) })
	l.layout, err = from.Layout(from.schema)
	if err != nil {
		return err
	}
	for i := range entries {
		if err := l.add(ctx, &entries[i], visit); err != nil {
			return err
		}
	}
	return nil
}

// keyRangeColumns are the positions among fileFields of the columns of file_key_ranges.
var keyRangeColumns = []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 18}

var keyRangeFields = chosen(fileFields, keyRangeColumns)

func chosen[T any](all []T, positions []int) []T {
	some := make([]T, len(positions))
	for i, at := range positions {
		some[i] = all[at]
	}
	return some
}

func readKeyRanges(ctx context.Context, from source, out *rows) error {
	return eachFile(ctx, from, func(row ...types.Value) error { return out.add(chosen(row, keyRangeColumns)...) })
}

func (l *fileLister) add(ctx context.Context, entry *manifest.Entry, visit func(...types.Value) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	file := &entry.File
	partition, err := l.partitionText(entry.Bucket.Partition)
	if err != nil {
		return err
	}
	location, err := l.locate(ctx, entry)
	if err != nil {
		return err
	}
	written, err := l.schemas(ctx, file.SchemaID)
	if err != nil {
		return err
	}
	bounds, err := l.boundsText(file, written)
	if err != nil {
		return l.damaged(err)
	}
	var created, columns types.Value
	if file.CreatedMillis != nil {
		created = moment(*file.CreatedMillis)
	}
	if file.WriteColumns != nil {
		names := make([]types.Value, len(file.WriteColumns))
		for i, name := range file.WriteColumns {
			names[i] = name
		}
		columns = names
	}
	return visit(slices.Concat([]types.Value{
		partition, int64(entry.Bucket.Number), location, strings.TrimPrefix(path.Ext(file.Name), "."),
		file.SchemaID, int64(file.Level), file.Rows, file.Size,
	}, bounds, []types.Value{
		file.MinSequence, file.MaxSequence, created, systable.OrNull(file.Retractions), sourceNames[file.Source],
		systable.OrNull(file.FirstRowID), columns,
	})...)
}

// locate returns the path at which a file lies, which is not Java's if another writer named its partition.
func (l *fileLister) locate(ctx context.Context, entry *manifest.Entry) (string, error) {
	if entry.File.ExternalPath != "" {
		return entry.File.ExternalPath, nil
	}
	paths, err := l.layout.DataPaths(entry.Bucket, &entry.File)
	if err != nil {
		return "", err
	}
	for _, candidate := range paths[1:] {
		dir, name := storage.Split(candidate)
		names, known := l.listed[dir]
		if !known {
			names, err = l.FS.ListNames(ctx, dir)
			if err != nil {
				return "", err
			}
			slices.Sort(names)
			l.listed[dir] = names
		}
		if _, found := slices.BinarySearch(names, name); found {
			return candidate, nil
		}
	}
	return paths[0], nil
}

// boundsText returns the columns from min_key to max_value_stats.
func (l *fileLister) boundsText(file *manifest.DataFile, written *spec.Schema) ([]types.Value, error) {
	order := orderOf(file, written)
	minKey, err := keyText(file.MinKey, order)
	if err != nil {
		return nil, err
	}
	maxKey, err := keyText(file.MaxKey, order)
	if err != nil {
		return nil, err
	}
	held, err := columnsIn(file, written)
	if err != nil {
		return nil, err
	}
	var parts [3][]string
	for _, field := range l.byName {
		texts, err := statisticsText(file, written, held, field)
		if err != nil {
			return nil, err
		}
		for i, text := range texts {
			parts[i] = append(parts[i], field.Name+"="+text)
		}
	}
	columns := []types.Value{minKey, maxKey}
	for _, part := range parts {
		columns = append(columns, "{"+strings.Join(part, ", ")+"}")
	}
	return columns, nil
}

// orderOf returns the columns that a file is sorted by, whose values are its first and last key.
func orderOf(file *manifest.DataFile, written *spec.Schema) (fields []types.Field) {
	if file.Level == 0 || !option.ClusteringOverride.In(written.Options) {
		return written.KeyFields()
	}
	for _, name := range option.ClusteringColumns.In(written.Options) {
		if at := types.IndexOfName(written.Fields, name); at >= 0 {
			fields = append(fields, written.Fields[at])
		}
	}
	return fields
}

func columnsIn(file *manifest.DataFile, written *spec.Schema) ([]types.Field, error) {
	if !rowid.IsTracked(written) {
		return written.Fields, nil
	}
	return rowid.Held(written, file.WriteColumns)
}

func keyText(key binaryrow.Row, fields []types.Field) (text types.Value, err error) {
	if key.Len() > 0 {
		var values []types.Value
		values, err = key.Decode(fields)
		texts := make([]string, len(values))
		for i, value := range values {
			texts[i] = valueText(value, fields[i].Type)
		}
		text = listText(texts)
	}
	return text, err
}

// valueText shows bytes in hex, where Java shows their address.
func valueText(value types.Value, t *types.Type) string {
	if data, ok := value.(string); ok && !t.IsText() {
		return hex.EncodeToString([]byte(data))
	}
	return cast.InternalText(value, t)
}

// statisticsText spells a column's null count, minimum and maximum in a file, as the column's present type.
func statisticsText(
	file *manifest.DataFile, written *spec.Schema, held []types.Field, field types.Field,
) ([3]string, error) {
	texts := [...]string{"null", "null", "null"}
	at := types.IndexOfID(held, field.ID)
	// As in Java, a file with only some fields of a struct counts as lacking it.
	if at < 0 || !held[at].Type.SameValues(written.Fields[types.IndexOfID(written.Fields, field.ID)].Type) {
		texts[0] = strconv.FormatInt(file.Rows, 10)
		return texts, nil
	}
	stored, stats := held[at], file.ValueStats
	if file.ValueStatsColumns != nil {
		at = slices.Index(file.ValueStatsColumns, stored.Name)
	}
	if at < 0 || at >= stats.Min.Len() {
		return texts, nil
	}
	if at < len(stats.NullCounts) && stats.NullCounts[at] >= 0 {
		texts[0] = strconv.FormatInt(stats.NullCounts[at], 10)
	}
	if stored.Type.FirstOpaque() != nil {
		return texts, nil
	}
	for i, row := range []binaryrow.Row{stats.Min, stats.Max} {
		bound, err := row.Field(at, stored.Type)
		if err != nil {
			return texts, err
		}
		// A bound that was cut short may not be a value of the new type. Then it is unknown.
		bound, err = cast.Value(bound, stored.Type, field.Type)
		if err == nil {
			texts[1+i] = valueText(bound, field.Type)
		}
	}
	return texts, nil
}
