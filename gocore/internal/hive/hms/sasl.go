package hms

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/internal/hive/wire"
	"github.com/paimon-go/paimon_go/gocore/internal/kerberos"
)

// Thrift's SASL transport starts with an exchange of messages, each a status, a length of four bytes and a token. After
// that, all bytes travel in frames, each a length and a payload, which is wrapped if the two sides have agreed on that.
const (
	saslStart    = 1
	saslOK       = 2
	saslBad      = 3
	saslError    = 4
	saslComplete = 5

	largestToken = 1 << 20
)

// Kerberos says how to log in. The zero value does not.
type Kerberos struct {
	// Service is the server's principal, which may hold _HOST.
	Service  string
	Source   kerberos.Source
	Accepted kerberos.Protection
}

// errNoTicket marks a failure to log in that another attempt would not mend.
var errNoTicket = errors.New("cannot log in")

// saslStream is a socket after a login.
type saslStream struct {
	in   *bufio.Reader
	out  io.Writer
	sasl *kerberos.SASL
}

func (c *connection) logIn(ctx context.Context, login *kerberos.Login) (*saslStream, error) {
	host, _, _ := net.SplitHostPort(c.address)
	sasl, token, err := login.Start(ctx, c.Kerberos.Service, host)
	if errors.Is(err, kerberos.ErrUnreachable) || ctx.Err() != nil {
		return nil, cmp.Or(err, ctx.Err())
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoTicket, err)
	}
	sasl.Accepted = c.Kerberos.Accepted
	s := &saslStream{in: bufio.NewReader(c.socket), out: c.socket, sasl: sasl}
	if err := c.bounded(ctx, func(context.Context) error { return s.negotiate(token) }); err != nil {
		login.Forget()
		return nil, fmt.Errorf("%s did not take the Kerberos login of %s: %w. Check that the server has "+
			"hive.metastore.sasl.enabled, and the same principal and protection", c.address, sasl.User, err)
	}
	return s, nil
}

func (s *saslStream) negotiate(token []byte) error {
	if err := s.send([]byte{saslStart}, []byte("GSSAPI")); err != nil {
		return err
	}
	for {
		status := byte(saslOK)
		if s.sasl.Done() {
			status = saslComplete
		}
		if err := s.send([]byte{status}, token); err != nil {
			return err
		}
		isComplete, challenge, err := s.receiveChallenge()
		switch {
		case err != nil:
			return err
		case isComplete && s.sasl.Done():
			return nil
		case isComplete:
			return errors.New("it ended the login before it had proved who it is")
		}
		token, err = s.sasl.Step(challenge)
		if err != nil {
			return err
		}
	}
}

func (s *saslStream) receiveChallenge() (isComplete bool, challenge []byte, _ error) {
	status, err := s.in.ReadByte()
	if err != nil {
		return false, nil, err
	}
	if status < saslOK || status > saslComplete {
		return false, nil, wire.ErrMalformed
	}
	payload, err := s.receive(largestToken)
	if err == nil && (status == saslBad || status == saslError) {
		err = errors.New(shortened(string(payload)))
	}
	return status == saslComplete, payload, err
}

func (s *saslStream) send(prefix, payload []byte) error {
	_, err := s.out.Write(slices.Concat(binary.BigEndian.AppendUint32(prefix, uint32(len(payload))), payload))
	return err
}

func (s *saslStream) receive(most uint32) ([]byte, error) {
	var size uint32
	if err := binary.Read(s.in, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size > most {
		return nil, wire.ErrTooLarge
	}
	// The buffer grows with the bytes that really arrive.
	var payload bytes.Buffer
	_, err := io.CopyN(&payload, s.in, int64(size))
	return payload.Bytes(), err
}

// frames carries what follows the login.
func (s *saslStream) frames() *kerberos.Stream {
	return &kerberos.Stream{Send: s.sendFrame, Receive: s.receiveFrame}
}

func (s *saslStream) receiveFrame() ([]byte, error) {
	frame, err := s.receive(mostBytes)
	if err != nil || !s.sasl.Protected() {
		return frame, err
	}
	return s.sasl.Unwrap(frame)
}

func (s *saslStream) sendFrame(frame []byte) (err error) {
	if s.sasl.Protected() {
		frame, err = s.sasl.Wrap(frame)
	}
	if err != nil {
		return err
	}
	return s.send(nil, frame)
}
