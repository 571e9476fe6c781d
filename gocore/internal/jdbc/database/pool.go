package database

import (
	"context"
	"time"

	"github.com/paimon-go/paimon_go/gocore/internal/idle"
)

// statement has a question mark for each value, which is a string or an int64.
type statement struct {
	text      string
	values    []any
	givesRows bool
}

type result struct {
	rows    [][]string
	changed int64
}

type connector interface {
	connect(ctx context.Context) (connection, error)
}

// connection serves one caller at a time.
type connection interface {
	// run fails with a *refusal if the database answered. After any other error the connection is broken.
	run(ctx context.Context, s statement) (result, error)
	// isUsable is asked before an idle connection is used again.
	isUsable(ctx context.Context) bool
	mustStayOpen() bool
	close()
}

// pool bounds the sessions, and keeps idle connections.
type pool struct {
	connector
	// turns holds a token for each session that counts against the pool's size.
	turns chan struct{}
	idle  idle.Pool[anyConnection, connection]
}

// anyConnection is the one key of a pool, whose connections all lead to one database.
type anyConnection struct{}

func newPool(to connector, size int64) *pool {
	return &pool{
		connector: to, turns: make(chan struct{}, max(size, 1)),
		idle: idle.Pool[anyConnection, connection]{
			Lifetime: 30 * time.Second, Close: connection.close, MustStayOpen: connection.mustStayOpen,
		},
	}
}

func (p *pool) get(ctx context.Context) (connection, error) {
	for {
		c, found := p.idle.Take(anyConnection{})
		if !found {
			return p.connect(ctx)
		}
		if c.isUsable(ctx) {
			return c, nil
		}
		c.close()
	}
}

func (p *pool) put(c connection) { p.idle.Put(anyConnection{}, c) }
