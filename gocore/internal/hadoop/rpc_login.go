package hadoop

import (
	"cmp"
	"context"
	"io"
	"regexp"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/kerberos"
)

// The states of an RpcSaslProto.
const (
	saslSuccess = iota
	saslNegotiate
	saslInitiate
	saslChallenge
	saslResponse
	saslWrap
)

// saslChannel carries RpcSaslProto messages.
type saslChannel struct {
	in  io.Reader
	out io.Writer
}

func (s saslChannel) send(state int64, rest message) error {
	body := append(message{}.number(2, state), rest...)
	_, err := s.out.Write(framed(requestHeader(nil, saslID, -1), body.delimited()))
	return err
}

func (s saslChannel) receive() (record, error) {
	frame, err := readFrame(s.in)
	if err != nil {
		return record{}, err
	}
	answer, refusal, err := decodeAnswer(frame, saslID)
	if refusal != nil {
		return record{}, refusal
	}
	return answer, err
}

func (s saslChannel) ask(state int64, rest message) (record, error) {
	if err := s.send(state, rest); err != nil {
		return record{}, err
	}
	return s.receive()
}

// logIn proves who we are through Kerberos, and returns that name.
func (c *Client) logIn(ctx context.Context, conn *connection) (user string, _ error) {
	if err := conn.send([]byte(saslGreeting)); err != nil {
		return "", err
	}
	channel := saslChannel{conn.in, conn.out}
	offer, err := channel.ask(saslNegotiate, nil)
	if err != nil {
		return "", err
	}
	ways := map[string][]byte{}
	for _, way := range offer.all(4) {
		ways[offer.within(way).text(1)] = way.bytes
	}
	if ways["KERBEROS"] != nil {
		return c.logInThrough(ctx, conn, ways["KERBEROS"])
	}
	if !c.maySkipKerberos {
		return "", fault.Storage.Errorf("the settings ask for Kerberos, and the name node does not offer it; "+
			"check the address, or set %s", keyFallback)
	}
	c.skippedKerberos.Store(true)
	// A name node that has no other way at all has chosen already.
	if offer.number(2) == saslSuccess {
		return c.user, nil
	}
	return c.user, channel.send(saslInitiate, message{}.bytes(4, ways["SIMPLE"]))
}

// logInThrough takes the SaslAuth in which the name node offers Kerberos.
func (c *Client) logInThrough(ctx context.Context, conn *connection, way []byte) (user string, _ error) {
	offered := decode(way)
	service, err := c.servicePrincipal(offered.text(3), offered.text(4))
	if err != nil {
		return "", err
	}
	sasl, token, err := c.login.Start(ctx, service, offered.text(4))
	if err != nil {
		return "", err
	}
	sasl.Accepted = c.callProtection
	channel := saslChannel{conn.in, conn.out}
	answer, err := channel.ask(saslInitiate, message{}.bytes(3, token).bytes(4, way))
	for err == nil && answer.number(2) == saslChallenge {
		token, err = sasl.Step(answer.bytes(3))
		if err == nil {
			answer, err = channel.ask(saslResponse, message{}.bytes(3, token))
		}
	}
	if err != nil {
		c.login.Forget()
		return "", loginFailure{err}
	}
	if answer.number(2) != saslSuccess || !sasl.Done() {
		return "", fault.Storage.Errorf("the name node did not prove that it is %s", service)
	}
	if sasl.Protected() {
		conn.wrap(channel.protectedBy(sasl))
	}
	c.skippedKerberos.Store(false)
	return sasl.User, nil
}

// loginFailure may pass with a fresh ticket.
type loginFailure struct{ error }

func (f loginFailure) Unwrap() error { return f.error }

func (s saslChannel) protectedBy(sasl *kerberos.SASL) *kerberos.Stream {
	send := func(plain []byte) error {
		token, err := sasl.Wrap(plain)
		if err != nil {
			return err
		}
		return s.send(saslWrap, message{}.bytes(3, token))
	}
	receive := func() ([]byte, error) {
		answer, err := s.receive()
		if err != nil {
			return nil, err
		}
		return sasl.Unwrap(answer.bytes(3))
	}
	return &kerberos.Stream{Send: send, Receive: receive}
}

// servicePrincipal takes the name node's word for who it is, as Hadoop does, if that fits the pattern in the settings.
func (s *settings) servicePrincipal(service, host string) (string, error) {
	name := service + "/" + host
	pattern, realm, _ := strings.Cut(cmp.Or(s.principalPattern, "*"), "@")
	if !matchesGlob(pattern, name) {
		return "", fault.Storage.Errorf("the name node says that it is %s, which does not fit %s",
			firstLine(name), keyPrincipalPattern)
	}
	if realm != "" && !strings.ContainsAny(realm, "*?[{") {
		return name + "@" + realm, nil
	}
	if configured := kerberos.WithHost(s.principal, host); strings.HasPrefix(configured, name+"@") {
		return configured, nil
	}
	return name, nil
}

func matchesGlob(glob, text string) bool {
	syntax := strings.NewReplacer(`\*`, ".*", `\?`, ".", `\{`, "(", ",", "|", `\}`, ")", `\[!`, "[^", `\[`, "[", `\]`, "]")
	matches, err := regexp.MatchString("^("+syntax.Replace(regexp.QuoteMeta(glob))+")$", text)
	return err == nil && matches
}
