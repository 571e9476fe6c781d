package parquet

import (
	"errors"

	pq "github.com/parquet-go/parquet-go/format"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// valueDecoder decodes the values of a page that are not null, some at a time.
type valueDecoder struct {
	arena  *column.Arena
	plain  plainCoding
	target *types.Type

	// dictionary is already in the target type, so that indices are gathered straight into the output.
	dictionary *column.Dictionary
	indexed    bool
	indices    hybrid

	// data is the rest of the page's left values in the plain encoding, to which the rarer encodings
	// are expanded first.
	data, expanded []byte
	left           int
}

func (d *valueDecoder) forgetDictionary() {
	if d.dictionary != nil {
		d.dictionary.Release()
		d.dictionary = nil
	}
}

func (d *valueDecoder) load(encoding pq.Encoding, data []byte, count int, from *chunk) (err error) {
	//nolint:staticcheck // Java still writes the older name of the dictionary encoding.
	d.indexed, d.left, d.data = encoding == pq.PlainDictionary || encoding == pq.RLEDictionary, count, data
	switch {
	case count == 0:
	case d.indexed:
		if len(data) == 0 || data[0] > 32 {
			return errShortPage
		}
		d.indices.start(d.arena, data[1:], int(data[0]))
		if d.dictionary == nil {
			return d.loadDictionary(from)
		}
	case encoding != pq.Plain || d.plain.physical == pq.Boolean:
		d.expanded, err = d.expand(encoding, data, count)
		d.data = d.expanded
	}
	return err
}

func (d *valueDecoder) loadDictionary(from *chunk) error {
	data, size, err := from.dictionary()
	defer column.Release(d.arena, data)
	if err != nil {
		return err
	}
	if d.plain.physical == pq.Boolean {
		return fault.Unsupported.Errorf("a Parquet dictionary of booleans is not supported")
	}
	values := column.New(d.arena, d.target)
	_, err = d.plain.append(values, data, size, size)
	if err == nil {
		d.dictionary = column.NewDictionary(values)
	}
	return err
}

func (d *valueDecoder) append(dst *column.Vector, n int) (err error) {
	if !d.indexed {
		d.data, err = d.plain.append(dst, d.data, n, d.left)
		d.left -= n
		return err
	}
	if n > 0 {
		d.dictionary.Warm(n)
	}
	for n > 0 {
		indices, err := d.indices.next(n)
		if err != nil {
			return err
		}
		valid := d.dictionary.AppendTo(dst, indices)
		if !valid {
			return errors.New("a page refers past the end of its dictionary")
		}
		n -= len(indices)
	}
	return nil
}

func (d *valueDecoder) skip(n int) (err error) {
	if !d.indexed {
		d.data, err = d.plain.skip(d.data, n)
		d.left -= n
		return err
	}
	for n > 0 && err == nil {
		var indices []int32
		indices, err = d.indices.next(n)
		n -= len(indices)
	}
	return err
}
