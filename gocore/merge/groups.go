package merge

// Groups is some rows in key order. The versions of key g are Rows[Starts[g]:Starts[g+1]], oldest first.
//
// Two runs with the keys (1, 3) and (2, 3), laid end to end, give Rows (0, 2, 1, 3) and Starts (0, 1, 2, 4).
type Groups struct {
	Rows   []int32
	Starts []int32
	// Level returns the level of the file that a row came from. It is nil for rows that are not yet in a file.
	// Whoever merges files must set it: see liveLevel.
	Level func(row int32) int32
	// Extends, unless nil, marks the keys that also have all versions of the key before them, ahead of their own,
	// which must be of level 0. A folding engine then gives a row for each stage of one key, and folds each version once.
	Extends []bool
}

// Len returns the number of keys.
func (g Groups) Len() int { return max(len(g.Starts)-1, 0) }

// Versions returns the rows of one key.
func (g Groups) Versions(key int) []int32 { return g.Rows[g.Starts[key]:g.Starts[key+1]] }
