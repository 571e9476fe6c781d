package column

// StreamOf gives some batches in their order. Closing it frees those that were not taken.
func StreamOf(batches ...*Batch) Stream { return &listed{batches} }

type listed struct{ batches []*Batch }

func (l *listed) Next() (*Batch, error) {
	if len(l.batches) == 0 {
		return nil, nil
	}
	batch := l.batches[0]
	l.batches = l.batches[1:]
	return batch, nil
}

func (l *listed) Close() {
	for _, batch := range l.batches {
		batch.Free()
	}
	l.batches = nil
}

// FirstRows returns the positions from 0 up to count.
func FirstRows(count int) []int32 {
	rows := make([]int32, count)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}
