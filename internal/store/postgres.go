package store

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"golang.org/x/sync/semaphore"

	"boqd/internal/wait"
)

// boqd keeps nothing in a session: no setting, prepared statement or lock. A pooler such as PgBouncer
// gives each transaction any session, so every transaction and query brings what it needs.

// plannerSettings make pages and lookups follow their indexes, whatever the statistics of a table that has just filled say.
const plannerSettings = `
	SELECT set_config('random_page_cost', '1.1', true), set_config('enable_bitmapscan', 'off', true),
		set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true), set_config('plan_cache_mode', 'force_custom_plan', true)`

// beginTransaction overrides server defaults that boqd cannot work under:
// a parked row must be on disk before its message leaves MQ, and a frozen instance must lose its locks.
const beginTransaction = `
	BEGIN ISOLATION LEVEL READ COMMITTED;
	SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';
	SET LOCAL idle_in_transaction_session_timeout = '10s';` + plannerSettings

// Queries and transactions have a limit each, so that busy pages cannot keep a worker waiting with a unit of work open.
const (
	maxQueries      = 5
	maxTransactions = 4
)

// connectionIdleTime brings a quiet instance down to the one connection that its polling keeps in use.
const connectionIdleTime = 2 * time.Second

type postgres struct {
	db                    *sql.DB
	settings              atomic.Pointer[pgx.ConnConfig]
	queries, transactions *semaphore.Weighted
}

func parsePostgresURL(address string) (*pgx.ConnConfig, error) {
	settings, err := pgx.ParseConfig(address)
	if err != nil {
		// The driver's message quotes the URL, and cannot find the password in a malformed one.
		return nil, errors.New("DatabaseUrl is not a valid postgres:// URL, or names a certificate that cannot be read")
	}
	if settings.ConnectTimeout == 0 {
		settings.ConnectTimeout = 5 * time.Second
	}
	settings.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	return settings, nil
}

func openPostgres(address string) (*postgres, error) {
	settings, err := parsePostgresURL(address)
	if err != nil {
		return nil, err
	}
	p := &postgres{queries: semaphore.NewWeighted(maxQueries), transactions: semaphore.NewWeighted(maxTransactions)}
	p.settings.Store(settings)
	p.db = stdlib.OpenDB(*settings, stdlib.OptionBeforeConnect(func(_ context.Context, next *pgx.ConnConfig) error {
		*next = *p.settings.Load().Copy()
		return nil
	}))
	p.db.SetMaxIdleConns(maxQueries + maxTransactions)
	p.db.SetConnMaxIdleTime(connectionIdleTime)
	return p, nil
}

// UseURL makes new connections follow a changed DatabaseUrl, such as one with a new password.
// It reports false, and changes nothing, if the URL may name another database.
func (s *Store) UseURL(address string) bool {
	p, isPostgres := s.engine.(*postgres)
	next, err := parsePostgresURL(address)
	if !isPostgres || err != nil {
		return false
	}
	now := p.settings.Load()
	// The user counts, because it can choose the schema.
	isSame := next.Host == now.Host && next.Port == now.Port && next.Database == now.Database && next.User == now.User &&
		maps.Equal(next.RuntimeParams, now.RuntimeParams)
	if isSame {
		p.settings.Store(next)
	}
	return isSame
}

func (p *postgres) pool() *sql.DB { return p.db }

func (p *postgres) close() error { return p.db.Close() }

// query sends the settings and the query together, so that they are one transaction and one round trip.
func (p *postgres) query(ctx context.Context, text string, args []any, read func(rows) error) error {
	return p.withConnection(ctx, p.queries, func(conn *pgx.Conn) error {
		var both pgx.Batch
		both.Queue(plannerSettings)
		both.Queue(text, args...).Query(func(found pgx.Rows) error { return read(postgresRows{found}) })
		return conn.SendBatch(ctx, &both).Close()
	})
}

func (p *postgres) transact(ctx context.Context, body func(transaction) error) error {
	return p.withConnection(ctx, p.transactions, func(conn *pgx.Conn) error {
		return pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{BeginQuery: beginTransaction}, func(tx pgx.Tx) error {
			return body(postgresTransaction{tx})
		})
	})
}

func (p *postgres) withConnection(ctx context.Context, limit *semaphore.Weighted, use func(*pgx.Conn) error) error {
	if err := limit.Acquire(ctx, 1); err != nil {
		return err
	}
	defer limit.Release(1)
	conn, err := p.awaitConnection(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Raw(func(driverConn any) error { return use(driverConn.(*stdlib.Conn).Conn()) })
}

// awaitConnection waits out a server that has none to spare. One of this instance's own may come free first.
func (p *postgres) awaitConnection(ctx context.Context) (*sql.Conn, error) {
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		conn, err := p.db.Conn(ctx)
		if state, _ := codes(err); state != tooManyConnections || !wait.For(ctx, pause/2+rand.N(pause)) {
			return conn, err
		}
	}
}

type postgresTransaction struct{ tx pgx.Tx }

func (t postgresTransaction) exec(ctx context.Context, text string, args []any) (int64, error) {
	result, err := t.tx.Exec(ctx, text, args...)
	return result.RowsAffected(), err
}

func (t postgresTransaction) query(ctx context.Context, text string, args []any, read func(rows) error) error {
	found, err := t.tx.Query(ctx, text, args...)
	if err != nil {
		return err
	}
	defer found.Close()
	return read(postgresRows{found})
}

type postgresRows struct{ pgx.Rows }

// Err leaves out a failure of Scan, as database/sql does.
func (r postgresRows) Err() error {
	if errors.As(r.Rows.Err(), new(pgx.ScanArgError)) {
		return nil
	}
	return r.Rows.Err()
}
