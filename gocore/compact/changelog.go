package compact

import (
	"context"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/filewrite"
	"github.com/paimon-go/paimon_go/gocore/internal/change"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// changelog says which changes a table's compactions log.
type changelog struct {
	// onLookup logs what leaves level 0, and onFull what reaches the top level. At most one is set.
	onLookup, onFull bool
	// dropsUnchanged leaves out an update in which the compared columns, by their positions, are equal.
	dropsUnchanged bool
	compared       []int
	// omits says, by kind, which rows are left out.
	omits [types.Delete + 1]bool
}

func changelogOf(schema *spec.Schema, r *spec.OptionReader) (*changelog, error) {
	c := &changelog{}
	if !schema.HasPrimaryKey() {
		return c, nil
	}
	stored, chosen := option.ChangelogProducer.In(schema.Options), option.ChangelogProducer.Get(r)
	needsCompaction := func(producer string) bool {
		return producer == option.LookupChangelog || producer == option.FullCompactionChangelog
	}
	if stored != chosen && (needsCompaction(stored) || needsCompaction(chosen)) {
		// Readers go by the stored one, and would miss changes or see them twice.
		return nil, fault.InvalidArgument.Errorf("the option %s cannot be %s for one write when the table has %s; "+
			"leave it out, or alter the table", option.ChangelogProducer.Key, chosen, stored)
	}
	if !needsCompaction(stored) {
		return c, nil
	}
	c.onLookup, c.onFull = stored == option.LookupChangelog, stored == option.FullCompactionChangelog
	c.dropsUnchanged = option.DeduplicateChangelog.Get(r)
	c.omits[types.UpdateBefore] = option.ChangelogOmitsUpdateBefore.Get(r)
	c.omits[types.Delete] = option.ChangelogOmitsDelete.Get(r)
	ignored := slices.Concat(option.DeduplicateIgnores.Get(r), schema.PrimaryKeys)
	for i, field := range schema.Fields {
		if !slices.Contains(ignored, field.Name) {
			c.compared = append(c.compared, i)
		}
	}
	return c, nil
}

// write adds those of some changes that are logged to a file. updates has the position of each -U.
func (c *changelog) write(ctx context.Context, out *filewrite.Rolling, batch *column.Batch, updates []int32) error {
	if c.dropsUnchanged {
		for _, at := range c.compared {
			updates = change.Unchanged(batch.Columns[at], updates)
		}
		change.DropUpdates(batch, updates)
	}
	if !slices.Contains(c.omits[:], true) {
		return out.Write(ctx, batch.Columns, nil)
	}
	logged := make([]int32, 0, batch.Rows)
	for row, kind := range column.Values[types.RowKind](batch.Columns[len(batch.Columns)-1]) {
		if !c.omits[kind] {
			logged = append(logged, int32(row))
		}
	}
	return out.Write(ctx, batch.Columns, logged)
}
