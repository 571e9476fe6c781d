package filewrite

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/format/parquetwrite"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// plan is how the files of one level are written.
type plan struct {
	// stored is the file's fields. Its field i holds column sources[i] of the schema's StoredFields, and column c of
	// those is last stored at positions[c].
	stored             []types.Field
	sources, positions []int
	parquet            parquetwrite.Options
	prefix, suffix     string
	maxRows            int64
	// keys and values say which statistics the manifest has.
	keys, values []statsColumn
	dense        bool
}

// statsColumn is a column of StoredFields, and the length at which its bounds are cut.
type statsColumn struct {
	field  types.Field
	source int
	length int
}

// Lengths that stand for a statistics mode without bounds, and the one that Java gives keys.
const (
	noStats    = -1
	onlyCounts = 0
	keyLength  = 128
)

func (f *Factory) planFor(target Target) (*plan, error) {
	r := f.options.Reader()
	p := &plan{
		prefix: r.String("data-file.prefix", "data-"), suffix: ".parquet",
		maxRows: r.Positive("target-file-row-num", math.MaxInt64), dense: r.Bool("metadata.stats-dense-store", true),
	}
	compression := f.setting(target, "changelog-file.compression", "file.compression", "zstd")
	if target.Changelog {
		p.prefix = r.String("changelog-file.prefix", "changelog-")
	}
	if r.Bool("file.suffix.include.compression", false) {
		p.suffix = "." + compression + p.suffix
	}
	level := r.Int(r.Key("parquet.compression.codec.zstd.level", "file.compression.zstd-level"), 1)
	codec, err := parquetwrite.NewCodec(r.String("parquet.compression", compression), int(level))
	if err != nil {
		return nil, err
	}
	p.parquet = parquetwrite.Options{
		Codec: codec, RowGroupBytes: r.Size(r.Key("file.block-size", "parquet.block.size"), 128<<20),
		NoDictionary: !r.Bool("parquet.enable.dictionary", true), Copies: map[int]int{},
	}
	p.layOut(f.schema, r.Bool("data-file.thin-mode", false))
	mode := f.setting(target, "changelog-file.stats-mode", "metadata.stats-mode", "truncate(16)")
	for i, field := range f.schema.Fields {
		if first := r.Int("metadata.stats-keep-first-n-columns", -1); first >= 0 && int64(i) >= first {
			mode = "none"
		}
		length, err := parseStatsMode(r.String("fields."+field.Name+".stats-mode", mode))
		if err != nil {
			return nil, err
		}
		p.values = append(p.values, statsColumn{field, i, length})
	}
	return p, r.Err()
}

// layOut puts a primary-key table's key, sequence number and kind ahead of its columns. A thin file has no copy of
// the key.
func (p *plan) layOut(schema *spec.Schema, thin bool) {
	fields := schema.StoredFields()
	p.positions = make([]int, len(fields))
	store := func(field types.Field, source int) {
		p.positions[source] = len(p.stored)
		p.stored, p.sources = append(p.stored, field), append(p.sources, source)
	}
	for _, key := range schema.KeyFields() {
		source := types.IndexOfID(fields, key.ID)
		p.keys = append(p.keys, statsColumn{key, source, keyLength})
		if !thin {
			store(spec.StoredKeyField(key), source)
		}
	}
	copies := len(p.stored)
	for i := range fields {
		source := (i + len(schema.Fields)) % len(fields)
		store(fields[source], source)
	}
	for i, source := range p.sources[:copies] {
		p.parquet.Copies[i] = p.positions[source]
	}
}

var truncateMode = regexp.MustCompile(`^truncate\(([1-9]\d{0,8})\)$`)

func parseStatsMode(text string) (length int, err error) {
	mode := strings.ToLower(strings.TrimSpace(text))
	if length, ok := map[string]int{"none": noStats, "counts": onlyCounts, "full": math.MaxInt32}[mode]; ok {
		return length, nil
	}
	if match := truncateMode.FindStringSubmatch(mode); match != nil {
		return strconv.Atoi(match[1])
	}
	return 0, fault.InvalidArgument.Errorf("the stats-mode %q is unknown; use none, counts, truncate(n) or full", text)
}

// stats returns some columns' statistics in a closed file. If dense, it leaves out those that have none, and then
// names the rest.
func (p *plan) stats(file *parquetwrite.Writer, columns []statsColumn, dense bool) (manifest.Stats, []string, error) {
	var (
		stats       manifest.Stats
		fields      []types.Field
		lows, highs []types.Value
		err         error
	)
	for _, c := range columns {
		var low, high types.Value
		known := file.Stats(p.positions[c.source])
		switch hasNone := c.length == noStats || c.field.Type.IsNested(); {
		case hasNone && dense:
			continue
		case hasNone:
			known.Nulls = -1
		case c.length != onlyCounts:
			low, high = known.Truncated(c.field.Type, c.length)
		}
		fields, lows, highs = append(fields, c.field), append(lows, low), append(highs, high)
		stats.NullCounts = append(stats.NullCounts, known.Nulls)
	}
	stats.Min, err = binaryrow.Encode(fields, lows)
	if err == nil {
		stats.Max, err = binaryrow.Encode(fields, highs)
	}
	if len(fields) == len(columns) {
		return stats, nil, err
	}
	return stats, types.Names(fields), err
}
