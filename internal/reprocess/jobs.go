package reprocess

import (
	"context"
	"maps"
	"time"

	"boqd/internal/fault"
	"boqd/internal/mq"
	"boqd/internal/store"
	"boqd/internal/wait"
)

const (
	// PollInterval is how often a worker looks for jobs and for operators' requests.
	PollInterval = 500 * time.Millisecond
	// blockedJobRetry is how often a job tries a destination that takes nothing.
	blockedJobRetry = 2 * time.Second
)

// Agenda is the work that awaits a worker.
type Agenda struct {
	Queue store.Queue
	// JobDueAt is when some replay can next move; it is zero if there is none.
	JobDueAt time.Time
	// JobsBlocked is what holds that replay up, if its destination does.
	JobsBlocked *fault.Fault
}

// Agenda needs no lock.
func (w *Worker) Agenda(ctx context.Context) (Agenda, error) {
	q, job, err := w.nextJob(ctx)
	if job == nil {
		return Agenda{Queue: q}, err
	}
	agenda := Agenda{Queue: q, JobDueAt: w.turns.dueAt(job)}
	if put := w.turns.postponed[job.ID]; put.until.After(w.Store.Now()) {
		agenda.JobsBlocked = put.cause
	}
	return agenda, nil
}

// nextJob returns the replay whose turn it is, or nil.
func (w *Worker) nextJob(ctx context.Context) (store.Queue, *store.Job, error) {
	q, err := w.Store.Queue(ctx, w.QueueID)
	if err != nil || q.Paused {
		return q, nil, err
	}
	jobs, err := w.Store.LiveJobsOf(ctx, w.QueueID)
	return q, w.turns.choose(jobs, w.Store.Now()), err
}

// RunJobs runs replay batches, the jobs taking turns, until none is due soon or the deadline has passed.
// A job that is due gets one turn even after the deadline, so that passes in quick succession cannot starve it.
func (w *Worker) RunJobs(ctx context.Context, session *mq.Session, deadline time.Time) error {
	return w.withLock(ctx, session, func(locked *lockedSession) error {
		replayer := w.newReplayer(locked)
		for {
			_, job, err := w.nextJob(context.WithoutCancel(ctx))
			if job == nil {
				return err
			}
			left := w.turns.dueAt(job).Sub(w.Store.Now())
			isPostponed := w.turns.postponed[job.ID].until.After(job.NotBefore)
			switch {
			case left <= 0:
				err = replayer.takeTurn(ctx, job)
			case left > time.Second || isPostponed:
				return nil
			default: // a rate's short wait is not worth giving the lock up for
				wait.For(ctx, min(left, PollInterval))
			}
			if err != nil || ctx.Err() != nil || !w.Store.Now().Before(deadline) {
				return err
			}
		}
	})
}

// jobTurns lets a queue's replays take turns.
type jobTurns struct {
	last      int64 // the job that had the last turn
	postponed map[int64]postponement
}

// postponement is a job's short wait before this worker looks at it again.
type postponement struct {
	until time.Time
	cause *fault.Fault
}

// choose returns the next of the replays that are due, or else the one that is due soonest. jobs are oldest first.
func (t *jobTurns) choose(jobs []store.Job, now time.Time) *store.Job {
	var firstDue, soonest *store.Job
	for i := range jobs {
		job := &jobs[i]
		// A stopping job may be waiting for its last batch to be settled, which taking the lock does.
		if job.Kind != store.Replay || job.State != store.Running && job.State != store.Stopping {
			continue
		}
		isDue := !t.dueAt(job).After(now)
		switch {
		case isDue && job.ID > t.last:
			return job
		case isDue && firstDue == nil:
			firstDue = job
		case soonest == nil || t.dueAt(job).Before(t.dueAt(soonest)):
			soonest = job
		}
	}
	if firstDue != nil {
		return firstDue
	}
	return soonest
}

func (t *jobTurns) dueAt(job *store.Job) time.Time {
	due := job.CreatedAt.Add(-24 * time.Hour) // in the past, whatever the clock of the job's creator says
	for _, at := range []time.Time{job.NotBefore, t.postponed[job.ID].until} {
		if at.After(due) {
			due = at
		}
	}
	return due
}

func (t *jobTurns) postpone(jobID int64, cause *fault.Fault, now time.Time) {
	if t.postponed == nil {
		t.postponed = map[int64]postponement{}
	}
	maps.DeleteFunc(t.postponed, func(_ int64, p postponement) bool { return p.until.Before(now) })
	t.postponed[jobID] = postponement{now.Add(blockedJobRetry), cause}
}
