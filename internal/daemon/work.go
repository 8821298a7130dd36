package daemon

import (
	"context"
	"errors"
	"time"

	"boqd/internal/fault"
	"boqd/internal/mq"
	"boqd/internal/reprocess"
	"boqd/internal/store"
)

const (
	// inUseGrace covers the moment between a sibling's taking the MQ lock and its saying so in the database.
	inUseGrace = 3 * time.Second
	// longestSleep bounds how late a clock that is set forward makes a pass.
	longestSleep = time.Minute
)

// loop is what a queue's goroutine remembers between its steps.
type loop struct {
	ticker
	starting   bool // the owed pass is the one at start
	inUseSince time.Time
	retry      backoff
}

// work makes the queue's passes and runs its replays until ctx ends. With nothing to do it only sleeps.
func (q *queue) work(ctx context.Context) {
	defer q.daemon.health.reportDatabase(q.ref().FullName(), nil)
	defer func() { _ = q.closeLostSession() }() // if it cannot back out, exiting does
	l := &loop{ticker: ticker{owed: time.Now().Truncate(time.Millisecond)}, starting: true}
	for mustLook := true; ctx.Err() == nil; {
		if a := q.pending.Swap(nil); a != nil {
			q.follow(*a)
			l.follow(a.settings.Schedule, time.Now())
		}
		l.advance(time.Now())
		var err error
		if mustLook || !l.owed.IsZero() {
			err = q.inTurn(ctx, func() error { return q.step(ctx, l) })
			err = q.account(ctx, l, err)
		}
		if err != nil {
			q.sleep(ctx, l.pauseAfter(err), nil)
			mustLook = true
			continue
		}
		l.retry = backoff{}
		mustLook = q.sleep(ctx, l.pause(), q.hasWork)
	}
}

// sleep ends early for new settings, and reports whether it did for work.
func (q *queue) sleep(ctx context.Context, pause time.Duration, hasWork <-chan struct{}) bool {
	select {
	case <-hasWork:
		return true
	case <-ctx.Done():
	case <-q.reassigned:
	case <-time.After(pause):
	}
	return false
}

// pause is short while a pass is owed, which it is until the database shows that some instance has begun it.
func (l *loop) pause() time.Duration {
	if l.owed.IsZero() {
		return min(time.Until(l.next), longestSleep)
	}
	return min(time.Until(l.next), reprocess.PollInterval)
}

func (l *loop) pauseAfter(err error) time.Duration {
	if refused, isDial := errors.AsType[*dialError](err); isDial {
		return time.Until(refused.retryAt)
	}
	return l.retry.after(fault.Of(err))
}

// step makes the pass that is owed or was asked for, and gives jobs the time until the next one.
func (q *queue) step(ctx context.Context, l *loop) error {
	if err := q.daemon.store.CheckFile(); err != nil {
		return err
	}
	agenda, err := q.worker.Agenda(ctx)
	if err != nil {
		return err
	}
	if !l.owed.IsZero() && l.served(agenda.Queue) {
		l.owed, l.starting = time.Time{}, false
		q.queues.report(agenda.Queue.Fault)
	}
	isJobDue := !agenda.JobDueAt.IsZero() && time.Until(agenda.JobDueAt) <= 0
	if l.owed.IsZero() && !agenda.Queue.PassRequested && !isJobDue && q.connection.fault() == nil {
		return nil
	}
	return q.withSession(ctx, func(session *mq.Session) (err error) {
		q.connection.report(nil)
		switch {
		case !l.owed.IsZero():
			_, err = q.pass(ctx, session, l.owed, func(stored store.Queue) bool { return !l.served(stored) })
		case agenda.Queue.PassRequested:
			_, err = q.pass(ctx, session, time.Now(), func(stored store.Queue) bool { return stored.PassRequested })
		}
		// On a short schedule a pass is always owed, so jobs cannot wait for a step that has none.
		if err == nil && isJobDue {
			err = q.worker.RunJobs(ctx, session, l.jobsDeadline())
		}
		return err
	})
}

// jobsDeadline lets new settings in, even on a schedule with few passes.
func (l *loop) jobsDeadline() time.Time {
	return time.Now().Add(min(time.Until(l.next), longestSleep))
}

// account reports how a step went, and returns its error if that calls for a pause.
func (q *queue) account(ctx context.Context, l *loop, err error) error {
	f := fault.Of(err)
	if !fault.Is(err, fault.InUse) {
		l.inUseSince = time.Time{}
	}
	switch {
	case ctx.Err() != nil, errors.Is(err, store.ErrFenced):
		return nil
	case f == nil || store.IsDatabaseFault(f):
		q.daemon.health.reportDatabase(q.ref().FullName(), f)
	case mq.ConnectionLost(err) || errors.As(err, new(*dialError)):
		// Otherwise a queue that cannot connect would keep an ended outage of the database alive for all.
		q.daemon.health.reportDatabase(q.ref().FullName(), nil)
		q.connection.report(f)
	case f.Kind == fault.InUse && q.leaveToSibling(ctx, l):
		return nil
	default:
		q.queues.report(f)
		// If the database is down too, the next step says so.
		if q.daemon.store.SetFault(ctx, q.id.Load(), f) == nil {
			q.daemon.health.reportDatabase(q.ref().FullName(), nil)
		}
	}
	return err
}

// leaveToSibling reports whether the queue's lock is, or may be, with another instance.
func (q *queue) leaveToSibling(ctx context.Context, l *loop) bool {
	atWork, _ := q.daemon.store.SiblingAtWork(ctx, q.id.Load(), q.daemon.instance)
	if atWork && l.starting {
		l.owed, l.starting = time.Time{}, false
	}
	if atWork || l.inUseSince.IsZero() {
		l.inUseSince = time.Now()
	}
	return time.Since(l.inUseSince) < inUseGrace
}
