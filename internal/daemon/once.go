package daemon

import (
	"context"
	"errors"
	"sync"
	"time"

	"boqd/internal/fault"
	"boqd/internal/reprocess"
	"boqd/internal/wait"
)

// Once makes one pass and runs the queue's pending jobs. It fails if any of that was blocked.
// Where a sibling is at work, it waits for its turn.
func (d *Daemon) Once(ctx context.Context) (result reprocess.Result, err error) {
	results := make(chan reprocess.Result, 1)
	err = d.withinGrace(ctx, func() error {
		if err := d.prepareDatabase(ctx); err != nil {
			return err
		}
		if err := d.connect(); err != nil {
			return err
		}
		var chores sync.WaitGroup
		choresCtx, stopChores := context.WithCancel(ctx)
		defer chores.Wait()
		defer stopChores()
		d.startReporting(choresCtx, &chores)

		var result reprocess.Result
		err := d.inTurn(ctx, func() (err error) {
			result, err = d.pass(ctx, time.Now(), nil)
			return err
		})
		results <- result
		if err == nil {
			err = errors.Join(d.store.Rehome(ctx, d.worker.QueueID), d.finishJobs(ctx), d.store.Coordinate(ctx), d.expireIfDue(ctx))
		}
		if err == nil && result.Blocked != nil {
			return result.Blocked
		}
		return err
	})
	select {
	case result = <-results:
	default:
	}
	return result, err
}

// inTurn repeats work for as long as a sibling holds the queue's lock.
func (d *Daemon) inTurn(ctx context.Context, work func() error) error {
	for t := (&turn{}); ; wait.For(ctx, reprocess.PollInterval/5) {
		err := work()
		if f := fault.Of(err); f == nil || f.Kind != fault.InUse || ctx.Err() != nil || !d.leaveToSibling(ctx, t) {
			return err
		}
	}
}

func (d *Daemon) finishJobs(ctx context.Context) error {
	for ctx.Err() == nil {
		if err := d.store.Coordinate(ctx); err != nil {
			return err
		}
		agenda, err := d.worker.Agenda(ctx)
		if err != nil || agenda.JobDueAt.IsZero() {
			return err
		}
		if agenda.JobsBlocked != nil {
			return agenda.JobsBlocked
		}
		wait.For(ctx, time.Until(agenda.JobDueAt))
		if err := d.inTurn(ctx, func() error { return d.worker.RunJobs(ctx, d.session, time.Now().Add(time.Hour)) }); err != nil {
			return err
		}
	}
	return ctx.Err()
}
