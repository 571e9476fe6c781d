package merge

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
)

// Sorter groups rows by key. Rows with equal keys stay in their input order. It reuses its memory, so the
// Groups that it returns last until its next call.
type Sorter struct {
	// Arena, unless nil, has the Sorter's memory.
	Arena *column.Arena

	packer
	groups, refined Groups
}

// MergeRuns groups the rows of sorted runs that lie end to end, each ending where runEnds says.
func (s *Sorter) MergeRuns(keys []*column.Vector, runEnds []int) Groups {
	whole := s.pack(s.Arena, keys)
	sorted, inWords := s.mergeAll(0, runEnds)
	if inWords {
		s.packed, s.words = sorted, s.packed
	}
	return s.group(keys, whole)
}

// mergeAll merges the runs from start on. The result lies at their place in words or in packed.
func (s *Sorter) mergeAll(start int, ends []int) (sorted []uint64, inWords bool) {
	end := ends[len(ends)-1]
	if len(ends) == 1 {
		return s.packed[start:end], false
	}
	// Halving by rows, not by runs, lets the one large run of a table be moved only once.
	cut, _ := slices.BinarySearch(ends, (start+end)/2)
	if cut > 0 && (start+end)/2-ends[cut-1] < ends[cut]-(start+end)/2 {
		cut--
	}
	cut = min(cut, len(ends)-2)
	left, leftInWords := s.mergeAll(start, ends[:cut+1])
	right, rightInWords := s.mergeAll(ends[cut], ends[cut+1:])
	inWords = leftInWords
	if len(right) > len(left) {
		inWords = rightInWords
	}
	from, to := s.packed, s.words
	if inWords {
		from, to = to, from
	}
	if leftInWords != inWords {
		copy(from[start:], left)
	}
	if rightInWords != inWords {
		copy(from[ends[cut]:], right)
	}
	mergeTwo(to[start:end], from[start:ends[cut]], from[ends[cut]:end])
	return to[start:end], !inWords
}

// mergeTwo merges two ascending runs of distinct numbers. It does not branch on a comparison, and it works
// from both ends at once, which gives the processor two independent chains of loads.
func mergeTwo(dst, a, b []uint64) {
	for len(a) > 0 && len(b) > 0 {
		steps := min(len(a), len(b)) / 2
		if steps == 0 {
			// One side has a single number left: find its place.
			if len(a) != 1 {
				a, b = b, a
			}
			place, _ := slices.BinarySearch(b, a[0])
			copy(dst, b[:place])
			dst, b = dst[place:], b[place:]
			break
		}
		lowA, lowB, highA, highB := 0, 0, len(a)-1, len(b)-1
		for range steps {
			x, y := a[lowA], b[lowB]
			_, less := bits.Sub64(x, y, 0)
			dst[lowA+lowB] = y ^ (x^y)&-less
			lowA, lowB = lowA+int(less), lowB+1-int(less)
			x, y = a[highA], b[highB]
			_, less = bits.Sub64(x, y, 0)
			dst[highA+highB+1] = x ^ (x^y)&-less
			highA, highB = highA-1+int(less), highB-int(less)
		}
		dst, a, b = dst[steps:len(dst)-steps], a[lowA:highA+1], b[lowB:highB+1]
	}
	copy(dst[copy(dst, a):], b)
}

// Sort groups rows that are in no order.
func (s *Sorter) Sort(keys []*column.Vector) Groups {
	const digitBits = 11
	whole := s.pack(s.Arena, keys)
	for shift := uint(s.free + s.rowBits); shift < 64; shift += digitBits {
		var places [1 << digitBits]int32
		for _, number := range s.packed {
			places[number>>shift%(1<<digitBits)]++
		}
		var before int32
		for digit, count := range places {
			places[digit], before = before, before+count
		}
		for _, number := range s.packed {
			place := &places[number>>shift%(1<<digitBits)]
			s.words[*place] = number
			*place++
		}
		s.packed, s.words = s.words, s.packed
	}
	return s.group(keys, whole)
}

// group reads rows and key boundaries off the sorted numbers.
func (s *Sorter) group(keys []*column.Vector, whole bool) Groups {
	rows := column.Resize(s.Arena, s.groups.Rows, len(s.packed))
	starts := column.Resize(s.Arena, s.groups.Starts, len(s.packed)+1)
	rowMask, count := uint64(1)<<s.rowBits-1, 0
	var previous uint64
	if len(s.packed) > 0 {
		previous = ^s.packed[0]
	}
	for i, number := range s.packed {
		rows[i], starts[count] = int32(number&rowMask), int32(i)
		_, differs := bits.Sub64(rowMask, number^previous, 0)
		count, previous = count+int(differs), number
	}
	starts[count] = int32(len(rows))
	s.groups = Groups{Rows: rows, Starts: starts[:count+1]}
	if whole {
		return s.groups
	}
	return s.refine(column.CompareBy(keys...))
}

// refine orders and parts, by their whole keys, the rows whose packed keys are equal.
func (s *Sorter) refine(compare column.Comparer) Groups {
	starts := s.refined.Starts[:0]
	for key := range s.groups.Len() {
		start, tied := s.groups.Starts[key], s.groups.Versions(key)
		starts = append(starts, start)
		same := 1
		for same < len(tied) && compare(tied[0], tied[same]) == 0 {
			same++
		}
		if same == len(tied) {
			continue
		}
		slices.SortStableFunc(tied, compare)
		for i := 1; i < len(tied); i++ {
			if compare(tied[i-1], tied[i]) != 0 {
				starts = append(starts, start+int32(i))
			}
		}
	}
	s.refined = Groups{Rows: s.groups.Rows, Starts: append(starts, int32(len(s.groups.Rows)))}
	return s.refined
}

// manyVersions are more than an insertion sort suits.
const manyVersions = 64

// OrderVersions puts the versions of each key in the order of their sequence numbers.
func (g Groups) OrderVersions(sequence []int64) {
	for key := range g.Len() {
		versions := g.Versions(key)
		if len(versions) > manyVersions {
			slices.SortStableFunc(versions, func(a, b int32) int { return cmp.Compare(sequence[a], sequence[b]) })
			continue
		}
		for i := 1; i < len(versions); i++ {
			for j := i; j > 0 && sequence[versions[j]] < sequence[versions[j-1]]; j-- {
				versions[j], versions[j-1] = versions[j-1], versions[j]
			}
		}
	}
}
