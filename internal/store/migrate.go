package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/pressly/goose/v3"

	"boqd/migrations"
)

const versionTable = "boqd_schema_version"

// Schema is how a database's format compares with the one that this boqd writes.
type Schema int

// A database that has a newer format is an error.
const (
	NoSchema Schema = iota
	OlderSchema
	CurrentSchema
)

// ErrNoDatabase means that no boqd has used the database yet.
var ErrNoDatabase = errors.New("DatabaseUrl names no boqd database: check the setting, or start boqd run, which creates one")

// Schema looks at the database without changing anything.
func (s *Store) Schema(ctx context.Context) (Schema, error) {
	hasTable := sqlf(`SELECT to_regclass(?) IS NOT NULL`, versionTable)
	if !s.postgres {
		if _, err := os.Stat(s.file.path); errors.Is(err, fs.ErrNotExist) {
			return NoSchema, nil
		}
		hasTable = sqlf(`SELECT count(*) > 0 FROM sqlite_schema WHERE name = ?`, versionTable)
	}
	var exists bool
	if err := s.get(ctx, hasTable, &exists); err != nil || !exists {
		return NoSchema, err
	}
	var stored int
	if err := s.get(ctx, sqlf(`SELECT coalesce(max(version_id), 0) FROM `+versionTable), &stored); err != nil {
		return NoSchema, err
	}
	switch known := len(s.migrationFiles()); {
	case stored > known:
		return NoSchema, classify(fmt.Errorf("the database has schema version %d, but this boqd knows only %d: upgrade boqd", stored, known))
	case stored == known:
		return CurrentSchema, nil
	case stored == 0:
		return NoSchema, nil
	}
	return OlderSchema, nil
}

// CheckWritable finds out whether Migrate and a worker could write, without writing.
func (s *Store) CheckWritable(ctx context.Context) error {
	if !s.postgres {
		return classify(canWriteBeside(s.file.path))
	}
	var writable bool
	err := s.get(ctx, sqlf(`
		SELECT current_setting('transaction_read_only') = 'off' AND CASE WHEN to_regclass('queue') IS NULL
			THEN coalesce(has_schema_privilege(current_schema(), 'CREATE'), false) ELSE has_table_privilege('queue', 'UPDATE') END`), &writable)
	if err == nil && !writable {
		return classify(errors.New("the database is read-only, or its user may not create or change boqd's tables"))
	}
	return err
}

// Attach readies the database for a command. It creates none, and migrates only if that shuts no running instance out.
func (s *Store) Attach(ctx context.Context, logger *slog.Logger) error {
	switch schema, err := s.Schema(ctx); {
	case err != nil || schema == CurrentSchema:
		return err
	case schema == NoSchema:
		return ErrNoDatabase
	}
	var running bool
	if err := s.get(ctx, sqlf(`SELECT count(*) > 0 FROM instance WHERE heard_at > ?`, s.Now().Add(-instanceLifetime)), &running); err != nil {
		return err
	}
	if running {
		return errors.New("an older boqd is running on this database: upgrade the instances first, or use that version's commands")
	}
	return s.Migrate(ctx, logger)
}

// Migrate creates the database's tables or brings them up to date. Instances may run it together.
func (s *Store) Migrate(ctx context.Context, logger *slog.Logger) error {
	schema, err := s.Schema(ctx)
	if schema == CurrentSchema {
		return nil
	}
	if err != nil && s.postgres {
		return err
	}
	if schema == NoSchema {
		logger = slog.New(slog.DiscardHandler) // an empty database takes no time
	}
	if !s.postgres {
		if err := createPrivateFile(s.file.path); err != nil {
			return classify(fmt.Errorf("create database: %w", err))
		}
	}
	migrator, err := s.migrator(logger)
	if err != nil {
		return err
	}
	// Neither SQLite nor a pooler has a lock to hold across migrations, so the loser of a race fails and looks again.
	for attempt := 1; ; attempt++ {
		if _, err = migrator.Up(ctx); err == nil {
			break
		}
		if attempt == 5 {
			return classify(fmt.Errorf("migrate database: %w", err))
		}
		time.Sleep(time.Duration(attempt) * 20 * time.Millisecond)
	}
	_, err = s.Schema(ctx) // which refuses a newer one
	return err
}

func (s *Store) migrationFiles() []string {
	folder := "sqlite"
	if s.postgres {
		folder = "postgres"
	}
	files, _ := fs.Glob(migrations.Files, folder+"/*.sql") // embedded files cannot fail to be read
	return files
}

func (s *Store) migrator(logger *slog.Logger) (*goose.Provider, error) {
	dialect := goose.DialectSQLite3
	options := []goose.ProviderOption{goose.WithTableName(versionTable)}
	if s.postgres {
		dialect = goose.DialectPostgres
	}
	for i, file := range s.migrationFiles() {
		up := func(ctx context.Context, tx *sql.Tx) error {
			return runMigration(ctx, tx, file, logger.With("format", i+1))
		}
		options = append(options, goose.WithGoMigrations(goose.NewGoMigration(int64(i+1), &goose.GoFunc{RunTx: up}, nil)))
	}
	return goose.NewProvider(dialect, s.engine.pool(), nil, options...)
}

// runMigration runs a file a step at a time, since a million rows take long enough for someone to wonder.
func runMigration(ctx context.Context, tx *sql.Tx, file string, logger *slog.Logger) error {
	text, err := fs.ReadFile(migrations.Files, file)
	if err != nil {
		return err
	}
	started := time.Now()
	steps := strings.Split(string(text), "\n-- Step: ")
	for i, step := range steps {
		if i > 0 {
			var name string
			name, step, _ = strings.Cut(step, "\n")
			logger.Info("migrating the database", "step", i, "of", len(steps)-1, "doing", name)
		}
		if _, err := tx.ExecContext(ctx, step); err != nil {
			return err
		}
	}
	logger.Info("migrated the database", "seconds", time.Since(started).Round(time.Millisecond).Seconds())
	return nil
}
