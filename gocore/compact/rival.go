package compact

import (
	"slices"

	"github.com/paimon-go/paimon_go/gocore/manifest"
)

// rivalMerge is what another writer's compaction did to a bucket.
type rivalMerge struct{ inputs, outputs []manifest.Entry }

func mergesIn(delta []manifest.Entry) map[manifest.Bucket]rivalMerge {
	merges := map[manifest.Bucket]rivalMerge{}
	for _, e := range delta {
		m := merges[e.Bucket]
		if e.Kind == manifest.Delete {
			m.inputs = append(m.inputs, e)
		} else {
			m.outputs = append(m.outputs, e)
		}
		merges[e.Bucket] = m
	}
	return merges
}

// mayHaveDroppedRetractions reports whether an input with retractions is older than every row of the outputs. Flink
// commits several merges as one, so a full merge that left no file can hide behind a later one that did.
func (m rivalMerge) mayHaveDroppedRetractions() bool {
	return slices.ContainsFunc(m.inputs, func(input manifest.Entry) bool {
		isAsOld := func(output manifest.Entry) bool { return output.File.MinSequence <= input.File.MaxSequence }
		return input.File.MayRetract() && !slices.ContainsFunc(m.outputs, isAsOld)
	})
}

// movesAnyOf reports whether one of some inputs has only changed its level.
func (m rivalMerge) movesAnyOf(inputs []manifest.Entry) bool {
	return slices.ContainsFunc(inputs, func(input manifest.Entry) bool {
		isSame := func(output manifest.Entry) bool { return output.File.Name == input.File.Name }
		return slices.ContainsFunc(m.outputs, isSame)
	})
}
