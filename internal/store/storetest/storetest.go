// Package storetest gives each test a private database on each engine.
package storetest

import (
	"context"
	"crypto/rand"
	"database/sql"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/require"

	"boqd/internal/store"
)

// Engine is a database engine by name.
type Engine string

// The two engines, and PostgreSQL behind a pooler.
const (
	SQLite    Engine = "sqlite"
	Postgres  Engine = "postgres"
	PgBouncer Engine = "pgbouncer"
)

// Engines lists those that OnEach uses. A package's TestMain may add to them.
var Engines = []Engine{SQLite, Postgres}

// Main runs a package's tests and then stops the PostgreSQL that they started. Call it from TestMain.
func Main(m *testing.M) {
	code := m.Run()
	stopPgBouncer()
	stopPostgres()
	os.Exit(code)
}

// OnEach runs a test on each engine, in parallel.
func OnEach(t *testing.T, test func(*testing.T, Engine)) {
	t.Parallel()
	for _, engine := range Engines {
		t.Run(string(engine), func(t *testing.T) {
			t.Parallel()
			test(t, engine)
		})
	}
}

// URL returns the DatabaseUrl of a new, empty database that goes with the test.
func (e Engine) URL(t testing.TB) string {
	if e == SQLite {
		return "sqlite:" + filepath.Join(t.TempDir(), "boqd.db")
	}
	if e == PgBouncer {
		return Pooled(t, Postgres.URL(t))
	}
	server, err := sharedPostgres()
	if server == "" && err == nil {
		t.Skip("needs PostgreSQL: set BOQD_TEST_DATABASE_URL, or install it so that initdb is there")
	}
	require.NoError(t, err)
	admin, name := SQL(t, server), "boqd_test_"+strings.ToLower(rand.Text())
	_, err = admin.Exec("CREATE DATABASE " + name)
	require.NoError(t, err)
	if os.Getenv(urlVariable) != "" { // a throwaway server goes as a whole, which is quicker
		t.Cleanup(func() { _, _ = admin.Exec("DROP DATABASE " + name + " WITH (FORCE)") })
	}
	address, err := url.Parse(server)
	require.NoError(t, err)
	address.Path = "/" + name
	return address.String()
}

// Open returns a migrated store on a new database.
func (e Engine) Open(t testing.TB) *store.Store { return Open(t, e.URL(t)) }

// Open returns a migrated store on the given database, closed with the test.
func Open(t testing.TB, databaseURL string) *store.Store {
	s, err := store.Open(databaseURL)
	require.NoError(t, err)
	t.Cleanup(func() { _ = s.Close() })
	require.NoError(t, s.Migrate(context.Background(), slog.New(slog.DiscardHandler)))
	return s
}

// SQL opens a database as an operator's own client would.
func SQL(t testing.TB, databaseURL string) *sql.DB {
	var db *sql.DB
	if path, isSQLite := strings.CutPrefix(databaseURL, "sqlite:"); isSQLite {
		var err error
		db, err = sql.Open("sqlite", "file:"+path+"?_pragma=busy_timeout(10000)")
		require.NoError(t, err)
	} else {
		settings, err := pgx.ParseConfig(databaseURL)
		require.NoError(t, err)
		settings.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // a pooler keeps no prepared statement
		db = stdlib.OpenDB(*settings)
	}
	db.SetMaxIdleConns(0)
	t.Cleanup(func() { _ = db.Close() })
	return db
}
