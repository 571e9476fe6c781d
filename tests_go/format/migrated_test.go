package format_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/cast"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/datafile"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/gocore/types"
	"github.com/paimon-go/paimon_go/tests_go/cases"
)

// readAs reads a column of testdata/migrated as a type, and spells its values as Java does. It also checks that the
// file's statistics bound them.
func readAs(t *testing.T, file, name, sql string) (string, error) {
	path, rows := cases.Testdata("migrated", file), column.Span(0, 3)
	field := types.Field{Name: name, Type: must(types.Parse(sql))}
	opened := must(datafile.Open(t.Context(), storage.Local{}, datafile.Source{
		Paths: []string{path}, Size: must(os.Stat(path)).Size(), Rows: 3, Schema: &spec.Schema{Fields: []types.Field{field}},
	}))
	defer opened.Close()
	reader, err := opened.Reader([]types.Field{field})
	if err != nil {
		return "", err
	}
	defer reader.Close()
	values := column.New(nil, field.Type)
	if err := reader.Append(values, 0, rows); err != nil {
		return "", err
	}
	var texts []string
	for i := range values.Len {
		value := values.Value(i)
		texts = append(texts, cast.InternalText(value, field.Type))
		for _, zone := range must(opened.Zones(field, rows)) {
			isBelow, isAbove := types.Compare(value, zone.Min) < 0, zone.Max != nil && types.Compare(value, zone.Max) > 0
			assert.False(t, value != nil && (isBelow || isAbove), "%s %s as %s: %v, %v", file, name, sql, value, zone)
		}
	}
	return strings.Join(texts, "|"), nil
}

// differences has our answer, or "refused", where Java's changes the value or reads one kind of thing as another.
func differences(file, name, sql, java string) (ours string, differs bool) {
	isOneOf := func(text, list string) bool { return slices.Contains(strings.Fields(list), text) }
	isTemporal := func(text string) bool { return isOneOf(text, "date timestamp DATE TIMESTAMP(6)") }
	isText := isOneOf(name, "digits fractions days moments")
	switch kind := filepath.Ext(file) + " " + name + " " + sql; {
	case strings.Count(java, "null") > 1, sql == "BOOLEAN" && (isText || isOneOf(name, "float double decimal timestamp")):
		return "refused", true
	case file == "columns.orc" && !isText && sql != "STRING" && isTemporal(name) != isTemporal(sql):
		return "refused", true
	case isOneOf(strings.ReplaceAll(kind, " ", ":"), `.parquet:smallint:TINYINT .parquet:int:TINYINT .parquet:int:SMALLINT
		.parquet:date:TINYINT .parquet:uint8:TINYINT .parquet:uint16:TINYINT .parquet:uint16:SMALLINT .parquet:uint32:TINYINT
		.parquet:uint32:SMALLINT .parquet:uint32:INT .parquet:uint32:DATE .parquet:boolean:DATE .avro:int:TINYINT
		.avro:int:SMALLINT`):
		return "refused", true
	case kind == ".parquet decimal STRING":
		return "1.5|-100|null", true
	case kind == ".avro decimal DECIMAL(12,1)":
		return "1.5|-100.0|null", true
	case kind == ".avro decimal DECIMAL(30,4)":
		return "1.5000|-100.0000|null", true
	}
	return "", false
}

func TestMigratedColumnsReadAsInJava(t *testing.T) {
	answers, agreed := string(must(os.ReadFile(cases.Testdata("migrated", "answers.tsv")))), 0
	for line := range strings.Lines(answers) {
		parts := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		file, name, sql, want := parts[0], parts[1], parts[2], parts[3]
		if file == "columns.parquet" && (name == "uint64" || strings.HasPrefix(sql, "DECIMAL")) {
			// Java takes the bits for a signed number, or for a decimal's digits. The next test has these.
			continue
		}
		if ours, differs := differences(file, name, sql, want); differs {
			want = ours
		} else {
			agreed++
		}
		got, err := readAs(t, file, name, sql)
		if errors.Is(err, fault.Unsupported) && !errors.Is(err, fault.Corrupt) {
			got, err = "refused", nil
		}
		assert.NoError(t, err, line)
		assert.Equal(t, want, got, line)
	}
	require.Greater(t, agreed, 150)
	require.Zero(t, column.BytesInUse())
}

func TestParquetIntegersKeepTheirValues(t *testing.T) {
	for _, c := range [][3]string{
		{"uint32", "BIGINT", "1|4294967295|null"},
		{"uint32", "DOUBLE", "1.0|4.294967295E9|null"},
		{"uint32", "DECIMAL(12,1)", "1.0|4294967295.0|null"},
		{"uint64", "DECIMAL(20,0)", "1|18446744073709551615|null"},
		{"uint64", "DECIMAL(30,4)", "1.0000|18446744073709551615.0000|null"},
		{"uint64", "STRING", "1|18446744073709551615|null"},
		{"smallint", "DECIMAL(12,1)", "1.0|-300.0|null"},
		{"decimal", "DECIMAL(30,4)", "1.5000|-100.0000|null"},
	} {
		assert.Equal(t, c[2], must(readAs(t, "columns.parquet", c[0], c[1])), c)
	}
	for _, sql := range []string{"INT", "BIGINT", "DECIMAL(19,0)"} {
		_, err := readAs(t, "columns.parquet", "uint64", sql)
		require.ErrorIs(t, err, fault.Unsupported)
		require.Regexp(t, `"uint64".*18446744073709551615`, fmt.Sprint(err))
	}
}

// panickingFile stands in for a bug in a decoder.
type panickingFile struct{ storage.File }

func (f panickingFile) ReadAt(buffer []byte, _ int64) (int, error) {
	return int(buffer[len(buffer)]), nil
}

type panickingFS struct{ storage.Local }

func (fs panickingFS) Open(ctx context.Context, path string, size int64) (storage.File, error) {
	file, err := fs.Local.Open(ctx, path, size)
	return panickingFile{file}, err
}

func TestAPanicIsOurBugAndNotDamage(t *testing.T) {
	for _, file := range []string{"columns.orc", "columns.parquet", "columns.avro"} {
		path := cases.Testdata("migrated", file)
		source := datafile.Source{Paths: []string{path}, Size: must(os.Stat(path)).Size(), Rows: 3, Schema: &spec.Schema{}}
		_, err := datafile.Open(t.Context(), panickingFS{}, source)
		require.ErrorIs(t, err, fault.Internal)
		require.NotErrorIs(t, err, fault.Corrupt)
		require.ErrorContains(t, err, file)
	}
}

func TestDamageToAMigratedFileIsNeverOurBug(t *testing.T) {
	var fields []types.Field
	for name, sql := range map[string]string{
		"INT": "DOUBLE", "bigint": "DECIMAL(30,4)", "decimal": "STRING", "digits": "INT", "date": "TIMESTAMP(3)",
	} {
		fields = append(fields, types.Field{ID: len(fields), Name: name, Type: must(types.Parse(sql))})
	}
	schema := &spec.Schema{Fields: fields, Options: spec.Options{"case-sensitive": "false"}}
	read := func(name string, data []byte) error {
		source := datafile.Source{Paths: []string{name}, Size: int64(len(data)), Rows: 3, Schema: schema}
		opened, err := datafile.Open(t.Context(), oneFileFS{data: data}, source)
		if err != nil {
			return err
		}
		reader, err := opened.Reader(fields)
		if err != nil {
			return err
		}
		defer reader.Close()
		for i, field := range fields {
			_, zonesErr := opened.Zones(field, column.Span(0, 3))
			err = errors.Join(err, zonesErr, reader.Append(column.New(nil, field.Type), i, column.Span(0, 3)))
		}
		return err
	}
	for _, name := range []string{"columns.orc", "columns.parquet", "columns.avro"} {
		data, corrupt := must(os.ReadFile(cases.Testdata("migrated", name))), 0
		require.NoError(t, read(name, data))
		for damaged := range cases.Damaged(data, 1000) {
			err := read(name, damaged)
			require.NotErrorIs(t, err, fault.Internal)
			if errors.Is(err, fault.Corrupt) {
				corrupt++
			}
		}
		require.Greater(t, corrupt, 300, name)
	}
}

type oneFileFS struct {
	storage.Local
	data []byte
}

func (fs oneFileFS) Open(context.Context, string, int64) (storage.File, error) {
	return storage.InMemory(fs.data), nil
}
