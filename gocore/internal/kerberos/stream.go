package kerberos

import "slices"

// largestMessage is the most that may be wrapped at once: Java's servers take 64 KiB with the wrapping.
const largestMessage = 60_000

// Stream is bytes that travel as SASL's signed or encrypted messages.
type Stream struct {
	Send    func(plain []byte) error
	Receive func() (plain []byte, _ error)
	pending []byte
}

func (s *Stream) Read(buffer []byte) (n int, err error) {
	for len(s.pending) == 0 {
		s.pending, err = s.Receive()
		if err != nil {
			return 0, err
		}
	}
	n = copy(buffer, s.pending)
	s.pending = s.pending[n:]
	return n, nil
}

func (s *Stream) Write(data []byte) (int, error) {
	for piece := range slices.Chunk(data, largestMessage) {
		if err := s.Send(piece); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}
