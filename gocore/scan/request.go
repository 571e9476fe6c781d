package scan

import "github.com/paimon-go/paimon_go/gocore/predicate"

// Request is what a caller asks of a table.
type Request struct {
	// Columns are the names wanted, in order. Nil means all; an empty list means none.
	Columns []string          `json:"columns"`
	Filter  *predicate.Filter `json:"filter"`
	Limit   *int64            `json:"limit"`

	// At most one of Snapshot, Tag, TimestampMillis and Between may be set. None means the latest snapshot.
	Snapshot        *int64  `json:"snapshot"`
	Tag             *string `json:"tag"`
	TimestampMillis *int64  `json:"timestamp_ms"`
	// Between asks for the changes after its first bound, up to and including its second.
	Between *[2]Bound `json:"between"`
	// Mode is where Between finds changes: "auto" or "", "delta", "changelog", "diff", "exact" or "net".
	Mode string `json:"mode"`
	// CommitInfo adds, to each change, the commit that made it.
	CommitInfo bool `json:"commit_info"`
}

// Bound is a point in a table's history. With nothing set it is open: the oldest kept, or the latest.
type Bound struct {
	Snapshot        *int64  `json:"snapshot"`
	Tag             *string `json:"tag"`
	TimestampMillis *int64  `json:"timestamp_ms"`
	// Watermark stands for the first snapshot whose watermark has reached it.
	Watermark *int64 `json:"watermark,omitempty"`
}

// IsOpen reports whether nothing is set.
func (b Bound) IsOpen() bool { return b == Bound{} }
