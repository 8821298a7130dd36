package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
	_ "modernc.org/sqlite" // registers the driver

	"boqd/migrations"
)

// engine is all that differs between the two databases, placeholders aside.
type engine struct {
	readers, writers *sql.DB
	postgres         bool
	file             string // SQLite only
}

// postgresSession overrides server defaults that boqd cannot work under:
// a parked row must be on disk before its message leaves MQ, a frozen instance must lose its locks,
// and pages must be read in index order, whatever the statistics of a table that has just filled say.
const postgresSession = `
	SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
	SET default_transaction_isolation = 'read committed';
	SET idle_in_transaction_session_timeout = '10s';
	SET plan_cache_mode = force_custom_plan;
	SET random_page_cost = 1.1;
	SET enable_bitmapscan = off;
	SET jit = off`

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
	return engine{readers: readers, writers: writers, postgres: true}, nil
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
	return engine{readers: pool(readers, 4), writers: pool(writers, 1), file: path}, nil
}

func pool(db *sql.DB, size int) *sql.DB {
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	db.SetConnMaxIdleTime(time.Minute)
	return db
}

// Migrate creates the database's tables or brings them up to date. Instances may run it together.
func (s *Store) Migrate(ctx context.Context) error {
	if s.file != "" {
		if err := createPrivateFile(s.file); err != nil {
			return fmt.Errorf("create database: %w", err)
		}
	}
	migrator, err := s.migrator()
	if err != nil {
		return err
	}
	// SQLite has no lock to hold across migrations, so the loser of a race fails and looks again.
	for attempt := 1; ; attempt++ {
		if _, err = migrator.Up(ctx); err == nil {
			break
		}
		if s.postgres || attempt == 5 {
			return fmt.Errorf("migrate database: %w", err)
		}
		time.Sleep(time.Duration(attempt) * 20 * time.Millisecond)
	}
	stored, known, err := migrator.GetVersions(ctx)
	if err == nil && stored > known {
		return fmt.Errorf("the database has schema version %d, but this boqd knows only %d: upgrade boqd", stored, known)
	}
	return err
}

// Exists reports whether Migrate has ever run, without changing anything.
func (s *Store) Exists(ctx context.Context) (exists bool, err error) {
	query := `SELECT to_regclass('entry') IS NOT NULL`
	if s.file != "" {
		if _, err := os.Stat(s.file); errors.Is(err, fs.ErrNotExist) {
			return false, nil
		}
		query = `SELECT count(*) > 0 FROM sqlite_schema WHERE name = 'entry'`
	}
	return exists, s.get(ctx, sqlf(query), &exists)
}

func (s *Store) migrator() (*goose.Provider, error) {
	folder, dialect := "sqlite", goose.DialectSQLite3
	options := []goose.ProviderOption{goose.WithTableName("boqd_schema_version")}
	if s.postgres {
		locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 120))
		if err != nil {
			return nil, err
		}
		folder, dialect, options = "postgres", goose.DialectPostgres, append(options, goose.WithSessionLocker(locker))
	}
	files, err := fs.Sub(migrations.Files, folder)
	if err != nil {
		return nil, err
	}
	return goose.NewProvider(dialect, s.writers, files, options...)
}

// createPrivateFile keeps message data from other users; SQLite's side files inherit the mode.
func createPrivateFile(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// Exclusive, because closing a file that SQLite has open would drop this process's locks on it.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}
