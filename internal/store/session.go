package store

import (
	"cmp"
	"context"
	"time"
)

// session runs statements on a pool or in a transaction.
type session struct {
	db       querier
	postgres bool
}

// each scans every row into dest and then calls visit.
func (s session) each(ctx context.Context, query statement, dest []any, visit func()) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	text, args := query.render(s.postgres)
	var unreadable error
	err := s.db.query(ctx, text, args, func(found rows) error {
		for found.Next() {
			if err := found.Scan(dest...); err != nil {
				// A value that cannot be read is that row's trouble, unless the query itself has ended.
				if found.Err() == nil {
					unreadable = err
				}
				return err
			}
			visit()
		}
		return found.Err()
	})
	return cmp.Or(unreadable, classify(err))
}

// get scans the one row of a query, or returns ErrNotFound.
func (s session) get(ctx context.Context, query statement, dest ...any) error {
	found := false
	if err := s.each(ctx, query, dest, func() { found = true }); err != nil || found {
		return err
	}
	return ErrNotFound
}

// all collects a query's rows. fields says where each column goes.
func all[Row any](ctx context.Context, s session, query statement, fields func(*Row) []any) ([]Row, error) {
	var row, blank Row
	rows := []Row{}
	err := s.each(ctx, query, fields(&row), func() {
		rows = append(rows, row)
		row = blank
	})
	return rows, err
}

func itself[Value any](v *Value) []any { return []any{v} }

// txn is a transaction that remembers its first error and skips every statement after it.
// That error, if any, is what the transaction returns, whatever its body does.
type txn struct {
	ctx      context.Context
	db       transaction
	session  session
	queueID  int64
	raisedTo int64 // the queue's revision, once this transaction has raised it
	epoch    int64 // of the queue's latest lease
	now      time.Time
	err      error
}

// exec returns the number of rows changed.
func (tx *txn) exec(text string, args ...any) int {
	if tx.err != nil {
		return 0
	}
	text, args = sqlf(text, args...).render(tx.session.postgres)
	changed, err := tx.db.exec(tx.ctx, text, args)
	tx.fail(classify(err))
	return int(changed)
}

// fail makes the transaction roll back with an error, unless it has one already or err is nil.
func (tx *txn) fail(err error) { tx.err = cmp.Or(tx.err, err) }

func (tx *txn) each(query statement, dest []any, visit func()) {
	if tx.err == nil {
		tx.err = tx.session.each(tx.ctx, query, dest, visit)
	}
}

func (tx *txn) get(query statement, dest ...any) (found bool) {
	tx.each(query, dest, func() { found = true })
	return found
}

func (tx *txn) ids(query statement) (ids []int64) {
	var id int64
	tx.each(query, []any{&id}, func() { ids = append(ids, id) })
	return ids
}
