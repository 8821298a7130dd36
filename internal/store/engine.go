package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net/url"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"modernc.org/sqlite"
)

// engine is all that differs between the two databases, placeholders aside.
type engine struct {
	readers, writers *sql.DB
	file             *sqliteFile // nil for PostgreSQL
}

// postgresSession overrides server defaults that boqd cannot work under:
// a parked row must be on disk before its message leaves MQ, a frozen instance must lose its locks,
// and pages must be read in index order, whatever the statistics of a table that has just filled say.
// Where the server has lz4, that stores large bodies half again as fast as its default does.
const postgresSession = `
	SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
	SET default_transaction_isolation = 'read committed';
	SET idle_in_transaction_session_timeout = '10s';
	SET plan_cache_mode = force_custom_plan;
	SET random_page_cost = 1.1;
	SET enable_bitmapscan = off;
	SET jit = off;
	SELECT set_config(name, 'lz4', false) FROM pg_settings WHERE name = 'default_toast_compression' AND 'lz4' = ANY (enumvals)`

func openPostgres(address string) (engine, error) {
	settings, err := pgx.ParseConfig(address)
	if err != nil {
		// The driver's message quotes the URL, and cannot find the password in a malformed one.
		return engine{}, errors.New("DatabaseUrl is not a valid postgres:// URL, or names a certificate that cannot be read")
	}
	if settings.ConnectTimeout == 0 {
		settings.ConnectTimeout = 5 * time.Second
	}
	setUp := stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, postgresSession)
		return err
	})
	// Two pools, so that busy pages cannot keep the worker waiting with a unit of work open.
	readers, writers := pool(stdlib.OpenDB(*settings, setUp), 4), pool(stdlib.OpenDB(*settings, setUp), 3)
	return engine{readers: readers, writers: writers}, nil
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

func openSQLite(path string) (engine, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return engine{}, err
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
		return engine{}, err
	}
	// SQLite has one writer. Queueing for it here is fair, which its own busy wait is not.
	writers, err := sql.Open("sqlite", address.String()+"&_pragma=cache_size(-8000)&_pragma=wal_autocheckpoint(8000)")
	if err != nil {
		return engine{}, err
	}
	return engine{readers: pool(readers, 5), writers: pool(writers, 1), file: &sqliteFile{path: path}}, nil
}

func pool(db *sql.DB, size int) *sql.DB {
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	db.SetConnMaxIdleTime(time.Minute)
	return db
}
