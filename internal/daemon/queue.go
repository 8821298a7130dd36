package daemon

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"boqd/internal/config"
	"boqd/internal/mq"
	"boqd/internal/reprocess"
	"boqd/internal/store"
)

// queue is one backout queue of this instance. One goroutine does its work, and only that touches the worker.
type queue struct {
	daemon        *Daemon
	manager, name string
	id            atomic.Int64 // 0 until it is registered
	logger        *slog.Logger
	stop          context.CancelFunc

	watchdog mq.Watchdog
	// What can be at fault: its connection, a call that does not return, and the queue or its destinations.
	connection, calls, queues *condition

	pending    atomic.Pointer[assignment] // settings that it takes on before its next turn
	reassigned chan struct{}
	hasWork    chan struct{} // a replay, or a request for a pass

	worker   reprocess.Worker
	unclosed *mq.Session // was lost, and could not be backed out yet
}

func (d *Daemon) newQueue(s config.Settings) *queue {
	q := &queue{
		daemon: d, manager: s.QueueManagerName, name: s.BackoutQueueName,
		logger:     d.Logger.With("queue", s.BackoutQueueName, "queue_manager", s.QueueManagerName),
		reassigned: make(chan struct{}, 1), hasWork: make(chan struct{}, 1),
	}
	q.connection = d.health.newCondition("connection", q.logger)
	q.calls = d.health.newCondition("mq_calls", q.logger)
	q.queues = d.health.newCondition("queues", q.logger)
	q.worker = reprocess.Worker{
		Store: d.store, Instance: d.instance, Logger: q.logger, Replayed: func(sent int) { d.metrics.ObserveReplay(q.ref(), sent) },
	}
	return q
}

func (q *queue) ref() store.QueueRef {
	return store.QueueRef{QueueID: q.id.Load(), QueueManager: q.manager, Queue: q.name}
}

// assign may be called from any goroutine.
func (q *queue) assign(a assignment) {
	q.pending.Store(&a)
	signal(q.reassigned)
}

// follow takes on settings.
func (q *queue) follow(a assignment) {
	q.worker.QueueID = q.id.Load()
	q.worker.Settings = &a.settings
	q.worker.Describer = a.describer
}

// inTurn runs work when the queue's turn has come.
func (q *queue) inTurn(ctx context.Context, work func() error) error {
	end, err := q.daemon.connections.awaitTurn(ctx, *q.worker.Settings)
	if err != nil {
		return err
	}
	defer end()
	return work()
}

// withSession lends work a session.
func (q *queue) withSession(ctx context.Context, work func(*mq.Session) error) error {
	if err := q.closeLostSession(); err != nil {
		return err
	}
	connections := q.daemon.connections
	lent, err := connections.borrow(ctx, *q.worker.Settings, &q.watchdog)
	if err != nil {
		return err
	}
	err = work(lent.Session)
	if mq.ConnectionLost(err) || !lent.IsAtRest() {
		connections.writeOff(lent)
		q.unclosed = lent.Session
		_ = q.closeLostSession() // the next turn tries again
	} else {
		connections.giveBack(lent)
	}
	return err
}

func (q *queue) closeLostSession() error {
	if q.unclosed == nil {
		return nil
	}
	err := q.unclosed.Close()
	if err == nil {
		q.unclosed = nil
	}
	return err
}

func (q *queue) pass(ctx context.Context, session *mq.Session, tick time.Time, wanted func(store.Queue) bool) (reprocess.Result, error) {
	result, err := q.worker.Pass(ctx, session, tick, wanted)
	if errors.Is(err, reprocess.ErrNotWanted) {
		return result, nil
	}
	q.daemon.hasPassed.Store(true)
	if !result.At.IsZero() {
		q.daemon.metrics.ObservePass(q.ref(), result.PassSummary)
	}
	if result.Retried+result.Poison+result.DeadLetter+result.Discarded > 0 {
		q.logger.Info("pass", "retried", result.Retried, "poison", result.Poison, "dead_letter", result.DeadLetter,
			"discarded", result.Discarded, "waiting", result.Waiting, "seconds", result.Seconds)
	}
	if err == nil {
		q.queues.report(result.Blocked)
	}
	return result, err
}
