package unzstd

import "math/bits"

const (
	// A sequence of at most shortLiterals and shortMatch bytes is copied in fixed blocks.
	shortLiterals = 15
	shortMatch    = 32
	// overrun is how far the assembly may write, and read literals, past where it was told to stop.
	overrun = shortLiterals + shortMatch + 16
)

// sequences decodes the sequences of a block and carries them out. The assembly knows its fields by name.
type sequences struct {
	tables [3]table
	states [3]int
	// recent are the last three offsets.
	recent [3]int

	// The bits of src from firstBit up to unreadBits are unread. They are read from the top down.
	src                  []byte
	firstBit, unreadBits int
	left                 int

	dst               []byte
	written, blockEnd int

	literalsTaken, literalCount int
	literals                    [maxBlockSize + overrun]byte
}

// decode finishes a block whose literals are decoded. section is the rest of it, which ends in src at end.
func (s *sequences) decode(section []byte, end int) bool {
	section, ok := s.readCount(section)
	if !ok || (s.left == 0 && len(section) > 0) {
		return false
	}
	if s.left > 0 {
		ok = s.start(section, end) && s.run()
	}
	return ok && s.copyLiterals(s.literalCount-s.literalsTaken)
}

func (s *sequences) readCount(section []byte) (rest []byte, ok bool) {
	switch {
	case len(section) >= 1 && section[0] < 128:
		s.left = int(section[0])
		return section[1:], true
	case len(section) >= 2 && section[0] < 255:
		s.left = int(section[0]-128)<<8 + int(section[1])
		return section[2:], true
	case len(section) >= 3:
		s.left = 0x7F00 + littleEndian(section[1:3])
		return section[3:], true
	default:
		return nil, false
	}
}

// start reads the tables, and then the first state of each.
func (s *sequences) start(section []byte, end int) (ok bool) {
	if len(section) == 0 || section[0]&3 != 0 {
		return false
	}
	modes, section := section[0], section[1:]
	for i := range s.tables {
		section, ok = s.tables[i].read(&alphabets[i], modes>>(6-2*i)&3, section)
		if !ok {
			return false
		}
	}
	// The highest bit that is set marks where the bits end.
	if len(section) == 0 || s.src[end-1] == 0 {
		return false
	}
	s.firstBit, s.unreadBits = 8*(end-len(section)), 8*(end-1)+bits.Len8(s.src[end-1])-1
	for i := range s.tables {
		s.states[i] = s.take(s.tables[i].log)
	}
	return true
}

// run leaves to the assembly all but the last sequence, those near the block's end, and any of very many bits.
//
// The assembly stays within bounds because:
//
//   - It reads the eight bytes of src that end at unreadBits, and stops below firstBit. The headers of the frame and
//     the block come before that, and take more than eight.
//   - It starts no short sequence, and ends no long one, less than overrun before blockEnd.
//   - It takes no more literals than it writes bytes, so it stays in their array. If it takes more than there are, the
//     next copyLiterals fails.
//   - It checks each offset against what is written.
func (s *sequences) run() bool {
	ok := true
	for ok && s.left > 0 {
		ok = runAssembly(s) && s.step()
	}
	return ok && s.unreadBits == s.firstBit
}

// take reads up to 32 bits. Past firstBit they mean nothing, and run fails in the end.
func (s *sequences) take(n int) int {
	s.unreadBits = max(s.unreadBits-n, 0)
	return littleEndian(s.src[s.unreadBits/8:]) >> (s.unreadBits % 8) & mask(n)
}

// step is one turn of the assembly's loop, for any sequence.
func (s *sequences) step() bool {
	var numbers [3]int
	for _, i := range [3]int{offset, matchLength, literalLength} {
		current := s.tables[i].states[s.states[i]]
		numbers[i] = int(current.base) + s.take(current.extraBits())
	}
	s.left--
	if s.left > 0 {
		for _, i := range [3]int{literalLength, matchLength, offset} {
			current := s.tables[i].states[s.states[i]]
			s.states[i] = int(current.next) + s.take(int(current.nextBits))
		}
	}
	s.remember(numbers[offset], numbers[literalLength])
	return s.copyLiterals(numbers[literalLength]) && s.copyMatch(s.recent[0], numbers[matchLength])
}

// remember makes a sequence's offset the most recent. The numbers 1 to 3 name a recent one, counted from the second if
// there are no literals.
func (s *sequences) remember(number, literals int) {
	first, second, third := s.recent[0], s.recent[1], s.recent[2]
	choice := number
	if literals == 0 {
		choice++
	}
	switch {
	case number > 3:
		s.recent = [3]int{number - 3, first, second}
	case choice == 2:
		s.recent = [3]int{second, first, third}
	case choice == 3:
		s.recent = [3]int{third, first, second}
	case choice == 4:
		s.recent = [3]int{first - 1, first, second}
	}
}

func (s *sequences) copyLiterals(n int) bool {
	if n < 0 || s.literalsTaken+n > s.literalCount || s.written+n > s.blockEnd {
		return false
	}
	copy(s.dst[s.written:], s.literals[s.literalsTaken:][:n])
	s.written, s.literalsTaken = s.written+n, s.literalsTaken+n
	return true
}

func (s *sequences) copyMatch(distance, n int) bool {
	if distance == 0 || distance > s.written || s.written+n > s.blockEnd {
		return false
	}
	repeat(s.dst[s.written:][:n], s.dst[s.written-distance:s.written])
	s.written += n
	return true
}
