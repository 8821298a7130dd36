// Package store keeps messages' records, the data of parked ones, jobs and the audit log in PostgreSQL or SQLite.
//
// Every write first locks its queue's row. That one rule orders a queue's jobs, expiry and worker,
// keeps them free of deadlocks, and is where a worker's epoch is checked.
package store

import (
	"cmp"
	"context"
	"crypto/rand"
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
	engine engine
	file   *sqliteFile // nil for PostgreSQL
	// Now is the clock that dates jobs, events and heartbeats.
	Now func() time.Time
	// Unrecorded, if set, gives the overview a queue's fault that the database could not store.
	Unrecorded func(QueueRef) *fault.Fault

	// visibleQueues, unless nil, are the only queues that exist for this view of the database.
	visibleQueues []int64
}

// Open prepares to use the database at a postgres:// or sqlite: URL. It does not connect.
func Open(url string) (*Store, error) {
	if path, isSQLite := strings.CutPrefix(url, "sqlite:"); isSQLite {
		e, err := openSQLite(path)
		if err != nil {
			return nil, err
		}
		return &Store{session: session{db: e}, engine: e, file: e.file, Now: time.Now}, nil
	}
	e, err := openPostgres(url)
	if err != nil {
		return nil, err
	}
	return &Store{session: session{db: e, postgres: true}, engine: e, Now: time.Now}, nil
}

// Close closes the database's connections.
func (s *Store) Close() error { return s.engine.close() }

// Ping reports whether the database answers, has boqd's tables, and is still the one on disk.
func (s *Store) Ping(ctx context.Context) error {
	if err := s.CheckFile(); err != nil {
		return err
	}
	var queues int
	return s.get(ctx, sqlf(`SELECT count(*) FROM queue`), &queues)
}

// CheckFile fails if an SQLite file has been deleted or replaced since it was first written to.
func (s *Store) CheckFile() error {
	if s.postgres {
		return nil
	}
	return s.file.check()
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
		lock := sqlf(`UPDATE queue SET lease_epoch = lease_epoch WHERE id = ? AND ? RETURNING lease_epoch`, queueID, s.visible("id"))
		if !tx.get(lock, &tx.epoch) {
			return fmt.Errorf("queue %d: %w", queueID, ErrNotFound)
		}
		return body(tx)
	})
}

// revision gives the locked queue a revision above every queue's. Records carry the revision of their last change,
// which is how a job leaves out what has changed since its preview. It reads all queues, so an idle pass never asks for it.
func (tx *txn) revision() int64 {
	if tx.raisedTo == 0 {
		tx.get(sqlf(`UPDATE queue SET revision = 1 + (SELECT max(revision) FROM queue) WHERE id = ? RETURNING revision`, tx.queueID), &tx.raisedTo)
	}
	return tx.raisedTo
}

// transact returns nil only once the transaction is committed to the database that DatabaseUrl names.
func (s *Store) transact(ctx context.Context, body func(*txn) error) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if s.postgres {
		return s.commit(ctx, body)
	}
	if err := s.file.watch(ctx); err != nil {
		return err
	}
	// The first look keeps a replaced file from being written to, and the second covers the commit itself.
	if err := s.file.check(); err != nil {
		return err
	}
	err := s.commit(ctx, func(tx *txn) error {
		tx.raiseCounter()
		if !s.file.setbackNoted.Load() {
			s.file.noteSetback(tx)
		}
		return body(tx)
	})
	if err != nil {
		return err
	}
	s.file.setbackNoted.Store(true)
	return s.file.check()
}

func (s *Store) commit(ctx context.Context, body func(*txn) error) error {
	var failure error // of the body, whose errors are classed already
	err := s.engine.transact(ctx, func(db transaction) error {
		tx := &txn{ctx: ctx, db: db, session: session{db: db, postgres: s.postgres}, now: s.Now()}
		failure = body(tx)
		if tx.err != nil {
			failure = markRefusal(tx.err)
		}
		return failure
	})
	return cmp.Or(failure, classify(err))
}

func randomBytes(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.Read(b) // never fails
	return b
}
