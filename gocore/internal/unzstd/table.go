package unzstd

import (
	"math/bits"
	"slices"
)

const (
	maxTableLog = 9
	maxSymbols  = 53
	// longMark is added to the bits of a length that the assembly cannot copy in fixed blocks.
	longMark = 64
)

// state is a row of a table: the number that it stands for, and the state that follows. Bits complete both.
type state struct {
	// allBits counts the bits of both, and may have the longMark.
	allBits, nextBits uint8
	next              uint16
	base              uint32
}

func (s state) extraBits() int { return int(s.allBits%longMark - s.nextBits) }

// table decodes one of a sequence's three numbers. Whatever the bits, a state leads to one of the first 1<<log.
type table struct {
	states [1 << maxTableLog]state
	log    int
	isSet  bool
}

// alphabet is what the format fixes about one of the three numbers.
type alphabet struct {
	// symbols have their base, and as allBits their extra bits.
	symbols []state
	maxLog  int
	// defaults are the counts of a table that a block does not describe.
	defaults   []int
	defaultLog int
}

// The three numbers, in the order of their tables in a block.
const (
	literalLength = iota
	offset
	matchLength
)

var alphabets = [3]alphabet{
	literalLength: {
		symbols: symbolsFrom(0, shortLiterals, times(16, 0), []int{1, 1, 1, 1, 2, 2, 3, 3, 4}, between(6, 16)),
		defaults: slices.Concat(
			[]int{4, 3}, times(11, 2), times(3, 1), times(9, 2), []int{3, 2}, times(5, 1), times(4, rare)),
		maxLog: 9, defaultLog: 6,
	},
	offset: {
		symbols:  symbolsFrom(1, 1<<32, between(0, 31)),
		defaults: slices.Concat(times(6, 1), times(3, 2), times(15, 1), times(5, rare)),
		maxLog:   8, defaultLog: 5,
	},
	matchLength: {
		symbols:  symbolsFrom(3, shortMatch, times(32, 0), []int{1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5}, between(7, 16)),
		defaults: slices.Concat([]int{1, 4, 3}, times(6, 2), times(37, 1), times(7, rare)),
		maxLog:   9, defaultLog: 6,
	},
}

// rare is the count of a symbol that is less likely than one in the table's size. It gets one state.
const rare = -1

func times(n, value int) []int { return slices.Repeat([]int{value}, n) }

func between(first, last int) (values []int) {
	for value := first; value <= last; value++ {
		values = append(values, value)
	}
	return values
}

// symbolsFrom numbers symbols from base on. Each covers as many numbers as its extra bits can tell apart.
func symbolsFrom(base, longestShort int, extraBits ...[]int) (symbols []state) {
	for _, extra := range slices.Concat(extraBits...) {
		symbol := state{allBits: uint8(extra), base: uint32(base)}
		base += 1 << extra
		if base-1 > longestShort {
			symbol.allBits += longMark
		}
		symbols = append(symbols, symbol)
	}
	return symbols
}

// read sets the table as a block's mode for it says, and returns what follows its description.
func (t *table) read(a *alphabet, mode byte, data []byte) (rest []byte, ok bool) {
	const predefined, oneSymbol, described = 0, 1, 2
	switch mode {
	case predefined:
		t.build(a, a.defaults, a.defaultLog)
	case oneSymbol:
		if len(data) == 0 || int(data[0]) >= len(a.symbols) {
			return nil, false
		}
		t.states[0], t.log, t.isSet = a.symbols[data[0]], 0, true
		data = data[1:]
	case described:
		return t.readCounts(a, data)
	}
	return data, t.isSet
}

// readCounts reads how many states each symbol has. A count takes no more bits than the states that are left need.
func (t *table) readCounts(a *alphabet, data []byte) (rest []byte, ok bool) {
	position := 0
	take := func(n int) int {
		value := littleEndian(data[min(position/8, len(data)):]) >> (position % 8) & mask(n)
		position += n
		return value
	}
	log := take(4) + 5
	if log > a.maxLog {
		return nil, false
	}
	var counts [maxSymbols]int
	symbol := 0
	for left := 1 << log; left > 0; {
		if symbol >= len(a.symbols) {
			return nil, false
		}
		width := bits.Len(uint(left + 1))
		value, spare := take(width-1), mask(width)-(left+1)
		if value >= spare && take(1) == 1 {
			value += 1<<(width-1) - spare
		}
		count := value - 1
		counts[symbol] = count
		symbol, left = symbol+1, left-max(count, -count)
		for zeros := 3; count == 0 && zeros == 3; symbol += zeros {
			zeros = take(2)
		}
	}
	if position > 8*len(data) {
		return nil, false
	}
	t.build(a, counts[:symbol], log)
	return data[(position+7)/8:], true
}

// highestBits is a table because the instruction that finds the highest bit is slow on AMD's processors.
var highestBits = func() (table [2 << maxTableLog]uint8) {
	for i := 1; i < len(table); i++ {
		table[i] = uint8(bits.Len(uint(i)) - 1)
	}
	return table
}()

// build deals the states out to the symbols. Their counts must add up to 1<<log.
func (t *table) build(a *alphabet, counts []int, log int) {
	var (
		owners [1 << maxTableLog]uint8
		ranks  [maxSymbols]uint16
	)
	size := 1 << log
	common := size
	for symbol, count := range counts {
		ranks[symbol] = uint16(max(count, -count))
		if count == rare {
			common--
			owners[common] = uint8(symbol)
		}
	}
	place, step := 0, size/2+size/8+3
	for symbol, count := range counts {
		for range count {
			owners[place] = uint8(symbol)
			place = (place + step) & (size - 1)
			for place >= common {
				place = (place + step) & (size - 1)
			}
		}
	}
	symbols := a.symbols
	for i, symbol := range owners[:size] {
		rank, own := ranks[symbol], symbols[symbol]
		ranks[symbol] = rank + 1
		nextBits := uint8(log) - highestBits[rank]
		t.states[i] = state{own.allBits + nextBits, nextBits, rank<<(nextBits&15) - uint16(size), own.base}
	}
	t.log, t.isSet = log, true
}
