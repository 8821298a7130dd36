package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"boqd/internal/config"
	"boqd/internal/fault"
	"boqd/internal/store"
	"boqd/internal/store/storetest"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) { storetest.Main(m) }

const (
	signingKey = "whsec_dGVzdC1rZXktdGVzdC1rZXktdGVzdC1rZXk="
	secretPath = "/hooks/private-token"
	hangUp     = -1
)

// fixture is a queue with one hook, whose receiver verifies signatures and answers with status.
type fixture struct {
	t           *testing.T
	databaseURL string
	store       *store.Store
	queueID     int64
	hooks       []config.Webhook
	now         time.Time
	status      atomic.Int32
	received    chan payload
	log         bytes.Buffer
}

func setUp(t *testing.T, engine storetest.Engine) *fixture {
	f := &fixture{t: t, databaseURL: engine.URL(t), now: time.Date(2027, 1, 2, 10, 0, 0, 0, time.UTC), received: make(chan payload, 100)}
	f.restart()
	f.queueID = storetest.Queue(t, f.store, "A.BOQ").QueueID
	f.status.Store(http.StatusNoContent)
	verifier, err := standardwebhooks.NewWebhook(signingKey)
	require.NoError(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		assert.Equal(t, secretPath, r.URL.Path)
		assert.NoError(t, verifier.Verify(body, r.Header))
		p := payload{id: r.Header.Get("webhook-id")}
		assert.NoError(t, json.Unmarshal(body, &p))
		f.received <- p
		if f.status.Load() == hangUp {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(int(f.status.Load()))
	}))
	t.Cleanup(server.Close)
	f.hooks = []config.Webhook{{URL: config.Secret(server.URL + secretPath), Secret: signingKey}}
	f.add(store.MessagesParked, store.EventData{Messages: 99}) // from before the hook existed
	f.subscribe()
	return f
}

func (f *fixture) restart() {
	f.store = storetest.Open(f.t, f.databaseURL)
	f.store.Now = func() time.Time { return f.now }
}

func (f *fixture) subscribe() {
	require.NoError(f.t, Subscribe(f.t.Context(), f.store, f.queueID, f.hooks))
}

func (f *fixture) add(kind store.EventType, data store.EventData) {
	require.NoError(f.t, f.store.AddEvent(f.t.Context(), f.queueID, kind, store.Actor{}, data))
}

// after moves the clock, polls once, and returns what the receiver got.
func (f *fixture) after(wait time.Duration) (got []payload) {
	f.now = f.now.Add(wait)
	for i, hook := range f.hooks {
		c := courier{f.store, f.queueID, hook, cursorName(f.hooks, i), "https://ops.example/dashboard", slog.New(slog.NewTextHandler(&f.log, nil))}
		require.NoError(f.t, c.deliverDue(f.t.Context()))
	}
	for len(f.received) > 0 {
		got = append(got, <-f.received)
	}
	return got
}

func TestEventsAreWordedAndSentInOrder(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		f := setUp(t, engine)
		f.add(store.MessagesParked, store.EventData{Messages: 1})
		f.add(store.QueuePaused, store.EventData{})
		f.add(store.JobFinished, store.EventData{Kind: store.Replay, State: store.Completed, Messages: 3, Succeeded: 2, Failed: 1})
		f.add(store.QueueBlocked, store.EventData{Fault: fault.New(fault.QueueMissing, "<!channel>", nil)})
		f.add(store.QueueRecovered, store.EventData{})
		f.add(store.RowsExpiring, store.EventData{Messages: 4})

		got := f.after(time.Second)
		require.Len(t, got, 5)
		for i, text := range []string{"1 message parked.", "2 of 3 messages succeeded, 1 failed", "Queue (!channel) does not exist", "no longer", "4 messages will expire"} {
			assert.Contains(t, got[i].Text, text)
		}
		body, err := json.Marshal(got[0])
		require.NoError(t, err)
		assert.JSONEq(t, `{"type": "messages.parked", "timestamp": "2027-01-02T10:00:00Z",
			"text": "A.BOQ on QM1: 1 message parked. https://ops.example/dashboard",
			"data": {"queue_manager": "QM1", "queue": "A.BOQ", "messages": 1, "dashboard": "https://ops.example/dashboard"}}`, string(body))
		assert.Empty(t, f.after(time.Hour))
	})
}

func TestEachHookGetsOnlyItsEvents(t *testing.T) {
	f := setUp(t, storetest.SQLite)
	f.hooks = append(f.hooks, f.hooks[0])
	f.hooks[0].Events, f.hooks[1].Events = []string{config.EventRowsExpiring}, []string{config.EventQueueRecovered}
	f.subscribe()
	for _, kind := range []store.EventType{store.MessagesParked, store.QueueRecovered, store.RowsExpiring} {
		f.add(kind, store.EventData{})
	}
	got := f.after(0)
	require.Len(t, got, 2)
	assert.Equal(t, []store.EventType{store.RowsExpiring, store.QueueRecovered}, []store.EventType{got[0].Type, got[1].Type})
}

func TestAFailedEventIsRetriedAcrossARestart(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		f := setUp(t, engine)
		f.add(store.MessagesParked, store.EventData{Messages: 1})
		f.add(store.MessagesParked, store.EventData{Messages: 2})
		f.status.Store(http.StatusTemporaryRedirect)
		first := f.after(0)
		require.Len(t, first, 1)
		f.status.Store(hangUp)
		assert.Empty(t, f.after(4*time.Second))
		assert.Equal(t, first, f.after(time.Second))
		assert.Empty(t, f.after(9*time.Second), "the wait grows")

		require.NoError(t, f.store.Close())
		f.restart()
		f.subscribe()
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
	got := f.after(time.Hour)
	require.Len(t, got, 2)
	assert.Equal(t, store.QueueRecovered, got[1].Type)
	assert.Contains(t, f.log.String(), "given up")
}

func TestTwoInstancesSendEachEventOnce(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		f := setUp(t, engine)
		const events = 30
		for i := range events {
			f.add(store.MessagesParked, store.EventData{Messages: i})
		}
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		var instances sync.WaitGroup
		for range 2 {
			s := storetest.Open(t, f.databaseURL)
			instances.Go(func() { Run(ctx, s, f.queueID, f.hooks, "", slog.New(slog.DiscardHandler)) })
		}
		for i := range events {
			select {
			case got := <-f.received:
				require.Equal(t, i, got.Data.Messages)
			case <-time.After(time.Minute):
				require.FailNow(t, "an event never arrived", "event %d", i)
			}
		}
		stop()
		instances.Wait()
		assert.Empty(t, f.received)
	})
}
