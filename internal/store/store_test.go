package store_test

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"boqd/internal/fault"
	"boqd/internal/message"
	"boqd/internal/message/compose"
	"boqd/internal/message/messagetest"
	"boqd/internal/store"
	"boqd/internal/store/storetest"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.checks", "20") // each writes to a database
	storetest.Engines = append(storetest.Engines, storetest.PgBouncer)
	storetest.Main(m)
}

var (
	ctx      = context.Background()
	quiet    = slog.New(slog.DiscardHandler)
	operator = store.Actor{Name: "operator", Note: "why"}
)

const day = 24 * time.Hour

// fixture is a database with one queue, and a clock that tests move.
type fixture struct {
	*store.Store
	t     *testing.T
	url   string
	queue store.Queue
	now   time.Time
}

func onEach(t *testing.T, test func(*testing.T, *fixture)) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		f := &fixture{t: t, url: engine.URL(t), now: time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)}
		f.Store = storetest.Open(t, f.url)
		f.Now = func() time.Time { return f.now }
		f.queue = storetest.Queue(t, f.Store, "ORDERS.BOQ")
		test(t, f)
	})
}

func events(from, to int) (messages []message.Message) {
	for n := from; n < to; n++ {
		messages = append(messages, messagetest.Event("2027-01-02", fmt.Sprint("A-", n)))
	}
	return messages
}

func (f *fixture) park(state store.State, messages ...message.Message) []int64 {
	return storetest.Park(f.t, f.Store, f.queue, state, "a reason", messages...)
}

// parkUnconfirmed leaves a row as a crash before MQ's commit would.
func (f *fixture) parkUnconfirmed(q store.Queue, state store.State, reason string) int64 {
	id := storetest.Park(f.t, f.Store, q, state, reason, events(0, 1)...)[0]
	lease, err := f.Acquire(ctx, q.QueueID, "")
	require.NoError(f.t, err)
	require.NoError(f.t, lease.Park(ctx, nil, []store.Unconfirmed{{RowID: id}}))
	return id
}

func (f *fixture) ids(filter store.Filter) []int64 {
	ids := []int64{}
	require.NoError(f.t, f.EachPage(ctx, filter, true, func(rows []store.Row) error {
		for _, row := range rows {
			ids = append(ids, row.ID)
		}
		return nil
	}))
	return ids
}

func (f *fixture) act(kind store.JobKind, ids ...int64) store.Job {
	jobs, err := f.CreateJobs(ctx, store.JobRequest{Kind: kind, Filter: store.Filter{IDs: ids}, By: operator})
	require.NoError(f.t, err)
	require.Len(f.t, jobs, 1)
	return jobs[0]
}

func (f *fixture) status() store.QueueStatus {
	status, err := f.Status(ctx, f.queue.QueueID)
	require.NoError(f.t, err)
	return status
}

func (f *fixture) audit() (types []store.EventType) {
	events, err := f.Audit(ctx, 0, 100)
	require.NoError(f.t, err)
	for _, e := range events {
		types = append([]store.EventType{e.Type}, types...)
	}
	return types
}

func TestInstancesThatStartTogetherMigrateOnce(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		url := engine.URL(t)
		var instances errgroup.Group
		for range 4 {
			instances.Go(func() error {
				s, err := store.Open(url)
				if err != nil {
					return err
				}
				defer s.Close()
				if err := s.Migrate(ctx, quiet); err != nil {
					return err
				}
				_, err = s.Register(ctx, "QM1", "ORDERS.BOQ", store.Profile{}, true)
				return err
			})
		}
		require.NoError(t, instances.Wait())
		queues, err := storetest.Open(t, url).Overview(ctx)
		require.NoError(t, err)
		assert.Len(t, queues, 1)
	})
}

func TestASchemaFromALaterVersionIsRefused(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		_, err := storetest.SQL(t, f.url).Exec(`INSERT INTO boqd_schema_version (version_id, is_applied) VALUES (999, true)`)
		require.NoError(t, err)
		assert.ErrorContains(t, f.Migrate(ctx, quiet), "upgrade boqd")
	})
}

func TestAnSQLiteFileIsPrivateAndMayHaveAnyName(t *testing.T) {
	path := t.TempDir() + "/a b?#%/ñ.db"
	s, err := store.Open("sqlite:" + path)
	require.NoError(t, err)
	defer s.Close()
	assert.ErrorIs(t, s.Attach(ctx, quiet), store.ErrNoDatabase)
	assert.NoFileExists(t, path)
	require.NoError(t, s.Migrate(ctx, quiet))
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	assert.Positive(t, info.Size())
}

func TestAMalformedURLDoesNotShowItsPassword(t *testing.T) {
	_, err := store.Open("postgres://boqd:se/cret@db:port/boqd")
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "cret")
}

func TestAnyMessageComesBackExactly(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		odd := messagetest.Event("2027", strings.Repeat("ñ", 5000))
		odd.Descriptor.PutApplName, odd.Descriptor.ApplIdentityData = "\xff\x00x", " leading"
		messages := []message.Message{odd, compose.Text("\x00\xff"), {Descriptor: message.NewDescriptor()}}
		for i, id := range f.park(store.DeadLetter, messages...) {
			stored := storetest.Message(t, f.Store, id)
			assert.Equal(t, messages[i].Descriptor, stored.Descriptor)
			assert.Equal(t, string(messages[i].Data), string(stored.Data))
		}
		var rows int
		require.NoError(t, storetest.SQL(t, f.url).QueryRow(`SELECT count(*) FROM dead_letter_queue WHERE backout_queue = 'ORDERS.BOQ'`).Scan(&rows))
		assert.Equal(t, 3, rows)
	})
}

func TestAQueuesStateFollowsItsInstances(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		id, down := f.queue.QueueID, fault.New(fault.Unreachable, "QM1", nil)
		assert.Equal(t, store.NoInstance, f.status().State)
		require.NoError(t, f.Heartbeat(ctx, map[int64]store.Instance{id: {ID: "a", Fault: down}}))
		require.NoError(t, f.Heartbeat(ctx, map[int64]store.Instance{id: {ID: "a", Fault: down}}))
		assert.Equal(t, store.Blocked, f.status().State)
		require.NoError(t, f.Heartbeat(ctx, map[int64]store.Instance{id: {ID: "b"}}))
		assert.Equal(t, store.Idle, f.status().State, "one connection is enough")
		_, err := f.Acquire(ctx, id, "b")
		require.NoError(t, err)
		assert.Equal(t, store.Working, f.status().State)
		require.NoError(t, f.SetPaused(ctx, "ORDERS.BOQ", true, operator))
		assert.Equal(t, store.Paused, f.status().State)
		f.now = f.now.Add(time.Minute)
		assert.Equal(t, store.NoInstance, f.status().State)
		assert.Equal(t, []store.EventType{store.QueueBlocked, store.QueueRecovered, store.QueuePaused}, f.audit())
	})
}
