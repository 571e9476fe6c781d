package merge

import (
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Folds reports whether a key's row is worked out from its versions. Otherwise it is one of them.
func (e *Engine) Folds() bool { return e.name == PartialUpdate || e.name == Aggregation }

// WithLookup returns the engine of the same table if its compactions looked keys up: one that heeds Groups.Level.
func (e *Engine) WithLookup() *Engine {
	other := *e
	other.usesLookup = true
	return &other
}

// ForNewRows returns the engine with which a compaction takes rows off level 0. As in Java, a lookup folds even a key's
// only version, so that a retraction counts against what follows it.
func (e *Engine) ForNewRows() *Engine {
	other := *e
	other.foldsNewRows = e.usesLookup
	return &other
}

// NewestWins reports whether the version that was written last is a key's row, whatever the others are.
func (e *Engine) NewestWins() bool { return e.keepsLast && len(e.sequence) == 0 && !e.ignoreDelete }

// Order puts each key's versions in the order of sequence.field, if there is one. control gives the ControlFields.
func (e *Engine) Order(groups Groups, control func(fieldID int) *column.Vector) {
	if len(e.sequence) > 0 {
		sortVersions(groups, column.CompareInOrder(e.descending, vectorsOf(e.sequence, control)...))
	}
}

// Winner returns the version that is a key's row under an engine that does not fold, or -1 if it has no row. The
// versions are in Order, and at least one. kinds is by input row, and nil if all are +I.
func (e *Engine) Winner(versions []int32, kinds []types.RowKind) (int32, error) {
	switch last := versions[len(versions)-1]; {
	case !e.keepsLast && kinds == nil:
		return versions[0], nil
	case !e.keepsLast, kinds != nil && e.ignoreDelete:
		return e.winningAddition(versions, kinds)
	case kinds != nil && kinds[last].Retracts():
		return -1, nil
	default:
		return last, nil
	}
}

// winningAddition is Winner where retractions do not count.
func (e *Engine) winningAddition(versions []int32, kinds []types.RowKind) (int32, error) {
	picked := int32(-1)
	for _, row := range versions {
		switch {
		case !kinds[row].Retracts():
			if picked < 0 || e.keepsLast {
				picked = row
			}
		case len(versions) > 1 && !e.ignoreDelete:
			return -1, fault.InvalidArgument.Errorf(
				"the first-row merge engine met a %s row; set the option ignore-delete to true", kinds[row])
		}
	}
	return picked, nil
}
