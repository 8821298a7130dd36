package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"boqd/migrations"
)

// Migrate creates the database's tables or brings them up to date. Instances may run it together.
func (s *Store) Migrate(ctx context.Context) error {
	if !s.postgres {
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
	if !s.postgres {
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
