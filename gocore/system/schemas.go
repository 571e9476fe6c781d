package system

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/internal/systable"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/types"
)

var schemaFields = systable.Declare(
	"schema_id BIGINT NOT NULL", "fields STRING NOT NULL", "partition_keys STRING NOT NULL",
	"primary_keys STRING NOT NULL", "options STRING NOT NULL", "comment STRING", "update_time TIMESTAMP(3) NOT NULL",
)

func readSchemas(ctx context.Context, from source, out *rows) error {
	ids, err := from.IDs(ctx, meta.Schemas)
	if err != nil {
		return err
	}
	ids = slices.DeleteFunc(ids, func(id int64) bool { return id > from.schema.ID })
	return addEach(ctx, from, out, ids, func(ctx context.Context, id int64) ([]types.Value, error) {
		s, err := from.Schema(ctx, id)
		if err != nil {
			return nil, err
		}
		row := []types.Value{s.ID}
		for _, part := range []any{
			s.Fields, append([]string{}, s.PartitionKeys...), append([]string{}, s.PrimaryKeys...), s.Options.Masked(),
		} {
			var text strings.Builder
			encoder := json.NewEncoder(&text)
			encoder.SetEscapeHTML(false)
			if err := encoder.Encode(part); err != nil {
				return nil, err
			}
			row = append(row, strings.TrimSpace(text.String()))
		}
		return append(row, systable.OrNull(s.Comment), moment(s.TimeMillis)), nil
	})
}

var optionFields = systable.Declare("key STRING NOT NULL", "value STRING NOT NULL")

func readOptions(_ context.Context, from source, out *rows) error {
	options := from.schema.Options.Masked()
	for _, key := range slices.Sorted(maps.Keys(options)) {
		if err := out.add(key, options[key]); err != nil {
			return err
		}
	}
	return nil
}

var aggregationFields = systable.Declare(
	"field_name STRING NOT NULL", "field_type STRING NOT NULL", "function STRING", "function_options STRING",
	"comment STRING",
)

// readAggregationFields shows every fields.<column>.* option: the values as function, and the keys as
// function_options.
func readAggregationFields(ctx context.Context, from source, out *rows) error {
	file, err := from.FS.ReadFile(ctx, from.Path(meta.Schemas, from.schema.ID))
	if err != nil {
		return err
	}
	options := from.schema.Options.Masked()
	keys, values := map[string][]string{}, map[string][]string{}
	for _, key := range inJavaOrder(slices.Collect(maps.Keys(options)), file) {
		if parts := strings.Split(key, "."); len(parts) > 2 && parts[0] == "fields" {
			keys[parts[1]], values[parts[1]] = append(keys[parts[1]], key), append(values[parts[1]], options[key])
		}
	}
	for _, f := range from.schema.Fields {
		err := out.add(f.Name, f.Type.String(), listText(values[f.Name]), listText(keys[f.Name]),
			systable.OrNull(f.Description))
		if err != nil {
			return err
		}
	}
	return nil
}

func listText(items []string) string { return "[" + strings.Join(items, ", ") + "]" }

// inJavaOrder sorts a schema's option keys as a Java hash map lists them: by slot, and within a slot as the
// schema file has them.
func inJavaOrder(keys []string, file []byte) []string {
	slots := binaryrow.SlotsFor(len(keys))
	slot := func(key string) int {
		var hash int32
		for _, unit := range utf16.Encode([]rune(key)) {
			hash = 31*hash + int32(unit)
		}
		return binaryrow.Slot(hash, slots)
	}
	position := func(key string) int { return bytes.Index(file, []byte(strconv.Quote(key))) }
	slices.SortFunc(keys, func(a, b string) int {
		if order := cmp.Compare(slot(a), slot(b)); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(position(a), position(b)), cmp.Compare(a, b))
	})
	return keys
}
