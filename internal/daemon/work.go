package daemon

import (
	"context"
	"errors"
	"runtime/debug"
	"time"

	"boqd/internal/fault"
	"boqd/internal/mq"
	"boqd/internal/reprocess"
	"boqd/internal/store"
	"boqd/internal/wait"
)

// inUseGrace covers the moment between a sibling's taking the MQ lock and its saying so in the database.
const inUseGrace = 3 * time.Second

// turn is the worker's loop state.
type turn struct {
	ticker
	starting   bool // the owed pass is the one at start
	inUseSince time.Time
}

func (d *Daemon) newTurn() *turn {
	now := time.Now().Truncate(time.Millisecond)
	return &turn{ticker: ticker{d.Settings.Schedule, now, d.Settings.Schedule.Next(now)}, starting: true}
}

// work is the only goroutine that talks to MQ.
func (d *Daemon) work(ctx context.Context) {
	t := d.newTurn()
	for retry := (backoff{}); ctx.Err() == nil; {
		t.advance(time.Now())
		var pause time.Duration
		if f := d.account(ctx, t, d.step(ctx, t)); f != nil {
			pause = retry.after(f)
		} else {
			retry, pause = backoff{}, min(reprocess.PollInterval, time.Until(t.next))
		}
		wait.For(ctx, pause)
	}
}

// step makes the pass that is owed or was asked for, and gives jobs the time until the next one.
func (d *Daemon) step(ctx context.Context, t *turn) error {
	if err := d.store.CheckFile(); err != nil {
		return err
	}
	agenda, err := d.worker.Agenda(ctx)
	if err != nil {
		return err
	}
	if err := d.connect(); err != nil {
		return err
	}
	d.health.report(partConnection, nil)
	if !t.owed.IsZero() && t.served(agenda.Queue) {
		t.owed, t.starting = time.Time{}, false
		d.health.report(partQueue, agenda.Queue.Fault)
	}
	switch {
	case !t.owed.IsZero():
		_, err = d.pass(ctx, t.owed, func(q store.Queue) bool { return !t.served(q) })
	case agenda.Queue.PassRequested:
		_, err = d.pass(ctx, time.Now(), func(q store.Queue) bool { return q.PassRequested })
	}
	// On a short schedule a pass is always owed, so jobs cannot wait for a step that has none.
	if err == nil && !agenda.JobDueAt.IsZero() && time.Until(agenda.JobDueAt) <= 0 {
		err = d.worker.RunJobs(ctx, d.session, t.next)
	}
	return err
}

func (d *Daemon) pass(ctx context.Context, tick time.Time, wanted func(store.Queue) bool) (reprocess.Result, error) {
	result, err := d.worker.Pass(ctx, d.session, tick, wanted)
	if errors.Is(err, reprocess.ErrNotWanted) {
		return result, nil
	}
	defer debug.FreeOSMemory() // an idle Go program would hold on to a pass's heap for minutes
	if !result.At.IsZero() {
		d.metrics.ObservePass(result.PassSummary)
	}
	if result.Retried+result.Poison+result.DeadLetter+result.Discarded > 0 {
		d.Logger.Info("pass", "retried", result.Retried, "poison", result.Poison, "dead_letter", result.DeadLetter,
			"discarded", result.Discarded, "waiting", result.Waiting, "seconds", result.Seconds)
	}
	if err == nil {
		d.health.report(partQueue, result.Blocked)
	}
	return result, err
}

// account reports how a step went, and returns the fault, if any, that calls for a pause.
func (d *Daemon) account(ctx context.Context, t *turn, err error) *fault.Fault {
	f := fault.Of(err)
	if mq.ConnectionLost(err) {
		_ = d.disconnect() // the next connect tries again
	}
	if f == nil || f.Kind != fault.InUse {
		t.inUseSince = time.Time{}
	}
	switch {
	case ctx.Err() != nil, errors.Is(err, store.ErrFenced):
		return nil
	case f == nil:
		d.health.report(partDatabase, nil)
	case store.IsDatabaseFault(f):
		d.health.report(partDatabase, f)
	case d.session == nil:
		d.health.report(partConnection, f)
	case f.Kind == fault.InUse && d.leaveToSibling(ctx, t):
		return nil
	default:
		d.health.report(partQueue, f)
		_ = d.store.SetFault(ctx, d.worker.QueueID, f) // if the database is down too, the next step says so
	}
	return f
}

// leaveToSibling reports whether the queue's lock is, or may be, with another instance.
func (d *Daemon) leaveToSibling(ctx context.Context, t *turn) bool {
	atWork, _ := d.store.SiblingAtWork(ctx, d.worker.QueueID, d.worker.Instance)
	if atWork && t.starting {
		t.owed, t.starting = time.Time{}, false
	}
	if atWork || t.inUseSince.IsZero() {
		t.inUseSince = time.Now()
	}
	return time.Since(t.inUseSince) < inUseGrace
}
