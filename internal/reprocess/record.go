package reprocess

import (
	"context"
	"slices"
	"time"

	"boqd/internal/store"
)

// keptRetryTimes bounds the times in a record. Its history has them all.
const keptRetryTimes = 50

// bookkeeper is the last stage of a pass. A dry run uses one that only adds up a plan.
type bookkeeper interface {
	// record takes note of messages that the pass is done with. backlog may be nil.
	record(ctx context.Context, items []*item, backlog *store.Backlog)
	// confirm takes note that the messages of some parked rows have left the queue.
	confirm(ctx context.Context, rows []int64)
	// pending ends when all that has been noted so far is written.
	pending() *task
}

// recorder is the bookkeeper of a real pass. It writes in the background and in order, while the next batch is moved.
type recorder struct {
	lease *store.Lease
	now   time.Time

	sends int64
	last  *task
}

func (r *recorder) record(ctx context.Context, items []*item, backlog *store.Backlog) {
	progress := store.Progress{Backlog: backlog}
	for _, it := range items {
		switch {
		case it.hasRow: // its park wrote its record
		case it.left:
			progress.Changes = append(progress.Changes, r.retried(it))
		case it.absent: // the next pass finds that it has gone
		case !waitsAsBefore(it):
			progress.Changes = append(progress.Changes, changeTo(store.Waiting, it, r.now))
		}
	}
	r.write(ctx, progress)
}

func (r *recorder) confirm(ctx context.Context, rows []int64) {
	r.write(ctx, store.Progress{Confirm: rows})
}

func (r *recorder) write(ctx context.Context, progress store.Progress) {
	progress.At = r.now
	earlier := r.last
	r.last = start(func() error {
		if err := earlier.wait(); err != nil {
			return err
		}
		// What MQ has committed is written down even if the worker is stopping.
		return r.lease.Record(context.WithoutCancel(ctx), progress)
	})
}

func (r *recorder) pending() *task { return r.last }

func (r *recorder) wait() error { return r.last.wait() }

func (r *recorder) retried(it *item) *store.Change {
	r.sends++
	c := changeTo(store.Retried, it, r.now)
	c.Attempts++
	kept := c.RetryTimes[max(len(c.RetryTimes)+1-keptRetryTimes, 0):]
	c.RetryTimes = slices.Concat(kept, []time.Time{r.now})
	c.Home = it.decision.Queue
	c.SendOrder = r.sends
	c.Steps = append(c.Steps, store.Step{At: r.now, Kind: store.Attempt, Attempt: c.Attempts, Rule: c.Rule, To: c.Home})
	return c
}

// waitsAsBefore reports whether a message's stored record is still true, so that nothing need be written for it.
func waitsAsBefore(it *item) bool {
	stored, decision := it.earlier, it.decision
	return it.wasWaiting && stored != nil && stored.Token == it.ref.Token &&
		stored.Reason == decision.Reason && stored.Rule == decision.Rule && stored.DueAt.Equal(decision.DueAt)
}

// changeTo is a message's record in a new state.
func changeTo(state store.State, it *item, now time.Time) *store.Change {
	c := &store.Change{Record: it.record, Facts: it.described.Facts, Earlier: it.earlier, Detail: it.decision.Detail}
	c.Message.Descriptor = it.descriptor
	if c.State != store.Waiting || state != store.Waiting {
		c.ChangedAt = now
	}
	c.State = state
	c.Reason = it.decision.Reason
	c.Rule = it.decision.Rule
	c.DueAt = time.Time{}
	if state == store.Waiting {
		c.DueAt = it.decision.DueAt
	}
	if it.match != "" {
		c.Steps = []store.Step{{At: now, Kind: store.CameBack, RecognisedBy: it.match}}
	}
	return c
}
