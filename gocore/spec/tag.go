package spec

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"
)

// Tag is a tag file: a copy of a snapshot, perhaps with a lifetime.
type Tag struct {
	*Snapshot
	// Created is the creator's clock reading, held as if it were UTC. It is zero if it was not recorded.
	Created time.Time
	// Retained is how long the tag lives after Created, or nil for ever.
	Retained *time.Duration
}

// ParseTag reads a tag file.
func ParseTag(data []byte) (*Tag, error) {
	snapshot, err := ParseSnapshot(data)
	if err != nil {
		return nil, err
	}
	var lifetime struct {
		// Created is year, month, day, hour, minute, and then second and nanosecond unless they are 0.
		Created []int    `json:"tagCreateTime"`
		Seconds *float64 `json:"tagTimeRetained"`
	}
	if err := json.Unmarshal(data, &lifetime); err != nil {
		return nil, err
	}
	tag := &Tag{Snapshot: snapshot}
	if lifetime.Created != nil {
		var at [7]int
		if copy(at[:], lifetime.Created) < 5 {
			return nil, errors.New("its tagCreateTime is not a time")
		}
		tag.Created = time.Date(at[0], time.Month(at[1]), at[2], at[3], at[4], at[5], at[6], time.UTC)
	}
	if lifetime.Seconds != nil {
		tag.Retained = new(time.Duration(math.MaxInt64))
		if nanos := math.Round(*lifetime.Seconds * 1e9); nanos < math.MaxInt64 {
			*tag.Retained = time.Duration(nanos)
		}
	}
	return tag, nil
}

// Marshal returns the tag file: the snapshot's own bytes, with any fields that are not known here, and the
// lifetime. Without Retained it records no Created either, and is a snapshot file too.
func (t *Tag) Marshal() ([]byte, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(t.Raw, &fields); err != nil {
		return nil, err
	}
	if t.Retained == nil && fields["tagCreateTime"] == nil && fields["tagTimeRetained"] == nil {
		return t.Raw, nil
	}
	delete(fields, "tagCreateTime")
	delete(fields, "tagTimeRetained")
	if at := t.Created; t.Retained != nil {
		fields["tagCreateTime"] = fmt.Appendf(nil, "[%d,%d,%d,%d,%d,%d,%d]",
			at.Year(), at.Month(), at.Day(), at.Hour(), at.Minute(), at.Second(), at.Nanosecond())
		fields["tagTimeRetained"] = fmt.Appendf(nil, "%d.%09d",
			int64(*t.Retained/time.Second), int64(*t.Retained%time.Second))
	}
	return marshal(fields, "")
}
