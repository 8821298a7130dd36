package reprocess_test

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"boqd/internal/config"
	"boqd/internal/daemon"
	"boqd/internal/message"
	"boqd/internal/message/messagetest"
	"boqd/internal/mq"
	"boqd/internal/mq/sim"
	"boqd/internal/reprocess"
	"boqd/internal/service"
	"boqd/internal/store"
	"boqd/internal/store/storetest"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.checks", "20") // unless the command line says otherwise, as `make soak` does
	storetest.Main(m)
}

const req = "ORDERS.REQ"

var (
	ctx    = context.Background()
	worlds atomic.Int64
)

// world is a worker with a simulated queue manager, a real database and a clock that tests move.
type world struct {
	t        require.TestingT
	qm       *sim.QueueManager
	boq      string
	settings config.Settings
	store    *store.Store
	queueID  int64
	worker   *reprocess.Worker
	session  *mq.Session
	millis   atomic.Int64
}

// newWorld uses a queue of its own, so that worlds can follow one another in one database.
func newWorld(t require.TestingT, db *store.Store, configure func(*config.Settings)) *world {
	w := &world{t: t, qm: sim.New("QM1"), boq: fmt.Sprintf("ORDERS%d.BOQ", worlds.Add(1)), settings: config.Defaults(), store: db}
	w.millis.Store(time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC).UnixMilli())
	s := &w.settings
	s.QueueManagerName, s.Channel, s.ConnectionInfo, s.BackoutQueueName, s.QueueName = "QM1", "APP", "127.0.0.1(1414)", w.boq, req
	if configure != nil {
		configure(s)
	}
	require.NoError(t, s.Validate())
	db.Now = w.now
	w.qm.SetClock(w.now)
	w.qm.Define(req, sim.QueueSpec{MaxDepth: 100_000})
	w.qm.Define(w.boq, sim.QueueSpec{MaxDepth: 100_000})
	q, err := db.Register(ctx, "QM1", w.boq, service.Profile(*s), true)
	require.NoError(t, err)
	w.queueID = q.QueueID
	w.restart()
	return w
}

func onEach(t *testing.T, configure func(*config.Settings), test func(*testing.T, *world)) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) { test(t, newWorld(t, engine.Open(t), configure)) })
}

// onSQLite is for behaviour that does not depend on the engine.
func onSQLite(t *testing.T, configure func(*config.Settings)) *world {
	t.Parallel()
	return newWorld(t, storetest.SQLite.Open(t), configure)
}

func (w *world) now() time.Time          { return time.UnixMilli(w.millis.Load()).UTC() }
func (w *world) advance(d time.Duration) { w.millis.Add(d.Milliseconds()) }

// restart forgets all that the worker had in memory.
func (w *world) restart() {
	describer, err := service.Profile(w.settings).Describer(nil)
	require.NoError(w.t, err)
	w.worker = &reprocess.Worker{
		Settings: &w.settings, Store: w.store, QueueID: w.queueID, Instance: "test", Describer: describer, Logger: slog.New(slog.DiscardHandler),
	}
}

// withSession connects if need be, and disconnects as the daemon does.
func (w *world) withSession(work func(*mq.Session) error) (err error) {
	if w.session == nil {
		if w.session, err = daemon.Endpoint(w.settings, w.qm.Connect).Dial(nil); err != nil {
			return err
		}
	}
	if err = work(w.session); mq.ConnectionLost(err) {
		if w.session.Close() != nil {
			w.qm.CutAll() // the process exits
		}
		w.session = nil
	}
	return err
}

// tryPass makes a pass now, and moves the clock on to the next tick.
func (w *world) tryPass() (result reprocess.Result, err error) {
	defer w.advance(time.Minute)
	err = w.withSession(func(s *mq.Session) (err error) {
		result, err = w.worker.Pass(ctx, s, w.now(), nil)
		return err
	})
	return result, err
}

func (w *world) pass() reprocess.Result {
	result, err := w.tryPass()
	require.NoError(w.t, err)
	require.True(w.t, result.Complete)
	return result
}

func (w *world) tryJobs() error {
	return w.withSession(func(s *mq.Session) error { return w.worker.RunJobs(ctx, s, w.now().Add(time.Hour)) })
}

func (w *world) add(messages ...message.Message) {
	for _, m := range messages {
		w.qm.Add(w.boq, m)
	}
}

// bounce is a consumer that fails on everything.
func (w *world) bounce() []message.Message {
	delivered := w.qm.Drain(req)
	w.add(delivered...)
	return delivered
}

func (w *world) rows(state store.State) (rows []store.Row) {
	require.NoError(w.t, w.store.EachPage(ctx, store.Filter{Queue: w.boq, State: state}, true, func(page []store.Row) error {
		rows = append(rows, page...)
		return nil
	}))
	return rows
}

func (w *world) status() store.QueueStatus {
	status, err := w.store.Status(ctx, w.queueID)
	require.NoError(w.t, err)
	return status
}

// failOnce gives a fault to the nth call from now that matches.
func (w *world) failOnce(n int, matches func(sim.Call) bool, fault sim.Fault) {
	var seen atomic.Int64
	w.qm.Intercept(func(call sim.Call) sim.Fault {
		if matches(call) && seen.Add(1) == int64(n) {
			return fault
		}
		return sim.Fault{}
	})
}

func verb(name string) func(sim.Call) bool {
	return func(call sim.Call) bool { return call.Verb == name && !call.Browse }
}

// event is a business event with every descriptor field that a put would otherwise fill in.
func event(n int) message.Message {
	m := messagetest.Event("2027-01-02T10:00:00", fmt.Sprintf("A-%d", n))
	md := &m.Descriptor
	copy(md.MsgID[:], fmt.Sprintf("message %d", n))
	md.ReplyToQMgr, md.UserIdentifier, md.PutApplType, md.PutApplName = "QM1", "shop", 6, "storefront"
	md.PutDate, md.PutTime = "20270102", "10000000"
	return m
}

func events(from, to int) (messages []message.Message) {
	for n := from; n < to; n++ {
		messages = append(messages, event(n))
	}
	return messages
}

func withBody(m message.Message, body string) message.Message {
	m.Data = []byte(body)
	return m
}

func padded(m message.Message, bytes int) message.Message {
	return withBody(m, fmt.Sprintf("%-*s", bytes, m.Data))
}

// asSent leaves out what MQ must change.
func asSent(messages []message.Message) []message.Message {
	for i := range messages {
		messages[i].Descriptor.BackoutCount = 0
	}
	return messages
}

func withBadHeader(m message.Message) message.Message {
	m.Descriptor.Format = message.FormatRFH2
	return m
}
