package webhook

import (
	"bytes"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"boqd/internal/config"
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

	// What a receiver can do in place of answering with a status.
	hangUp = -1
	echo   = -2
)

// received is a request. Its payload is blank for a chat format.
type received struct {
	payload
	id   string
	body string
}

// fixture is the queue A.BOQ with one hook, whose receiver verifies signatures and answers with status.
type fixture struct {
	t           *testing.T
	databaseURL string
	store       *store.Store
	sender      *Sender
	settings    Settings
	queue       store.Queue
	now         time.Time
	status      atomic.Int32
	received    chan received
	log         bytes.Buffer
}

func setUp(t *testing.T, engine storetest.Engine) *fixture {
	f := newFixture(t, engine.URL(t))
	f.start()
	f.add(store.MessagesParked, store.EventData{Messages: 99}) // from before the hook existed
	require.Empty(t, f.after(2*time.Minute))
	require.Empty(t, f.after(0))
	return f
}

func newFixture(t *testing.T, databaseURL string) *fixture {
	f := &fixture{t: t, databaseURL: databaseURL, now: time.Date(2027, 1, 2, 9, 58, 0, 0, time.UTC), received: make(chan received, 200)}
	f.status.Store(http.StatusNoContent)
	server := httptest.NewServer(http.HandlerFunc(f.receive))
	t.Cleanup(server.Close)
	f.settings.PublicURL = "https://ops.example/"
	f.settings.Webhooks = []config.Webhook{{URL: config.Secret(server.URL + secretPath), Format: config.FormatJSON, Secret: signingKey}}
	return f
}

func (f *fixture) receive(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	assert.Equal(f.t, secretPath, r.URL.Path)
	assert.Equal(f.t, "application/json", r.Header.Get("Content-Type"))
	got := received{id: r.Header.Get("webhook-id"), body: string(body)}
	assert.NoError(f.t, json.Unmarshal(body, &got.payload))
	if !got.Timestamp.IsZero() {
		verifier, _ := standardwebhooks.NewWebhook(signingKey)
		assert.NoError(f.t, verifier.Verify(body, r.Header))
	}
	f.received <- got
	switch status := int(f.status.Load()); status {
	case hangUp:
		panic(http.ErrAbortHandler)
	case echo:
		conn, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(conn, "POST "+r.RequestURI+" HTTP/1.1\r\n\r\n")
		_ = conn.Close()
	case http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "120")
		w.WriteHeader(status)
	default:
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
	}
}

// start does what a new process does.
func (f *fixture) start() {
	if f.store != nil {
		require.NoError(f.t, f.store.Close())
	}
	f.store = f.open()
	f.sender = f.newSender(f.store)
	f.queue = f.serve("A.BOQ")
}

func (f *fixture) open() *store.Store {
	s := storetest.Open(f.t, f.databaseURL)
	s.Now = func() time.Time { return f.now }
	return s
}

func (f *fixture) newSender(s *store.Store) *Sender {
	return NewSender(s, func() Settings { return f.settings }, slog.New(slog.NewTextHandler(&f.log, nil)))
}

func (f *fixture) serve(name string) store.Queue {
	q := storetest.Queue(f.t, f.store, name)
	f.settings.QueueIDs = append(f.settings.QueueIDs, q.QueueID)
	return q
}

func (f *fixture) useChat(format string) {
	f.settings.Webhooks[0].Format = format
	f.settings.Webhooks[0].Secret = ""
}

func (f *fixture) add(kind store.EventType, data store.EventData) { f.addTo(f.queue, kind, data) }

func (f *fixture) addTo(q store.Queue, kind store.EventType, data store.EventData) {
	require.NoError(f.t, f.store.AddEvent(f.t.Context(), q.QueueID, kind, store.Actor{}, data))
}

// after moves the clock, polls once, and returns what the receiver got.
func (f *fixture) after(wait time.Duration) []received {
	f.now = f.now.Add(wait)
	f.sender.poll(f.t.Context())
	f.sender.couriers.Wait()
	require.NotContains(f.t, f.log.String(), "outbox")
	return f.drain()
}

func (f *fixture) drain() (got []received) {
	for len(f.received) > 0 {
		got = append(got, <-f.received)
	}
	return got
}

func (f *fixture) await() received {
	select {
	case got := <-f.received:
		return got
	case <-time.After(10 * time.Second):
		require.FailNow(f.t, "nothing arrived")
		return received{}
	}
}

func texts(got []received) (lines []string) {
	for _, r := range got {
		lines = append(lines, r.Text)
	}
	return lines
}
