package dashboard

import (
	"log/slog"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"boqd/internal/config"
	"boqd/internal/message"
	"boqd/internal/mq"
	"boqd/internal/mq/mqi"
	"boqd/internal/mq/sim"
	"boqd/internal/reprocess"
	"boqd/internal/service"
	"boqd/internal/store"

	"github.com/stretchr/testify/require"
)

const (
	backoutQueue = "ORDERS.BOQ"
	requestQueue = "ORDERS.REQ"
	paymentQueue = "PAY.REQ"
)

// servedSite is a site whose queue a real worker serves, on a simulated queue manager and a clock that tests move.
// Its pages therefore show what passes and replays write, and not what a test supposes that they do.
type servedSite struct {
	*site
	qm      *sim.QueueManager
	worker  *reprocess.Worker
	session *mq.Session
	millis  atomic.Int64
}

// newServedSite starts at noon, with no delay between retries unless configure sets one.
func newServedSite(t *testing.T, configure func(*config.Settings)) *servedSite {
	s := &servedSite{site: newSite(t), qm: sim.New("QM1")}
	s.millis.Store(time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC).UnixMilli())
	s.Now = func() time.Time { return time.UnixMilli(s.millis.Load()).UTC() }
	s.qm.SetClock(s.Now)
	for _, name := range []string{backoutQueue, requestQueue, paymentQueue} {
		s.qm.Define(name, sim.QueueSpec{})
	}

	settings := config.Defaults()
	settings.QueueManagerName = "QM1"
	settings.Channel = "SIMULATED"
	settings.ConnectionInfo = "localhost(1414)"
	settings.BackoutQueueName = backoutQueue
	settings.SleepDurationBetweenRetries = 0
	if configure != nil {
		configure(&settings)
	}
	require.NoError(t, settings.Validate())

	var err error
	s.queue, err = s.Register(t.Context(), "QM1", backoutQueue, service.Profile(settings), true)
	require.NoError(t, err)
	require.NoError(t, s.Rehome(t.Context(), s.queue.QueueID))
	describer, err := s.queue.Describer(nil)
	require.NoError(t, err)
	s.worker = &reprocess.Worker{
		Settings: &settings, Store: s.Store, QueueID: s.queue.QueueID, Instance: "one", Describer: describer, Logger: slog.New(slog.DiscardHandler),
	}
	endpoint := mq.Endpoint{Connect: s.qm.Connect, BackoutQueue: backoutQueue, Options: mqi.ConnectOptions{QueueManager: "QM1"}}
	s.session, err = endpoint.Dial(nil)
	require.NoError(t, err)
	t.Cleanup(func() { _ = s.session.Close() })
	return s
}

// advance moves the clock, and keeps the instance alive.
func (s *servedSite) advance(d time.Duration) {
	s.millis.Add(d.Milliseconds())
	require.NoError(s.t, s.Heartbeat(s.t.Context(), map[int64]store.Instance{s.queue.QueueID: {ID: "one"}}))
}

// pass makes a pass, and then a minute goes by.
func (s *servedSite) pass() {
	s.t.Helper()
	result, err := s.worker.Pass(s.t.Context(), s.session, s.Now(), nil)
	require.NoError(s.t, err)
	require.True(s.t, result.Complete)
	s.advance(time.Minute)
}

func (s *servedSite) runJobs() {
	s.t.Helper()
	require.NoError(s.t, s.worker.RunJobs(s.t.Context(), s.session, s.Now().Add(time.Hour)))
	require.NoError(s.t, s.Coordinate(s.t.Context()))
	s.advance(time.Minute)
}

func (s *servedSite) backOut(messages ...message.Message) {
	for _, m := range messages {
		s.qm.Add(backoutQueue, m)
	}
}

// consume empties a queue, and backs out the given messages' bodies.
func (s *servedSite) consume(queue string, failing ...message.Message) {
	for _, m := range s.qm.Drain(queue) {
		if slices.ContainsFunc(failing, func(f message.Message) bool { return slices.Equal(f.Data, m.Data) }) {
			s.backOut(m)
		}
	}
}

// backOutUncommitted is a consumer that hangs before its commit. It returns that commit.
func (s *servedSite) backOutUncommitted(messages ...message.Message) (commit func() error) {
	conn, err := s.qm.Connect(mqi.ConnectOptions{QueueManager: "QM1"})
	require.NoError(s.t, err)
	handle, err := conn.Open(mqi.Object{Queue: backoutQueue}, mqi.OpenOutput)
	require.NoError(s.t, err)
	for _, m := range messages {
		require.NoError(s.t, conn.Put(handle, mqi.PutRequest{Options: mqi.PutSyncpoint}, m))
	}
	return conn.Commit
}

// parkAtOnce is a configuration in which a message's first pass makes it poison.
func parkAtOnce(settings *config.Settings) { settings.RetryCount = 0 }

// routePayments is parkAtOnce, with a rule that gives the orders from another home.
func routePayments(settings *config.Settings) {
	parkAtOnce(settings)
	settings.Rules = []config.Rule{{Name: "payments", When: `body contains "A-9"`, Action: config.ActionRetry, Queue: paymentQueue}}
}
