package scan

import (
	"slices"

	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// overlapping parts files into sections whose key ranges do not meet, in key order, and each section into
// as few sorted runs as cover it. One file that spans all keys and a thousand that are disjoint make two
// runs, so two files are open at a time.
func overlapping(files []Candidate, keys []types.Field) ([][][]Candidate, error) {
	if len(files) == 1 {
		return [][][]Candidate{{files}}, nil
	}
	spans, err := manifest.Sections(files, func(c *Candidate) *manifest.DataFile { return &c.File }, keys)
	sections := make([][][]Candidate, len(spans))
	for i, section := range spans {
		sections[i] = fewestRuns(section)
	}
	return sections, err
}

func fewestRuns[F any](section []manifest.Span[F]) (runs [][]F) {
	// ends has the last key of each run. None is before floor, so files that all overlap need no search.
	var ends [][]types.Value
	var floor []types.Value
	for _, next := range section {
		run := -1
		if floor != nil && types.CompareRows(floor, next.First) < 0 {
			run = slices.IndexFunc(ends, func(end []types.Value) bool { return types.CompareRows(end, next.First) < 0 })
		}
		if run < 0 {
			run, ends, runs = len(ends), append(ends, nil), append(runs, nil)
		}
		ends[run], runs[run] = next.Last, append(runs[run], next.File)
		if floor == nil || types.CompareRows(next.Last, floor) < 0 {
			floor = next.Last
		}
	}
	return runs
}
