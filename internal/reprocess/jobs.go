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
	agenda := Agenda{Queue: q, JobDueAt: w.dueAt(job)}
	if pause := w.jobPauses[job.ID]; pause.until.After(w.Store.Now()) {
		agenda.JobsBlocked = pause.cause
	}
	return agenda, err
}

// jobPause is a job's short wait before this worker looks at it again.
type jobPause struct {
	until time.Time
	cause *fault.Fault
}

// nextJob picks the replay whose turn it is: the next of those that are due, or else the one due soonest.
func (w *Worker) nextJob(ctx context.Context) (q store.Queue, next *store.Job, err error) {
	if q, err = w.Store.Queue(ctx, w.QueueID); err != nil || q.Paused {
		return q, nil, err
	}
	jobs, err := w.Store.LiveJobs(ctx)
	now := w.Store.Now()
	for _, job := range jobs {
		// A stopping job may be waiting for its last batch to be settled, which any shift does.
		if job.QueueID != w.QueueID || job.Kind != store.Replay || job.State != store.Running && job.State != store.Stopping {
			continue
		}
		switch due := w.dueAt(&job); {
		case next == nil, w.dueAt(next).After(now) && due.Before(w.dueAt(next)):
			next = &job
		case !due.After(now) && next.ID <= w.lastJob && job.ID > w.lastJob:
			next = &job
		}
	}
	return q, next, err
}

func (w *Worker) dueAt(job *store.Job) time.Time {
	due := job.CreatedAt.Add(-24 * time.Hour) // in the past, whatever the clock of the job's creator says
	for _, t := range []time.Time{job.NotBefore, w.jobPauses[job.ID].until} {
		if t.After(due) {
			due = t
		}
	}
	return due
}

// RunJobs runs replay batches, the jobs taking turns, until none is due soon or the deadline has passed.
func (w *Worker) RunJobs(ctx context.Context, session *mq.Session, deadline time.Time) error {
	return w.onShift(ctx, session, func(s *shift) error {
		for !s.stopping() && s.Store.Now().Before(deadline) {
			_, job, err := s.nextJob(s.ctx)
			if job == nil {
				return err
			}
			switch left := s.dueAt(job).Sub(s.Store.Now()); {
			case left > time.Second || left > 0 && s.jobPauses[job.ID].until.After(job.NotBefore):
				return nil
			case left > 0: // a rate's short wait is not worth giving the lock up for
				wait.For(s.life, min(left, PollInterval))
			default:
				if err := s.replayTurn(job, func([]store.Hash) {}); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (w *Worker) postpone(jobID int64, cause *fault.Fault) {
	now := w.Store.Now()
	if w.jobPauses == nil {
		w.jobPauses = map[int64]jobPause{}
	}
	maps.DeleteFunc(w.jobPauses, func(_ int64, p jobPause) bool { return p.until.Before(now) })
	w.jobPauses[jobID] = jobPause{now.Add(blockedJobRetry), cause}
}

// holdJob waits for a destination. Only a full one stops the job's timeout.
func (s *shift) holdJob(job *store.Job, cause error) error {
	if mq.ConnectionLost(cause) {
		return cause
	}
	f := FaultOf(cause)
	if job.Status != store.JobStatus(f.Kind) {
		s.Logger.Warn("replay is held up", "job", job.ID, "cause", f.Cause, "advice", f.Advice, "detail", f.Detail)
	}
	s.postpone(job.ID, f)
	s.closeDestinations() // the handle itself may be what has gone bad
	full := f.Kind == fault.QueueFull || f.Kind == fault.FillLimit
	return s.lease.DelayJob(s.ctx, job.ID, time.Time{}, store.JobStatus(f.Kind), full)
}

// trialLimit is how many messages a job on trial may send now. After the last of them it waits,
// looks at the queue, and lets the store judge.
func (s *shift) trialLimit(job *store.Job) (int, error) {
	sent, err := s.Store.Sent(s.ctx, job.ID)
	if err != nil || sent < job.Options.Trial {
		return job.Options.Trial - sent, err
	}
	if job.Status != store.StatusTrialWaiting {
		until := s.Store.Now().Add(time.Duration(job.Options.TrialWaitSeconds) * time.Second)
		return 0, s.lease.DelayJob(s.ctx, job.ID, until, store.StatusTrialWaiting, true)
	}
	depth, err := s.lock.Depth()
	if err != nil {
		return 0, err
	}
	err = s.survey(s.lock.Browse, depth, func(b batch) error {
		var seen store.Changes
		for _, it := range b.items {
			seen.Arrivals = append(seen.Arrivals, it.BodyHash)
		}
		return s.lease.Record(s.ctx, seen)
	})
	if err != nil || s.stopping() {
		return 0, err
	}
	return 0, s.lease.EndTrial(s.ctx, job.ID)
}
