package avro

import (
	"fmt"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	hamba "github.com/hamba/avro/v2"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/types"
)

const (
	// maxSchemaNodes bounds a schema once its named types are written out, which can be exponential in its text.
	maxSchemaNodes = 1 << 20
	// maxSchemaDepth allows for a union and an entry record around each level of a Paimon type.
	maxSchemaDepth = 3 * (types.MaxDepth + 1)
	// maxCachedText bounds the cache of schemas by the length of their texts.
	maxCachedText = 4 << 20
)

// node is an Avro type.
type node struct {
	kind hamba.Type
	// parts are a record's fields, a union's branches, an array's item, or a map's key and value.
	parts   []*node
	logical hamba.LogicalType
	// size is the length of a value, for the kinds where that is fixed.
	size int
	// names are those of a record's fields.
	names []string
	// precision and scale are those of a decimal.
	precision, scale int
	// skip passes over one value.
	skip func(*cursor)
}

var fixedSizes = map[hamba.Type]int{hamba.Boolean: 1, hamba.Float: 4, hamba.Double: 8}

var timestampUnits = map[hamba.LogicalType]arrow.TimeUnit{
	hamba.TimestampMillis: arrow.Millisecond, hamba.LocalTimestampMillis: arrow.Millisecond,
	hamba.TimestampMicros: arrow.Microsecond, hamba.LocalTimestampMicros: arrow.Microsecond,
}

// isEmpty reports whether a value takes no bytes, so that a count of them cannot be checked against the input.
func (n *node) isEmpty() bool {
	if n.kind != hamba.Record {
		return n.kind == hamba.Null || (n.kind == hamba.Fixed && n.size == 0)
	}
	for _, part := range n.parts {
		if !part.isEmpty() {
			return false
		}
	}
	return true
}

// schema is a parsed schema. Thousands of manifests share one.
type schema struct {
	root *node
	// decoders maps a *types.Type that outlives the call to its decoder.
	decoders sync.Map
}

var (
	schemasMu  sync.RWMutex
	schemas    = map[string]*schema{}
	cachedText int
)

// parseSchema accepts any letter in a name, as Java does: package avrowrite has switched the library's check off.
func parseSchema(text []byte) (*schema, error) {
	schemasMu.RLock()
	known := schemas[string(text)]
	schemasMu.RUnlock()
	if known != nil {
		return known, nil
	}
	parsed, err := hamba.ParseBytesWithCache(text, "", &hamba.SchemaCache{})
	if err != nil {
		return nil, fmt.Errorf("its Avro schema cannot be read: %.200s", err.Error())
	}
	budget := maxSchemaNodes
	root, err := convert(parsed, 0, &budget)
	if err != nil {
		return nil, err
	}
	if root.isEmpty() {
		return nil, fault.Unsupported.Errorf("Avro rows without fields are not supported")
	}
	known = &schema{root: root}
	schemasMu.Lock()
	defer schemasMu.Unlock()
	cost := len(text) + maxSchemaNodes - budget
	cachedText += cost
	if cachedText > maxCachedText {
		clear(schemas)
		cachedText = cost
	}
	schemas[string(text)] = known
	return known, nil
}

func convert(from hamba.Schema, depth int, budget *int) (*node, error) {
	*budget--
	if depth > maxSchemaDepth || *budget < 0 {
		return nil, fault.Unsupported.Errorf("an Avro schema is recursive, too deep or too large")
	}
	if reference, ok := from.(*hamba.RefSchema); ok {
		from = reference.Schema()
	}
	n := &node{kind: from.Type(), size: fixedSizes[from.Type()]}
	var parts []hamba.Schema
	switch from := from.(type) {
	case *hamba.RecordSchema:
		n.kind = hamba.Record
		for _, field := range from.Fields() {
			parts, n.names = append(parts, field.Type()), append(n.names, field.Name())
		}
	case *hamba.UnionSchema:
		parts = from.Types()
	case *hamba.ArraySchema:
		parts = append(parts, from.Items())
	case *hamba.MapSchema:
		parts = append(parts, hamba.NewPrimitiveSchema(hamba.String, nil), from.Values())
	case *hamba.FixedSchema:
		n.size = from.Size()
	}
	if annotated, ok := from.(hamba.LogicalTypeSchema); ok && annotated.Logical() != nil {
		n.logical = annotated.Logical().Type()
		if decimal, ok := annotated.Logical().(*hamba.DecimalLogicalSchema); ok {
			n.precision, n.scale = decimal.Precision(), decimal.Scale()
		}
	}
	for _, part := range parts {
		child, err := convert(part, depth+1, budget)
		if err != nil {
			return nil, err
		}
		n.parts = append(n.parts, child)
	}
	if n.kind == hamba.Array && n.parts[0].isEmpty() {
		return nil, fault.Unsupported.Errorf("an Avro array of empty values is not supported")
	}
	n.skip = skipper(n)
	return n, nil
}
