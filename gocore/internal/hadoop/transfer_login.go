package hadoop

import (
	"bufio"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"errors"
	"fmt"
	"time"

	"github.com/paimon-go/paimon_go/gocore/internal/kerberos"
)

// saslTransfer stands where an operation would, if a login comes first.
const saslTransfer = "\xde\xad\xbe\xef"

var errUnknownKey = errors.New("it does not know the key for encrypting transfers")

// transferKey logs in to the data nodes of a cluster that has dfs.encrypt.data.transfer.
type transferKey struct {
	user, password string
	expires        time.Time
}

// connectToDataNode logs in if the cluster encrypts its transfers, or has Kerberos. A data node on a port that only
// root can open is trusted without that, as in Hadoop.
func (c *Client) connectToDataNode(ctx context.Context, node dataNode, b block) (*connection, error) {
	const firstOpenPort = 1024
	defaults, err := c.serverDefaults(ctx)
	if err != nil {
		return nil, err
	}
	greet := func(*connection) error { return nil }
	switch {
	case defaults.encryptsTransfers:
		key, err := c.currentTransferKey(ctx)
		if err != nil {
			return nil, err
		}
		greet = func(conn *connection) error { return conn.logIn(key.user, key.password, kerberos.Privacy) }
	case c.login != nil && !c.skippedKerberos.Load() && !c.plainDataNodes && node.port >= firstOpenPort:
		token := decode(b.token)
		user, password := inBase64(token.bytes(1)), inBase64(token.bytes(2))
		greet = func(conn *connection) error { return conn.logIn(user, password, c.dataProtection) }
	}
	conn, err := dial(ctx, node.address, c.connectTimeout, c.dataTimeout, greet)
	if errors.Is(err, errUnknownKey) {
		c.transferKey.Store(nil)
	}
	return conn, err
}

func inBase64(data []byte) string { return base64.StdEncoding.EncodeToString(data) }

func (c *Client) currentTransferKey(ctx context.Context) (*transferKey, error) {
	if known := c.transferKey.Load(); known != nil && time.Now().Before(known.expires) {
		return known, nil
	}
	answer, err := c.call(ctx, "getDataEncryptionKey", nil)
	if err != nil {
		return nil, err
	}
	r := answer.child(1).require(1, 2, 3, 4, 5)
	if r.err() != nil {
		return nil, errMalformed
	}
	fresh := &transferKey{
		user:     fmt.Sprintf("%d %s %s", int32(r.number(1)), r.text(2), inBase64(r.bytes(3))),
		password: inBase64(r.bytes(4)),
		expires:  time.UnixMilli(r.number(5)),
	}
	c.transferKey.Store(fresh)
	return fresh, nil
}

// logIn goes through DIGEST-MD5 with a data node. For privacy it offers AES, which a node takes if it is set up for it.
func (c *connection) logIn(user, password string, accepted kerberos.Protection) error {
	const aesCTR = 2
	if err := c.send([]byte(saslTransfer)); err != nil {
		return err
	}
	challenge, err := c.loginStep(message{}.bytes(2, nil))
	if err != nil {
		return err
	}
	login, err := newDigest(challenge.text(2), user, password, accepted)
	if err != nil {
		return err
	}
	response := message{}.text(2, login.response())
	if login.protection == kerberos.Privacy {
		response = response.bytes(4, message{}.number(1, aesCTR))
	}
	proof, err := c.loginStep(response)
	if err != nil {
		return err
	}
	if err := login.checkServer(proof.text(2)); err != nil {
		return err
	}
	if login.protection == kerberos.Authentication {
		return nil
	}
	sending, receiving, err := login.layers()
	if err != nil {
		return err
	}
	if login.protection == kerberos.Privacy && proof.has(4) {
		return c.encryptWithAES(proof.child(4), receiving)
	}
	c.protectWithDigest(sending, receiving)
	return nil
}

// loginStep exchanges DataTransferEncryptorMessageProto messages.
func (c *connection) loginStep(rest message) (record, error) {
	const unknownKey = 1
	if err := c.send(append(message{}.number(1, statusSuccess), rest...).delimited()); err != nil {
		return record{}, err
	}
	answer, err := readDelimited(c.in)
	switch {
	case err != nil:
		return record{}, fmt.Errorf("the login broke off: %w", err)
	case answer.number(1) == unknownKey:
		return record{}, errUnknownKey
	case answer.number(1) != statusSuccess:
		return record{}, errors.New("it refused the login: " + firstLine(answer.text(3)))
	default:
		return answer, nil
	}
}

// encryptWithAES takes a CipherOptionProto, whose "in" and "out" are the data node's.
func (c *connection) encryptWithAES(option record, keys *digestLayer) error {
	stream := func(wrappedKey, iv []byte) (cipher.Stream, error) {
		key, err := keys.unwrap(wrappedKey)
		if err != nil {
			return nil, err
		}
		blocks, err := aes.NewCipher(key)
		if err != nil || len(iv) != aes.BlockSize {
			return nil, errMalformed
		}
		return cipher.NewCTR(blocks, iv), nil
	}
	sending, err := stream(option.bytes(2), option.bytes(3))
	if err != nil {
		return err
	}
	receiving, err := stream(option.bytes(4), option.bytes(5))
	if err != nil {
		return err
	}
	c.in = bufio.NewReader(cipher.StreamReader{S: receiving, R: c.in})
	c.out = cipher.StreamWriter{S: sending, W: c.out}
	return nil
}

func (c *connection) protectWithDigest(sending, receiving *digestLayer) {
	in, out := c.in, c.out
	send := func(plain []byte) error {
		_, err := out.Write(framed(sending.wrap(plain)))
		return err
	}
	receive := func() ([]byte, error) {
		token, err := readFrame(in)
		if err != nil {
			return nil, err
		}
		return receiving.unwrap(token)
	}
	c.wrap(&kerberos.Stream{Send: send, Receive: receive})
}
