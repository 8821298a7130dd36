package store

import (
	"context"
	"database/sql"
)

// engine is all that differs between the two databases, placeholders aside. Its errors are not classed yet.
type engine interface {
	querier
	// transact commits if body returns nil.
	transact(ctx context.Context, body func(transaction) error) error
	// pool is for the migration library.
	pool() *sql.DB
	close() error
}

// querier runs a query, and gives its rows to read.
type querier interface {
	query(ctx context.Context, text string, args []any, read func(rows) error) error
}

type transaction interface {
	querier
	// exec returns the number of rows changed.
	exec(ctx context.Context, text string, args []any) (int64, error)
}

// rows is what the results of both drivers have in common.
type rows interface {
	Next() bool
	Scan(dest ...any) error
	Err() error
}
