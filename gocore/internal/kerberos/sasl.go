package kerberos

import (
	"bytes"
	"cmp"
	"context"
	"encoding/asn1"
	"encoding/binary"
	"errors"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/iana/chksumtype"
	"github.com/jcmturner/gokrb5/v8/iana/flags"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/paimon-go/paimon_go/gocore/fault"
)

// Protection is a set of the ways in which SASL can guard the messages that follow a login.
type Protection byte

// The ways, from the weakest, with the bits of RFC 4752.
const (
	Authentication Protection = 1 << iota
	Integrity
	Privacy
	AnyProtection = Authentication | Integrity | Privacy
)

// ParseProtection reads the words of a setting such as hadoop.rpc.protection. Without any, the server may choose.
func ParseProtection(words []string) (accepted Protection, ok bool) {
	for _, word := range words {
		known := []Protection{Authentication, Integrity, Privacy}
		at := slices.IndexFunc(known, func(p Protection) bool { return strings.EqualFold(p.String(), word) })
		if at < 0 {
			return 0, false
		}
		accepted |= known[at]
	}
	return cmp.Or(accepted, AnyProtection), true
}

// Strongest returns one member of the set, or 0 if it is empty.
func (p Protection) Strongest() Protection {
	for _, one := range []Protection{Privacy, Integrity, Authentication} {
		if p&one != 0 {
			return one
		}
	}
	return 0
}

// String returns Hadoop's word for the strongest member.
func (p Protection) String() string {
	words := map[Protection]string{Authentication: "authentication", Integrity: "integrity", Privacy: "privacy"}
	return words[p.Strongest()]
}

// mechanism is the encoded object identifier of Kerberos 5, which starts the tokens of a login.
const mechanism = "\x06\x09\x2a\x86\x48\x86\xf7\x12\x01\x02\x02"

// SASL is the client's side of one GSSAPI login (RFC 4752), and then guards that connection's messages.
// One goroutine may wrap while another unwraps.
type SASL struct {
	// Accepted is what the server may choose from. It starts as AnyProtection.
	Accepted Protection
	// User is the principal who logs in.
	User string

	authenticator types.Authenticator
	ticketKey     types.EncryptionKey
	// session is nil until the server has proved who it is.
	session *session
	chosen  Protection
}

// Start returns the first token for a service, whose principal may hold _HOST and may lack a realm.
func (l *Login) Start(ctx context.Context, principal, host string) (*SASL, []byte, error) {
	t, err := l.ticketFor(ctx, WithHost(principal, host))
	if err != nil {
		return nil, nil, err
	}
	s := &SASL{Accepted: AnyProtection, User: t.user.PrincipalNameString() + "@" + t.userRealm, ticketKey: t.key}
	token, err := s.firstToken(t)
	return s, token, loginError(err)
}

func loginError(err error) error {
	if err == nil {
		return nil
	}
	return fault.Storage.Errorf("the Kerberos login failed: %w", err)
}

func (s *SASL) firstToken(t *ticket) (_ []byte, err error) {
	s.authenticator, err = types.NewAuthenticator(t.userRealm, t.user)
	if err != nil {
		return nil, err
	}
	// RFC 4121, 4.1.1: empty channel bindings, and then the flags for mutual proof, order, privacy and integrity.
	const bindingsSize, wanted = 16, 0x3e
	checksum := binary.LittleEndian.AppendUint32(nil, bindingsSize)
	checksum = append(checksum, make([]byte, bindingsSize)...)
	checksum = binary.LittleEndian.AppendUint32(checksum, wanted)
	s.authenticator.Cksum = types.Checksum{CksumType: chksumtype.GSSAPI, Checksum: checksum}
	request, err := messages.NewAPReq(t.Ticket, t.key, s.authenticator)
	if err != nil {
		return nil, err
	}
	types.SetFlag(&request.APOptions, flags.APOptionMutualRequired)
	encoded, err := request.Marshal()
	if err != nil {
		return nil, err
	}
	body := slices.Concat([]byte(mechanism+"\x01\x00"), encoded)
	return asn1.Marshal(asn1.RawValue{Class: asn1.ClassApplication, IsCompound: true, Bytes: body})
}

// Step answers the server's challenge. The answer must be sent even if it is empty, or if the login is then Done.
func (s *SASL) Step(challenge []byte) ([]byte, error) {
	switch {
	case s.session == nil:
		return []byte{}, loginError(s.checkServer(challenge))
	case s.chosen == 0:
		answer, err := s.chooseProtection(challenge)
		return answer, loginError(err)
	default:
		return nil, loginError(errors.New("the server sent a challenge after the last"))
	}
}

// checkServer checks that the server could read our first token, which takes the service's key.
func (s *SASL) checkServer(token []byte) error {
	var outer asn1.RawValue
	if _, err := asn1.Unmarshal(token, &outer); err != nil {
		return err
	}
	encoded, ok := bytes.CutPrefix(outer.Bytes, []byte(mechanism+"\x02\x00"))
	if !ok {
		return errors.New("the server did not accept the ticket")
	}
	var reply messages.APRep
	if err := reply.Unmarshal(encoded); err != nil {
		return err
	}
	plain, err := crypto.DecryptEncPart(reply.EncPart, s.ticketKey, keyusage.AP_REP_ENCPART)
	if err != nil {
		return err
	}
	var proof messages.EncAPRepPart
	if err := proof.Unmarshal(plain); err != nil {
		return err
	}
	if proof.CTime.Unix() != s.authenticator.CTime.Unix() || proof.Cusec != s.authenticator.Cusec {
		return errors.New("the server did not prove who it is")
	}
	s.session, err = newSession(s.ticketKey, proof.Subkey, s.authenticator.SeqNumber, proof.SequenceNumber)
	return err
}

func (s *SASL) chooseProtection(token []byte) ([]byte, error) {
	offer, err := s.session.unwrap(token, false)
	if err != nil {
		return nil, err
	}
	if len(offer) != 4 {
		return nil, errors.New("the server's offer of protection is malformed")
	}
	offered := Protection(offer[0])
	s.chosen = (offered & s.Accepted).Strongest()
	if s.chosen == 0 {
		return nil, errors.New("the server asks for the protection " + offered.String() + ", and the settings for " +
			s.Accepted.String())
	}
	// The three bytes after the choice say that we take messages of 64 KiB.
	answer := []byte{byte(s.chosen), 0, 0, 0}
	if s.Protected() {
		answer[1] = 1
	}
	return s.session.wrap(answer, false)
}

// Done reports whether the server has proved who it is, and the protection is agreed.
func (s *SASL) Done() bool { return s.chosen != 0 }

// Protected reports whether every message from now on must go through Wrap and Unwrap.
func (s *SASL) Protected() bool { return s.chosen > Authentication }

// Wrap signs or encrypts the next message of a Stream.
func (s *SASL) Wrap(message []byte) ([]byte, error) {
	return s.session.wrap(message, s.chosen == Privacy)
}

// Unwrap checks and opens the server's next message.
func (s *SASL) Unwrap(token []byte) ([]byte, error) {
	return s.session.unwrap(token, s.chosen == Privacy)
}
