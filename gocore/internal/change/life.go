package change

import "math"

// Moment is a point in a range of commits, which are numbered from 0. Each commit has two: the state before it, and
// the state that it leaves. Files that come or go between one commit's end and the next one's start change no row.
type Moment int32

// The ends of time. Neither belongs to a commit.
const (
	Start Moment = 1
	Never Moment = math.MaxInt32
)

// Before returns the moment of the state that a commit meets.
func Before(commit int) Moment { return Moment(2*commit + 1) }

// After returns the moment of the state that a commit leaves.
func After(commit int) Moment { return Moment(2*commit + 2) }

// IsCommit reports whether what comes or goes at the moment is a commit's doing, and so may change a row.
func (m Moment) IsCommit() bool { return m&1 == 0 }

// Commit is the inverse of After.
func (m Moment) Commit() int { return int(m/2 - 1) }

// Life is the moments from From up to, and without, To.
type Life struct{ From, To Moment }

// IsTouched reports whether a commit begins or ends the life.
func (l Life) IsTouched() bool { return (l.From & l.To).IsCommit() }
