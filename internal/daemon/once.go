package daemon

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"boqd/internal/fault"
	"boqd/internal/mq"
	"boqd/internal/reprocess"
	"boqd/internal/store"
	"boqd/internal/wait"
)

// Pass is what one queue's pass did.
type Pass struct {
	store.QueueRef
	store.PassSummary
}

// Once makes one pass over each queue and runs its pending jobs. It fails if any of that was blocked.
// Where a sibling is at work, it waits for its turn.
func (d *Daemon) Once(ctx context.Context) ([]Pass, error) {
	e := d.estate.Load()
	made := make([]atomic.Pointer[Pass], len(e.queues))
	err := d.withinGrace(ctx, func() error {
		if err := d.prepare(ctx, e); err != nil {
			return err
		}
		var chores, queues sync.WaitGroup
		choresCtx, stopChores := context.WithCancel(ctx)
		defer chores.Wait()
		defer stopChores()
		d.startReporting(choresCtx, &chores)

		failures := make([]error, len(e.queues))
		for i, q := range e.queues {
			q.follow(q)
			queues.Go(func() { failures[i] = e.blame(q, q.once(ctx, &made[i])) })
		}
		queues.Wait()
		if ctx.Err() != nil {
			return errors.Join(failures...)
		}
		return errors.Join(errors.Join(failures...), d.store.Coordinate(ctx), d.expireWhereDue(ctx))
	})
	var passes []Pass
	for i := range made {
		if pass := made[i].Load(); pass != nil {
			passes = append(passes, *pass)
		}
	}
	return passes, err
}

// blame names the queue in an error, where there are several.
func (e *estate) blame(q assignment, err error) error {
	if err == nil || len(e.queues) == 1 {
		return err
	}
	return fmt.Errorf("%s: %w", q.ref().FullName(), err)
}

// once stores its pass in made as soon as that has ended, since a shutdown may not wait for the jobs.
func (q *queue) once(ctx context.Context, made *atomic.Pointer[Pass]) error {
	defer func() { _ = q.closeLostSession() }() // if it cannot back out, exiting does
	var result reprocess.Result
	err := q.afterSiblings(ctx, func(session *mq.Session) (err error) {
		result, err = q.pass(ctx, session, time.Now(), nil)
		return err
	})
	if !result.At.IsZero() {
		made.Store(&Pass{q.ref(), result.PassSummary})
	}
	if err == nil {
		err = errors.Join(q.daemon.store.Rehome(ctx, q.id.Load()), q.finishJobs(ctx))
	}
	if err == nil && result.Blocked != nil {
		return result.Blocked
	}
	return err
}

// afterSiblings repeats work for as long as a sibling holds the queue's lock.
func (q *queue) afterSiblings(ctx context.Context, work func(*mq.Session) error) error {
	for l := (&loop{}); ; wait.For(ctx, reprocess.PollInterval/5) {
		err := q.inTurn(ctx, func() error { return q.withSession(ctx, work) })
		if !fault.Is(err, fault.InUse) || ctx.Err() != nil || !q.leaveToSibling(ctx, l) {
			return err
		}
	}
}

func (q *queue) finishJobs(ctx context.Context) error {
	own := q.daemon.store.Only([]int64{q.id.Load()})
	runJobs := func(session *mq.Session) error { return q.worker.RunJobs(ctx, session, time.Now().Add(time.Hour)) }
	for ctx.Err() == nil {
		if err := own.Coordinate(ctx); err != nil {
			return err
		}
		agenda, err := q.worker.Agenda(ctx)
		if err != nil || agenda.JobDueAt.IsZero() {
			return err
		}
		if agenda.JobsBlocked != nil {
			return agenda.JobsBlocked
		}
		wait.For(ctx, time.Until(agenda.JobDueAt))
		if err := q.afterSiblings(ctx, runJobs); err != nil {
			return err
		}
	}
	return ctx.Err()
}
