package scan

import (
	"context"
	"slices"
	"sort"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// cursor walks the files of one run, with one open at a time. In a merge it decodes keys ahead of the window.
type cursor struct {
	reading  *Reading
	how      *recipe
	throttle *throttle
	arena    *column.Arena
	waiting  Run
	file     *openFile
	// share is the run's part of the split's rows.
	share float64
	// spill, unless nil, takes each file whose pages do not fit the budget, or with mustSpill every one.
	spill     *spiller
	mustSpill bool
	// held is what the budget has set aside for the open file.
	held int64
	// openErr is why a file could not be opened or spilled. Its rows cannot be put back.
	openErr error

	// keys belong to the rows ahead, which all lie in the open file.
	keys  []*column.Vector
	ahead column.Ranges
	// inHand is the rows that last left unread or ahead, if the current window has yet to deliver them.
	inHand column.Ranges
	// skipper, unless nil, passes over the files and pages whose keys are not needed.
	skipper *skipper
}

// openNext moves on to a file that has unread rows, and reports whether there is one.
func (c *cursor) openNext(ctx context.Context) (bool, error) {
	for c.file == nil || c.file.unread.IsEmpty() {
		c.waiting = c.skipper.skipFiles(c.waiting)
		if len(c.waiting) == 0 {
			return false, nil
		}
		c.openErr = c.open(ctx)
		if c.openErr != nil {
			return false, c.openErr
		}
	}
	return true, nil
}

func (c *cursor) open(ctx context.Context) (err error) {
	defer fault.Recover(&err)
	c.file.close()
	c.inHand = nil
	c.file, err = c.reading.openFile(ctx, c.waiting[0], c.how)
	if err != nil {
		return err
	}
	c.waiting = c.waiting[1:]
	if c.spill == nil {
		return nil
	}
	staysOpen := !c.mustSpill && c.makeRoomForPages()
	if staysOpen {
		return nil
	}
	return c.spill.take(ctx, c.file, c.reading)
}

// rewind goes back to the first row that no window has delivered. The cursor's arena must have been freed.
func (c *cursor) rewind() error {
	if c.openErr != nil {
		return c.openErr
	}
	if c.file != nil {
		c.file.putBack(c.inHand.Union(c.ahead))
	}
	c.ahead = nil
	if c.keys != nil {
		c.keys = column.NewAll(c.arena, c.reading.source.keys)
	}
	if c.skipper != nil {
		c.skipper.file = nil
	}
	return nil
}

func (c *cursor) keysAhead() int { return c.keys[0].Len }

// fill decodes keys until there are enough or the file ends. It leaves none only at the end of the run.
func (c *cursor) fill(ctx context.Context, wanted int) error {
	for c.keysAhead() < wanted {
		if c.keysAhead() > 0 && c.file.unread.IsEmpty() {
			return nil
		}
		found, err := c.openNext(ctx)
		if !found {
			return err
		}
		rows := wanted - c.keysAhead()
		if c.how.beforeMerge != nil {
			rows = max(wanted, c.throttle.rows())
		}
		next, err := c.skipper.cut(c.file, int64(rows))
		if err != nil {
			return err
		}
		if err := c.readKeys(next); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

func (c *cursor) readKeys(rows column.Ranges) error {
	if len(rows) == 0 {
		return nil
	}
	c.inHand = rows
	keyFields, filter := c.reading.source.keys, c.how.beforeMerge
	next, keys := newPart(c.arena, c.file, rows), c.keys
	defer column.Release(c.arena, next.positions)
	if filter != nil {
		keys = column.NewAll(c.arena, keyFields)
		defer releaseAll(keys)
	}
	for i, key := range keys {
		if err := c.readKey(&next, key, i); err != nil {
			return err
		}
	}
	if filter != nil {
		byID := func(id int) *column.Vector { return keys[types.IndexOfID(keyFields, id)] }
		passed, err := filter.Select(nil, next.count, byID)
		if err != nil {
			return err
		}
		for i, key := range keys {
			c.keys[i].AppendTaken(key, passed)
		}
		rows = rows.Pick(passed)
	}
	for _, stretch := range rows {
		c.ahead = c.ahead.Add(stretch.Start, stretch.End)
	}
	return nil
}

// readKey reads a key from the table's own column, which every file has. Only if a writer left that null,
// as some did in retractions, is the _KEY_ column needed.
func (c *cursor) readKey(rows *part, key *column.Vector, i int) error {
	first := key.Len
	err := c.reading.appendSized(key, c.reading.source.keys[i].ID, rows.count, func() error {
		return rows.append(c.arena, key, slot{keyStage, i})
	})
	if err != nil || !slices.Contains(key.Slice(first, key.Len).Nulls, true) {
		return err
	}
	repeated := column.New(c.arena, key.Type)
	defer repeated.Release()
	repeated.AppendRange(key, 0, first)
	if err := rows.append(c.arena, repeated, slot{keyStage, len(c.keys) + i}); err != nil {
		return err
	}
	if column.CountTrue(repeated.Slice(first, repeated.Len).Nulls) < rows.count {
		*key, *repeated = *repeated, *key
	}
	return nil
}

func releaseAll(vectors []*column.Vector) {
	for _, v := range vectors {
		v.Release()
	}
}

// horizon is how far the merge may go without missing a version that some run has yet to decode.
type horizon struct {
	// key is nil if there is no limit.
	key       []types.Value
	inclusive bool
}

func (c *cursor) horizon() horizon {
	if c.keysAhead() == 0 || (c.file.unread.IsEmpty() && len(c.waiting) == 0) {
		return horizon{}
	}
	// The next row of this file may repeat the last key; the next file cannot.
	return horizon{key: column.RowAt(c.keys, c.keysAhead()-1), inclusive: c.file.unread.IsEmpty()}
}

func (h horizon) nearer(other horizon) horizon {
	if h.key == nil || other.key == nil {
		if h.key == nil {
			return other
		}
		return h
	}
	if order := types.CompareRows(h.key, other.key); order < 0 || (order == 0 && !h.inclusive) {
		return h
	}
	return other
}

// take moves the keys within the horizon to dst, and returns their rows.
func (c *cursor) take(within horizon, dst []*column.Vector) column.Ranges {
	count := c.keysAhead()
	if within.key != nil {
		count = sort.Search(count, func(row int) bool {
			order := types.CompareRows(column.RowAt(c.keys, row), within.key)
			return order > 0 || (order == 0 && !within.inclusive)
		})
	}
	c.inHand = c.ahead.Cut(int64(count))
	for i := 0; i < len(c.keys) && count > 0; i++ {
		key, rest := c.keys[i], column.New(c.arena, c.keys[i].Type)
		dst[i].AppendRange(key, 0, count)
		rest.AppendRange(key, count, key.Len)
		key.Release()
		c.keys[i] = rest
	}
	return c.inHand
}
