package webhook

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"boqd/internal/config"
	"boqd/internal/store"
	"boqd/internal/store/storetest"
	"boqd/migrations"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachHookGetsOnlyItsEventsAndQueues(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		f := setUp(t, engine)
		queues := []store.Queue{f.queue, f.serve("B.BOQ"), f.serve("C.BOQ"), storetest.Queue(t, f.store, "ANOTHERS.BOQ")}
		hooks := []config.Webhook{f.settings.Webhooks[0], f.settings.Webhooks[0]}
		hooks[0].Events = []string{"rows.expiring"}
		hooks[1].Events = []string{"queue.recovered"}
		hooks[1].Queues = []string{"A.BOQ@QM2", "B.BOQ", "C.BOQ@QM1"}
		f.settings.Webhooks = hooks
		require.Empty(t, f.after(0))
		for _, q := range queues {
			for _, kind := range []store.EventType{store.MessagesParked, store.QueueRecovered, store.RowsExpiring} {
				f.addTo(q, kind, store.EventData{Messages: 1})
			}
		}
		var got []string
		for _, r := range f.after(0) {
			got = append(got, fmt.Sprint(r.Data.Queue, " ", r.Type))
		}
		assert.ElementsMatch(t, []string{
			"A.BOQ rows.expiring", "B.BOQ rows.expiring", "C.BOQ rows.expiring", "B.BOQ queue.recovered", "C.BOQ queue.recovered",
		}, got)
	})
}

func TestSettingsMayChangeBetweenPolls(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		f := setUp(t, engine)
		added := f.serve("B.BOQ")
		f.addTo(added, store.QueueRecovered, store.EventData{}) // before the sender has heard of the queue
		f.add(store.QueueRecovered, store.EventData{})
		f.settings.QueueIDs = []int64{added.QueueID}
		f.settings.PublicURL = ""
		got := append(f.after(time.Second), f.after(time.Second)...)
		assert.Equal(t, []string{"B.BOQ on QM1: no longer blocked."}, texts(got))

		f.settings.Webhooks = nil
		f.addTo(added, store.QueueRecovered, store.EventData{})
		assert.Empty(t, f.after(time.Second))
	})
}

func TestAHungReceiverDelaysNoOther(t *testing.T) {
	f := setUp(t, storetest.SQLite)
	release := make(chan struct{})
	hung := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-release }))
	defer hung.Close()
	f.settings.Webhooks = append([]config.Webhook{{URL: config.Secret(hung.URL), Format: config.FormatSlack}}, f.settings.Webhooks...)
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { f.sender.Run(ctx) })
	defer close(release)
	defer running.Wait()
	defer stop()
	for i := 1; i <= 3; i++ {
		f.add(store.RowsExpiring, store.EventData{Messages: i})
		assert.Equal(t, i, f.await().Data.Messages)
	}
}

func TestAFailedEventIsRetriedAcrossARestart(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		f := setUp(t, engine)
		f.add(store.RowsExpiring, store.EventData{Messages: 1})
		f.add(store.RowsExpiring, store.EventData{Messages: 2})
		f.status.Store(http.StatusTemporaryRedirect)
		first := f.after(0)
		require.Len(t, first, 1)
		f.status.Store(hangUp)
		assert.Empty(t, f.after(4*time.Second))
		assert.Equal(t, first, f.after(time.Second))
		assert.Empty(t, f.after(9*time.Second), "the wait grows")
		f.status.Store(echo)
		assert.Equal(t, first, f.after(time.Second))
		f.status.Store(http.StatusTooManyRequests)
		assert.Equal(t, first, f.after(20*time.Second))
		assert.Empty(t, f.after(119*time.Second), "it asked for two minutes")

		f.start()
		f.status.Store(http.StatusOK)
		got := f.after(time.Second)
		require.Len(t, got, 2)
		assert.Equal(t, first[0], got[0])
		assert.NotEqual(t, got[0].id, got[1].id)

		assert.Contains(t, f.log.String(), "status 307")
		assert.NotContains(t, f.log.String(), secretPath)
		var cursor string
		require.NoError(t, storetest.SQL(t, f.databaseURL).QueryRow(`SELECT webhook FROM webhook_cursor`).Scan(&cursor))
		assert.NotContains(t, cursor, secretPath)
	})
}

func TestAnEventIsGivenUpAfterThreeDays(t *testing.T) {
	f := setUp(t, storetest.SQLite)
	f.status.Store(http.StatusInternalServerError)
	f.add(store.MessagesParked, store.EventData{Messages: 1})
	require.Len(t, f.after(71*time.Hour), 1)
	assert.NotContains(t, f.log.String(), "given up")
	f.add(store.QueueRecovered, store.EventData{})
	require.Len(t, f.after(time.Hour), 1)
	assert.Contains(t, f.log.String(), "given up")
	got := f.after(time.Second)
	require.Len(t, got, 1)
	assert.Equal(t, store.QueueRecovered, got[0].Type)
}

func TestTwoInstancesSendEachEventOnce(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		f := setUp(t, engine)
		const events = 30
		for i := range events {
			f.add(store.RowsExpiring, store.EventData{Messages: i})
		}
		ctx, stop := context.WithCancel(t.Context())
		var instances sync.WaitGroup
		defer instances.Wait()
		defer stop()
		for _, sender := range []*Sender{f.sender, f.newSender(f.open())} {
			instances.Go(func() { sender.Run(ctx) })
		}
		for i := range events {
			require.Equal(t, i, f.await().Data.Messages)
		}
		stop()
		instances.Wait()
		assert.Empty(t, f.drain())
	})
}

func TestADeadInstancesClaimIsTakenOver(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		f := setUp(t, engine)
		f.add(store.RowsExpiring, store.EventData{Messages: 1})
		stale, err := f.store.ClaimDelivery(t.Context(), f.queue.QueueID, cursorName(f.settings.Webhooks, 0), claimFor, func(store.Event) bool { return true })
		require.NoError(t, err)
		assert.Empty(t, f.after(claimFor-time.Second))
		assert.Len(t, f.after(time.Second), 1)

		f.add(store.RowsExpiring, store.EventData{Messages: 2})
		f.status.Store(http.StatusBadGateway)
		require.Len(t, f.after(0), 1)
		require.NoError(t, f.store.FinishDelivery(t.Context(), stale))
		assert.Len(t, f.after(firstRetry), 1, "a late answer to the first alert must not settle the second")
	})
}

func TestUndeliveredEventsOfFormat1AreSentOnce(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		f := newFixture(t, engine.URL(t))
		schema, err := migrations.Files.ReadFile(string(engine) + "/001_schema.sql")
		require.NoError(t, err)
		db := storetest.SQL(t, f.databaseURL)
		_, err = db.Exec(string(schema) + `
			CREATE TABLE boqd_schema_version (id serial, version_id bigint, is_applied boolean, tstamp timestamp DEFAULT CURRENT_TIMESTAMP);
			INSERT INTO boqd_schema_version (version_id, is_applied) VALUES (0, true), (1, true);
			INSERT INTO queue (queue_manager, name, uid, profile) VALUES ('QM1', 'A.BOQ', 'uid', '{}');
			INSERT INTO event (queue_id, at, type, actor, note, job_id, data) VALUES
				(1, 1798880000000, 'messages.parked', '', '', 0, '{"messages": 1}'),
				(1, 1798880060000, 'messages.parked', '', '', 0, '{"messages": 2}'),
				(1, 1798880120000, 'queue.recovered', '', '', 0, '{}');`)
		require.NoError(t, err)
		_, err = db.Exec(`INSERT INTO webhook_cursor VALUES (1, $1, 1, 3, 0)`, cursorName(f.settings.Webhooks, 0))
		require.NoError(t, err)

		f.start()
		got := f.after(0)
		require.Len(t, got, 2)
		assert.Equal(t, "evt_1798880060000_2", got[0].id)
		assert.Equal(t, 2, got[0].Data.Messages)
		assert.Equal(t, store.QueueRecovered, got[1].Type)
		assert.Empty(t, f.after(2*time.Hour))
	})
}
