// Package bucket says which bucket of its partition a row belongs in.
package bucket

import (
	"slices"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

const (
	modFunction  = "mod"
	hiveFunction = "hive"
)

// Function places the rows of a table that has a fixed number of buckets. It is safe for concurrent use.
type Function struct {
	name   string
	fields []types.Field
}

// NewFunction returns the function that a schema's options choose.
func NewFunction(schema *spec.Schema) (*Function, error) {
	options := schema.Options.Reader()
	f := &Function{name: option.BucketFunction.Get(options)}
	if err := options.Err(); err != nil {
		return nil, fault.Unsupported.Errorf("%w", err)
	}
	f.fields = schema.KeyFields()
	if names := option.BucketKey.Get(options); len(names) > 0 {
		var err error
		f.fields, err = schema.FieldsNamed(names)
		if err != nil {
			return nil, fault.InvalidArgument.Errorf("the option bucket-key is wrong: %w", err)
		}
	}
	for _, field := range f.fields {
		t := field.Type
		if t.IsNested() || t.Kind == types.Opaque || (f.name == hiveFunction && t.IsTimestamp()) {
			return nil, fault.Unsupported.Errorf("the %s column %q cannot be a bucket key when %s is %s",
				t.Nullable(), field.Name, option.BucketFunction, f.name)
		}
	}
	if f.name == modFunction &&
		(len(f.fields) != 1 || !slices.Contains([]types.Kind{types.Int, types.BigInt}, f.fields[0].Type.Kind)) {
		return nil, fault.InvalidArgument.Errorf("%s=mod needs a bucket key of one INT or BIGINT column, not %q",
			option.BucketFunction, types.Names(f.fields))
	}
	return f, nil
}

// Fields returns the bucket key. An append table without one has none.
func (f *Function) Fields() []types.Field { return f.fields }

// Of returns the bucket of one value of the bucket key.
func (f *Function) Of(values []types.Value, totalBuckets int32) (int32, error) {
	if totalBuckets < 1 || len(values) != len(f.fields) {
		return 0, fault.InvalidArgument.Errorf("%d values cannot be placed in %d buckets by the key %q",
			len(values), totalBuckets, types.Names(f.fields))
	}
	keys := column.NewAll(nil, f.fields)
	for i, key := range keys {
		if err := key.AppendValue(values[i]); err != nil {
			return 0, err
		}
	}
	var bucket [1]int32
	f.Assign(bucket[:], keys, totalBuckets)
	return bucket[0], nil
}

// Assign sets buckets[i] to the bucket of row i of keys, which follow Fields.
func (f *Function) Assign(buckets []int32, keys []*column.Vector, totalBuckets int32) {
	switch {
	case totalBuckets == 1:
		clear(buckets)
	case f.name == modFunction:
		for i := range buckets {
			key, total := keys[0].Int(i), int64(totalBuckets)
			buckets[i] = int32(key - types.FloorDiv(key, total)*total)
		}
	case f.name == hiveFunction:
		for i := range buckets {
			buckets[i] = hiveHash(keys, i) % totalBuckets
		}
	default:
		binaryrow.HashColumns(buckets, keys)
		for i, hash := range buckets {
			sign := hash >> 31
			buckets[i] = int32(uint32((hash^sign)-sign) % uint32(totalBuckets))
		}
	}
}
