package objectstore

import (
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/paimon-go/paimon_go/gocore/internal/descriptors"
)

// httpClients maps a Tuning to its client. Tables with equal settings share their connections.
var httpClients sync.Map

// HTTPClient returns a client that fails when a transfer stalls. It follows no redirect, which could take credentials
// elsewhere, and does not ask for compression, which would change sizes and ranges.
func (t Tuning) HTTPClient() *http.Client {
	if client, ok := httpClients.Load(t); ok {
		return client.(*http.Client)
	}
	// It speaks HTTP/1.1, since many connections are quicker than one.
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableCompression: true}
	t.ConfigureTransport(transport)
	client, _ := httpClients.LoadOrStore(t, &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	})
	return client.(*http.Client)
}

// LongestAnswer bounds a token, and the description of an error.
const LongestAnswer = 1 << 20

// Drain reads an answer to its end and closes it, so that its connection can serve again.
func Drain(response *http.Response) {
	_, _ = io.CopyN(io.Discard, response.Body, LongestAnswer)
	_ = response.Body.Close()
}

// ConfigureTransport sets the number of connections and the time-outs, for an SDK that makes its own transport.
func (t Tuning) ConfigureTransport(transport *http.Transport) {
	// Each connection takes one of the process's open files.
	connections := max(1, min(t.Connections, descriptors.Limit()/4))
	transport.MaxConnsPerHost, transport.MaxIdleConnsPerHost, transport.MaxIdleConns = connections, connections, 0
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: t.ConnectTimeout}).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &watchedConn{Conn: conn, silence: t.Silence}, nil
	}
}

// watchedConn fails once nothing has moved for a while. A slow transfer may take as long as it needs.
type watchedConn struct {
	net.Conn
	silence time.Duration
}

func (c *watchedConn) Read(buffer []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.silence)) // It fails only if the read will.
	return c.Conn.Read(buffer)
}

func (c *watchedConn) Write(data []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.silence))
	return c.Conn.Write(data)
}
