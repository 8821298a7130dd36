// Package store keeps entries, parked messages, jobs and the audit log in PostgreSQL or SQLite.
//
// Every write first locks its queue's row. That one rule orders a queue's jobs, expiry and worker,
// keeps them free of deadlocks, and is where a worker's epoch is checked.
package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"boqd/internal/fault"
)

// callTimeout frees a worker, and so its MQ lock, from a database that stopped answering.
const callTimeout = 2 * time.Minute

// Store is a database of any number of queues. It is safe for concurrent use.
type Store struct {
	session
	engine
	// Now is the clock that dates jobs, events and heartbeats.
	Now func() time.Time
	// Unrecorded, if set, gives the overview a queue's fault that a full database could not store.
	Unrecorded func(QueueRef) *fault.Fault
}

// Open prepares to use the database at a postgres:// or sqlite: URL. It does not connect: Migrate does.
func Open(url string) (*Store, error) {
	open := openPostgres
	if path, isSQLite := strings.CutPrefix(url, "sqlite:"); isSQLite {
		open, url = openSQLite, path
	}
	e, err := open(url)
	if err != nil {
		return nil, err
	}
	return &Store{session: session{e.readers, e.file == ""}, engine: e, Now: time.Now}, nil
}

// Close closes the database's connections.
func (s *Store) Close() error { return errors.Join(s.readers.Close(), s.writers.Close()) }

// Ping reports whether the database answers and has boqd's tables.
func (s *Store) Ping(ctx context.Context) error {
	var queues int
	return s.get(ctx, sqlf(`SELECT count(*) FROM queue`), &queues)
}

// SessionKey returns the random key with which all instances sign dashboard sessions.
func (s *Store) SessionKey(ctx context.Context) (key []byte, err error) {
	err = s.transact(ctx, func(tx *txn) error {
		tx.exec(`INSERT INTO secret VALUES ('session', ?) ON CONFLICT DO NOTHING`, randomBytes(32))
		tx.get(sqlf(`SELECT value FROM secret WHERE name = 'session'`), &key)
		return nil
	})
	return key, err
}

// write runs a transaction that holds the lock on a queue's row.
func (s *Store) write(ctx context.Context, queueID int64, body func(*txn) error) error {
	return s.transact(ctx, func(tx *txn) error {
		tx.queueID = queueID
		if tx.exec(`UPDATE queue SET epoch = epoch WHERE id = ?`, queueID) == 0 {
			return fmt.Errorf("queue %d: %w", queueID, ErrNotFound)
		}
		return body(tx)
	})
}

func (s *Store) transact(ctx context.Context, body func(*txn) error) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	begun, err := s.writers.BeginTx(ctx, &sql.TxOptions{})
	if err != nil {
		return fmt.Errorf("begin transaction: %w", err)
	}
	defer func() { _ = begun.Rollback() }()

	tx := &txn{ctx: ctx, session: session{begun, s.postgres}, now: s.Now()}
	err = body(tx)
	if tx.err != nil {
		return markRefusal(tx.err)
	}
	if err != nil {
		return err
	}
	if err := begun.Commit(); err != nil {
		return fmt.Errorf("commit transaction: %w", err)
	}
	return nil
}

func randomBytes(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.Read(b) // never fails
	return b
}
