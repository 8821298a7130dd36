package store

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"net/url"
	"path/filepath"
	"time"

	"modernc.org/sqlite"
)

type sqliteEngine struct {
	readers, writers *sql.DB
	file             *sqliteFile
}

// SQLite has no hash function, and the migration to format 2 needs one.
func init() {
	sqlite.MustRegisterDeterministicScalarFunction("boqd_digest", 2, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
		mqmd, _ := args[0].([]byte)
		dataHash, _ := args[1].([]byte)
		sum := digest(mqmd, dataHash)
		return sum[:], nil
	})
}

func openSQLite(path string) (*sqliteEngine, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "file", Path: path, RawQuery: url.Values{
		"mode":    {"rw"},
		"_txlock": {"immediate"},
		"_pragma": {
			"busy_timeout(60000)", "journal_mode(wal)", "synchronous(full)", "foreign_keys(on)",
			"temp_store(memory)", "journal_size_limit(67108864)",
		},
	}.Encode()}
	readers, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	// SQLite has one writer. Queueing for it here is fair, which its own busy wait is not.
	writers, err := sql.Open("sqlite", address.String()+"&_pragma=cache_size(-8000)&_pragma=wal_autocheckpoint(8000)")
	if err != nil {
		return nil, err
	}
	return &sqliteEngine{readers: limited(readers, 5), writers: limited(writers, 1), file: &sqliteFile{path: path, readers: readers}}, nil
}

func limited(db *sql.DB, size int) *sql.DB {
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	db.SetConnMaxIdleTime(time.Minute)
	return db
}

func (e *sqliteEngine) pool() *sql.DB { return e.writers }

func (e *sqliteEngine) close() error { return e.file.close(e.readers, e.writers) }

func (e *sqliteEngine) query(ctx context.Context, text string, args []any, read func(rows) error) error {
	return querySQLite(ctx, e.readers, text, args, read)
}

func (e *sqliteEngine) transact(ctx context.Context, body func(transaction) error) error {
	tx, err := e.writers.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := body(sqliteTransaction{tx}); err != nil {
		return err
	}
	return tx.Commit()
}

type sqliteTransaction struct{ tx *sql.Tx }

func (t sqliteTransaction) exec(ctx context.Context, text string, args []any) (int64, error) {
	result, err := t.tx.ExecContext(ctx, text, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (t sqliteTransaction) query(ctx context.Context, text string, args []any, read func(rows) error) error {
	return querySQLite(ctx, t.tx, text, args, read)
}

// poolOrTransaction is a *sql.DB or a *sql.Tx.
type poolOrTransaction interface {
	QueryContext(ctx context.Context, text string, args ...any) (*sql.Rows, error)
}

func querySQLite(ctx context.Context, db poolOrTransaction, text string, args []any, read func(rows) error) error {
	found, err := db.QueryContext(ctx, text, args...)
	if err != nil {
		return err
	}
	defer found.Close()
	return cmp.Or(read(found), found.Err())
}
