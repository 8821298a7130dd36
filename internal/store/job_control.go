package store

import (
	"context"
	"slices"
)

// ReasonNotSent is why a member in doubt failed.
const ReasonNotSent = "an operator found that it was not sent"

// PauseJob stops a running job after the batch in hand.
func (s *Store) PauseJob(ctx context.Context, id int64, by Actor) error {
	return s.control(ctx, id, []JobState{Running}, func(tx *txn, job Job) error {
		if job.Kind == Import {
			return Invalid("an import cannot be paused: cancel it, and run it again later")
		}
		tx.addEvent(JobPaused, by, id, EventData{Kind: job.Kind})
		tx.moveJob(job, JobIsPaused, "")
		return nil
	})
}

// ResumeJob lets a paused job go on.
func (s *Store) ResumeJob(ctx context.Context, id int64, by Actor) error {
	return s.control(ctx, id, []JobState{JobIsPaused}, func(tx *txn, job Job) error {
		if job.InDoubt > 0 && job.Status == StatusRestored {
			return Invalid("job %d has messages in doubt: say first whether they were sent", id)
		}
		tx.addEvent(JobResumed, by, id, EventData{Kind: job.Kind})
		tx.moveJob(job, Running, "")
		return nil
	})
}

// CancelJob leaves the rest of a job's messages as they are. A batch that is under way is settled first.
func (s *Store) CancelJob(ctx context.Context, id int64, by Actor) error {
	err := s.control(ctx, id, []JobState{Preparing, Running, JobIsPaused}, func(tx *txn, job Job) error {
		tx.addEvent(JobCancelled, by, id, EventData{Kind: job.Kind})
		tx.stop(job, Cancelled)
		return nil
	})
	if err != nil {
		return err
	}
	// If this is interrupted, any instance's coordinator does the rest.
	return s.CoordinateJob(ctx, id)
}

// ResolveJob records an operator's finding on whether a job's in-doubt messages reached their queue.
// Those that did not stay parked, and can be replayed again.
func (s *Store) ResolveJob(ctx context.Context, id int64, sent bool, by Actor) error {
	return s.control(ctx, id, []JobState{Running, JobIsPaused, Stopping, JobInDoubt}, func(tx *txn, job Job) error {
		if job.InDoubt == 0 {
			return Invalid("job %d has no message in doubt", id)
		}
		outcome, reason := Failed, ReasonNotSent
		if sent {
			outcome, reason = Succeeded, ""
		}
		tx.addEvent(JobResolved, by, id, EventData{Kind: job.Kind, Outcome: outcome, Messages: job.InDoubt})
		tx.settle(job.inDoubt(), outcome, reason)
		return nil
	})
}

// control carries out an operator's change to a job that is in one of the given states.
func (s *Store) control(ctx context.Context, id int64, from []JobState, change func(*txn, Job) error) error {
	job, err := s.Job(ctx, id)
	if err != nil {
		return err
	}
	// A refusal rolls its transaction back, so a copy is noted in one of its own.
	if err := s.writeCheckingForCopy(ctx, job.QueueID, func(*txn) error { return nil }); err != nil {
		return err
	}
	return s.write(ctx, job.QueueID, func(tx *txn) error {
		current := tx.job(id)
		if !slices.Contains(from, current.State) {
			return Invalid("job %d is %s", id, current.State)
		}
		return change(tx, current)
	})
}
