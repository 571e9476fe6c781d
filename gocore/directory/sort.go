package directory

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/merge"
	"github.com/paimon-go/paimon_go/gocore/spill"
)

// A run is sorted in memory, and read back a stretch at a time.
const (
	runBytes    = 16 << 20
	stretchRows = 1 << 10
)

// sorted is a listing that may have come in any order, kept as sorted runs in a temporary file. So it can be of any
// size, and be read again if the refresh has to start over.
type sorted struct {
	file    *spill.File
	columns []*spill.Column
	runs    []column.Ranges
	rows    int64
}

// sortListing takes in a stream of the inventory's columns, and closes it. The caller closes the result.
func sortListing(stream column.Stream) (l *sorted, err error) {
	defer stream.Close()
	l = &sorted{}
	l.file, err = spill.Create()
	if err != nil {
		return nil, err
	}
	for range fields {
		l.columns = append(l.columns, l.file.Column())
	}
	for more := true; more && err == nil; {
		more, err = l.addRun(stream)
	}
	if err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

// close does nothing to a nil listing.
func (l *sorted) close() {
	if l != nil {
		l.file.Close()
	}
}

// addRun sorts the stream's next rows, and keeps the last of each URI.
func (l *sorted) addRun(stream column.Stream) (more bool, err error) {
	run := column.NewBatch(fields)
	defer run.Free()
	for more = true; more && run.Size() < runBytes; {
		batch, err := stream.Next()
		if err != nil {
			return false, err
		}
		more = batch != nil
		if more {
			(&cursor{batch: batch}).copyTo(run, batch.Rows)
			batch.Free()
		}
	}
	if run.Rows == 0 {
		return more, nil
	}
	groups := new(merge.Sorter).Sort(run.Columns[:uriColumn+1])
	lasts := make([]int32, groups.Len())
	for g := range lasts {
		lasts[g] = groups.Rows[groups.Starts[g+1]-1]
	}
	run.Keep(lasts)
	for at, v := range run.Columns {
		err = cmp.Or(err, l.columns[at].Write(v))
	}
	l.runs, l.rows = append(l.runs, column.Span(l.rows, l.rows+int64(run.Rows))), l.rows+int64(run.Rows)
	return more, err
}

// stream merges the runs. Of rows with one URI, the one that came last comes out.
func (l *sorted) stream() column.Stream {
	m := &mergedRuns{}
	for position, rows := range l.runs {
		m.unplaced = append(m.unplaced, runCursor{&cursor{stream: &runStream{l, slices.Clone(rows)}}, position})
	}
	return m
}

type runStream struct {
	*sorted
	unread column.Ranges
}

func (r *runStream) Next() (*column.Batch, error) {
	if len(r.unread) == 0 {
		return nil, nil
	}
	batch, rows := column.NewBatch(fields), r.unread.Cut(stretchRows)
	for at, v := range batch.Columns {
		if err := r.columns[at].Append(v, rows); err != nil {
			batch.Free()
			return nil, err
		}
	}
	batch.Rows = int(rows.Count())
	return batch, nil
}

func (*runStream) Close() {}

type runCursor struct {
	*cursor
	position int
}

type mergedRuns struct {
	// placed ends with the least key, and among equal keys with the latest run. unplaced have moved since.
	placed, unplaced []runCursor
}

func (m *mergedRuns) Next() (*column.Batch, error) {
	out := column.NewBatch(fields)
	for out.Rows < batchRows {
		if err := m.place(); err != nil || len(m.placed)+out.Rows == 0 {
			out.Free()
			return nil, err
		}
		if len(m.placed) == 0 {
			break
		}
		winner := m.pop()
		for len(m.placed) > 0 && bytes.Equal(m.placed[len(m.placed)-1].key(), winner.key()) {
			m.pop().row++
		}
		winner.copyTo(out, 1)
	}
	return out, nil
}

func (m *mergedRuns) pop() runCursor {
	last := m.placed[len(m.placed)-1]
	m.placed, m.unplaced = m.placed[:len(m.placed)-1], append(m.unplaced, last)
	return last
}

func (m *mergedRuns) place() error {
	for _, c := range m.unplaced {
		if err := c.fill(); err != nil {
			return err
		}
		if !c.ended {
			at, _ := slices.BinarySearchFunc(m.placed, c, func(a, b runCursor) int {
				return cmp.Or(bytes.Compare(b.key(), a.key()), a.position-b.position)
			})
			m.placed = slices.Insert(m.placed, at, c)
		}
	}
	m.unplaced = m.unplaced[:0]
	return nil
}

func (m *mergedRuns) Close() {
	for _, c := range slices.Concat(m.placed, m.unplaced) {
		c.close()
	}
}
