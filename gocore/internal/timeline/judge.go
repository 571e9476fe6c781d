package timeline

import (
	"context"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/aggregate"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/merge"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// judge says, from metadata, that a compaction kept every row. Not all that is called one does: it may bring in
// postponed rows, expire old ones, carry a delete, or fold versions in an order that gives another result.
type judge struct {
	*Table
	// mergesAsRead has, for each schema that was asked about, whether it passed.
	mergesAsRead map[int64]bool
}

func newJudge(table *Table) *judge { return &judge{Table: table, mergesAsRead: map[int64]bool{}} }

// levelsCount returns Step.LevelsCount for a snapshot, which may be nil.
func (j *judge) levelsCount(ctx context.Context, snapshot *spec.Snapshot) (bool, error) {
	if snapshot == nil || j.Engine == nil || !j.Engine.Folds() {
		return false, nil
	}
	schema, err := j.Schemas(ctx, snapshot.SchemaID)
	if err != nil {
		return false, err
	}
	read := schema.Options.Reader()
	return option.TraitsOf(read, true).UsesLookup, read.Err()
}

// compaction is a step with its files sorted by the part that they played. A moved file is an input and an output.
type compaction struct {
	inputs, outputs []*File
	// bystanders are the files that it left alone, or only hid rows of.
	bystanders []*File
	// hidden counts the rows that it hid, as far as that is known. hides says that it hid any.
	hidden int64
	hides  bool
}

// keepsRows judges a step of a COMPACT commit. untouched are the bucket's other files.
func (j *judge) keepsRows(ctx context.Context, snapshot *spec.Snapshot, step *Step, untouched []*File) (bool, error) {
	c := compaction{inputs: slices.Clone(step.Went), outputs: slices.Clone(step.Came), bystanders: untouched}
	for _, kept := range step.Kept {
		if kept.Old.File.Level != kept.New.File.Level {
			c.inputs, c.outputs = append(c.inputs, kept.Old), append(c.outputs, kept.New)
			continue
		}
		before, knownBefore := kept.Old.Vector.hidden()
		after, knownAfter := kept.New.Vector.hidden()
		if knownBefore && knownAfter {
			if after < before {
				return false, nil
			}
			c.hidden += after - before
		}
		c.bystanders, c.hides = append(c.bystanders, kept.New), true
	}
	if len(c.inputs) == 0 {
		return false, nil
	}
	schemas := []int64{snapshot.SchemaID}
	newest := slices.MaxFunc(c.inputs, func(a, b *File) int { return int(a.File.SchemaID - b.File.SchemaID) })
	for _, output := range step.Came {
		// A job with an old schema drops the newer columns.
		if output.File.Source == manifest.SourceAppend || output.File.SchemaID < newest.File.SchemaID {
			return false, nil
		}
		schemas = append(schemas, output.File.SchemaID)
	}
	for _, id := range schemas {
		if passes, err := j.schemaMergesAsRead(ctx, id); !passes {
			return false, err
		}
	}
	if j.Engine == nil {
		return c.keepsCount(), nil
	}
	return j.countsAllow(&c) && c.hasClearOrder() && j.engineAllows(&c, step.LevelsCount), nil
}

// schemaMergesAsRead reports whether a compaction under a schema writes the rows that this read makes of its inputs.
func (j *judge) schemaMergesAsRead(ctx context.Context, id int64) (bool, error) {
	if passes, known := j.mergesAsRead[id]; known {
		return passes, nil
	}
	schema, err := j.Schemas(ctx, id)
	if err != nil {
		return false, err
	}
	// A value that is cast twice, or folded before it is cast, may differ from one that is cast once.
	retyped := slices.ContainsFunc(schema.Fields, func(field types.Field) bool {
		at := types.IndexOfID(j.Schema.Fields, field.ID)
		return at >= 0 && !field.Type.SameValues(j.Schema.Fields[at].Type)
	})
	expires := option.RecordLifetime.IsSet(schema.Options) || option.RecordLifetime.IsSet(j.Options)
	postpones := option.Bucket.In(schema.Options) == manifest.PostponeBucket
	sameRules := option.FirstDifference(option.MergeRule, schema.Options, j.Options) == ""
	j.mergesAsRead[id] = !retyped && !expires && !postpones && sameRules
	return j.mergesAsRead[id], nil
}

// visibleRows counts the rows of some files that no deletion vector hides, if the manifests say.
func visibleRows(files ...*File) (rows int64, known bool) {
	known = true
	for _, file := range files {
		hidden, counted := file.Vector.hidden()
		rows, known = rows+file.File.Rows-hidden, known && counted
	}
	return rows, known
}

// keepsCount is the test for an append table, where a compaction only copies.
func (c *compaction) keepsCount() bool {
	before, knownBefore := visibleRows(c.inputs...)
	after, knownAfter := visibleRows(c.outputs...)
	return !c.hides && knownBefore && knownAfter && before == after
}

// countsAllow reports whether a merge of the inputs can have given the outputs, and hidden so many rows. It catches
// some of the rows that went by an option which the job had and the table does not record.
func (j *judge) countsAllow(c *compaction) bool {
	var stored, retractions, highest, longestRun int64
	levels := map[int32]int64{}
	for _, input := range c.inputs {
		file := &input.File
		stored, highest = stored+file.Rows, max(highest, file.MaxSequence)
		if file.Retractions != nil {
			retractions += *file.Retractions
		} else {
			retractions += file.Rows
		}
		if rows, known := visibleRows(input); known && file.Level == 0 {
			longestRun = max(longestRun, rows)
		} else if known {
			levels[file.Level] += rows
			longestRun = max(longestRun, levels[file.Level])
		}
	}
	written, _ := visibleRows(c.outputs...)
	isNewer := func(output *File) bool { return output.File.MaxSequence > highest }
	// Under first-row, a look-up drops each row whose key an untouched file has.
	keepsKeys := written >= longestRun-retractions || (j.Engine.Name() == merge.FirstRow && len(c.bystanders) > 0)
	return written <= stored && c.hidden <= stored && keepsKeys && !slices.ContainsFunc(c.outputs, isNewer)
}

// hasClearOrder reports whether the versions of each key were merged in the order in which they are read, with none
// left out between them. Concurrent writers can spoil that, as they use the same sequence numbers.
func (c *compaction) hasClearOrder() bool {
	for i, input := range c.inputs {
		for _, other := range c.inputs[:i] {
			a, b := &input.File, &other.File
			interleave := a.MinSequence <= b.MaxSequence && b.MinSequence <= a.MaxSequence
			if interleave && (a.Level == 0 || b.Level == 0) && input.Overlaps(other) {
				return false
			}
		}
	}
	return !c.leaves(func(left, input *File) bool {
		return left.File.Level == 0 && left.File.MinSequence <= input.File.MaxSequence
	})
}

// leaves reports whether a bystander that passes a test may share a key with an input.
func (c *compaction) leaves(test func(left, input *File) bool) bool {
	return slices.ContainsFunc(c.bystanders, func(left *File) bool {
		return slices.ContainsFunc(c.inputs, func(input *File) bool { return test(left, input) && left.Overlaps(input) })
	})
}

func mayRetract(file *File) bool { return file.File.MayRetract() }

// engineAllows reports whether merging the inputs first, and then the rest, is the same as merging all at once.
func (j *judge) engineAllows(c *compaction, looksUp bool) bool {
	retracts, ordered := slices.ContainsFunc(c.inputs, mayRetract), len(j.Engine.ControlFields()) > 0
	switch {
	case !j.Engine.Folds():
		// A delete that is dropped stops hiding a newer file's late row.
		return !ordered || !retracts || !c.leaves(func(left, _ *File) bool { return left.File.Level == 0 })
	case !looksUp && !c.leaves(func(_, _ *File) bool { return true }):
		// With a look-up even a key's only version is folded, which a read does not do.
		return true
	default:
		return !retracts && !ordered && j.foldsInAnyGrouping() &&
			!c.leaves(func(left, _ *File) bool { return mayRetract(left) })
	}
}

// foldsInAnyGrouping reports whether every column's function is associative, and leaves a single value as it is.
func (j *judge) foldsInAnyGrouping() bool {
	return !slices.ContainsFunc(j.Schema.Fields, func(field types.Field) bool {
		switch aggregate.Configured(j.Options, field.Name) {
		case "", aggregate.LastValue, aggregate.LastNonNullValue, "first_value", "first_non_null_value",
			"first_not_null_value", "min", "max", "bool_and", "bool_or":
			return false
		case "sum":
			return !field.Type.IsInteger() && !j.Engine.Picks(field.ID)
		default:
			return !j.Engine.Picks(field.ID)
		}
	})
}

// canStandIn reports whether newer rows merge with a compaction's input as they do with its output. A fold could be
// rounded or begun differently, and under sequence.field a delete that was dropped could still beat them.
func (j *judge) canStandIn(input *File) bool {
	return j.Engine == nil || (!j.Engine.Folds() && (len(j.Engine.ControlFields()) == 0 || !mayRetract(input)))
}
