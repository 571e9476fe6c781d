package database

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/retry"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// DB is a database. It is safe for concurrent use.
type DB struct {
	Kind          Kind
	url, password string
	pool          *pool
}

// opened has one DB for each way to reach a database, since every table that is unpickled opens its catalog again.
var opened sync.Map

// Open checks the options uri, jdbc.* and client-pool-size. It makes no request.
func Open(options spec.Options) (*DB, error) {
	s, err := parse(options)
	if err != nil {
		return nil, err
	}
	reader := options.Reader()
	size := option.ClientPoolSize.Get(reader)
	if err := reader.Err(); err != nil {
		return nil, err
	}
	var found connector
	switch s.kind {
	case SQLite:
		size = 1
		found, err = newSQLite(s)
	case PostgreSQL:
		found, err = newPostgreSQL(s)
	case MySQL:
		found, err = newMySQL(s)
	}
	if err != nil {
		return nil, err
	}
	db := &DB{Kind: s.kind, url: s.url, password: s.properties["password"].value, pool: newPool(found, size)}
	shared, _ := opened.LoadOrStore(fmt.Sprintf("%q %q %d", s.url, s.properties, size), db)
	return shared.(*DB), nil
}

// Query returns the rows of a statement, as text.
func (db *DB) Query(ctx context.Context, text string, values ...any) ([][]string, error) {
	s, err := db.Session(ctx)
	if err != nil {
		return nil, err
	}
	defer s.Close(ctx)
	return s.Query(ctx, text, values...)
}

// Exec runs a statement, and returns how many rows it touched.
func (db *DB) Exec(ctx context.Context, text string, values ...any) (touched int64, err error) {
	err = db.repeatIfContended(ctx, func(s *Session) (err error) {
		touched, err = s.Exec(ctx, text, values...)
		return err
	})
	return touched, err
}

// Transact runs some statements as one. It may call work more than once.
func (db *DB) Transact(ctx context.Context, work func(s *Session) error) error {
	return db.repeatIfContended(ctx, func(s *Session) error {
		if err := s.Begin(ctx); err != nil {
			return err
		}
		if err := work(s); err != nil {
			return err
		}
		return s.commit(ctx)
	})
}

var afterContention = retry.Policy{Attempts: 8, FirstWait: 5 * time.Millisecond}

func (db *DB) repeatIfContended(ctx context.Context, work func(s *Session) error) error {
	_, err := afterContention.Do(ctx, func() (retry.Verdict, error) {
		s, err := db.Session(ctx)
		if err != nil {
			return retry.Stop, err
		}
		defer s.Close(ctx)
		err = work(s)
		if errors.Is(err, ErrContended) {
			return retry.Transient, err
		}
		return retry.Stop, err
	})
	return err
}
