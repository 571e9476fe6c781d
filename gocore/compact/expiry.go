package compact

import (
	"context"
	"time"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/filewrite"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// expiry tells, as of one moment, the rows that have outlived record-level.expire-time. A row without a time stays.
type expiry struct {
	field types.Field
	// position is the field's among the schema's.
	position       int
	expired, alive *predicate.Predicate
}

// expiryOf returns nil if no row expires. Only stored options count, since readers of changes must know of them.
func expiryOf(schema *spec.Schema, now time.Time) (*expiry, error) {
	at := types.IndexOfName(schema.Fields, option.RecordTimeField.In(schema.Options))
	// A lifetime that cannot be read counts as none. As zero, it would remove every row.
	r := schema.Options.Reader()
	lifetime := option.RecordLifetime.Or(r, -1)
	if !schema.HasPrimaryKey() || at < 0 || lifetime < 0 || r.Err() != nil {
		return nil, nil //nolint:nilerr // See above.
	}
	field := schema.Fields[at]
	isExpired := olderThan(field, now.Unix()-int64(lifetime/time.Second))
	if isExpired == nil {
		return nil, nil
	}
	expired, err := predicate.Bind(isExpired, schema.Fields)
	if err != nil {
		return nil, err
	}
	isAlive := predicate.Or(predicate.Column(field.Name).IsNull(), predicate.Not(isExpired))
	alive, err := predicate.Bind(isAlive, schema.Fields)
	return &expiry{field, at, expired, alive}, err
}

// olderThan passes the times before an epoch second. It is nil for a column that holds no times.
func olderThan(field types.Field, second int64) *predicate.Filter {
	// From this number on, Java takes a BIGINT for milliseconds.
	const leastMillis int64 = 1_000_000_000_000
	at := predicate.Column(field.Name)
	switch field.Type.Kind {
	case types.Int:
		return at.Less(second)
	case types.BigInt:
		return predicate.Or(at.Less(second), predicate.And(at.GreaterOrEqual(leastMillis), at.Less(second*1000)))
	case types.Timestamp, types.TimestampLTZ:
		return at.Less(predicate.Stored(types.Moment{Millis: second * 1000}, field.Type))
	default:
		return nil
	}
}

// write adds the rows of a batch that have not expired to a file. Under a nil expiry, that is all of them.
func (e *expiry) write(ctx context.Context, out *filewrite.Rolling, batch *column.Batch) error {
	if e == nil {
		return out.Write(ctx, batch.Columns, nil)
	}
	times := func(int) *column.Vector { return batch.Columns[e.position] }
	alive, err := e.alive.Select(make([]int32, 0, batch.Rows), batch.Rows, times)
	if err != nil {
		return err
	}
	return out.Write(ctx, batch.Columns, alive)
}

// withExpiredRows returns the names of those of some files that hold an expired row. Mostly their footers tell.
func (c *Compactor) withExpiredRows(ctx context.Context, e *expiry, files []manifest.Entry) (map[string]bool, error) {
	if e == nil {
		return nil, nil
	}
	query := scan.Query{Fields: []types.Field{e.field}, Filter: e.expired, Enough: 1}
	holds, err := parallel.Map(ctx, files, c.store.FS.Concurrency(),
		func(ctx context.Context, file manifest.Entry) (bool, error) {
			rows, err := scan.QueryStored(ctx, c.store, c.schema, []manifest.Entry{file}, nil, query)
			if err != nil {
				return false, err
			}
			defer rows.Close()
			batch, err := rows.Next()
			defer batch.Free()
			return batch != nil, err
		})
	names := map[string]bool{}
	for i, expired := range holds {
		names[files[i].File.Name] = expired
	}
	return names, err
}
