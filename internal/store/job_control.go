package store

import (
	"context"
	"slices"
)

// PauseJob stops a running job after the batch in hand.
func (s *Store) PauseJob(ctx context.Context, id int64, by Actor) error {
	return s.control(ctx, id, JobPaused, by, []JobState{Running}, func(tx *txn, job Job, _ *EventData) error {
		if job.Kind == Import {
			return Invalid("an import cannot be paused: cancel it, and run it again later")
		}
		tx.exec(`UPDATE job SET state = 'paused' WHERE id = ?`, id)
		return nil
	})
}

// ResumeJob lets a paused job go on.
func (s *Store) ResumeJob(ctx context.Context, id int64, by Actor) error {
	return s.control(ctx, id, JobResumed, by, []JobState{JobIsPaused}, func(tx *txn, _ Job, _ *EventData) error {
		tx.exec(`UPDATE job SET state = 'running', status = '', uncounted = true, progress_at = ? WHERE id = ?`, tx.now, id)
		return nil
	})
}

// CancelJob leaves the rest of a job's messages parked. A batch that is under way is settled first.
func (s *Store) CancelJob(ctx context.Context, id int64, by Actor) error {
	return s.control(ctx, id, JobCancelled, by, []JobState{Preparing, Running, JobIsPaused}, func(tx *txn, _ Job, _ *EventData) error {
		tx.stop(id, Cancelled)
		return nil
	})
}

// ResolveJob records an operator's finding on whether a job's in-doubt messages reached their queue.
// Those that did not stay parked, and can be replayed again.
func (s *Store) ResolveJob(ctx context.Context, id int64, sent bool, by Actor) error {
	live := []JobState{Running, JobIsPaused, Stopping, JobInDoubt}
	return s.control(ctx, id, JobResolved, by, live, func(tx *txn, _ Job, data *EventData) error {
		if sent {
			data.Outcome, data.Messages = Succeeded, tx.succeed(id, Replay, InDoubt, sqlf(`true`))
		} else {
			data.Outcome, data.Messages = Failed, tx.settleMembers(id, InDoubt, sqlf(`true`), Failed, "an operator found that it was not sent")
		}
		if data.Messages == 0 {
			return Invalid("job %d has no message in doubt", id)
		}
		return nil
	})
}

func (s *Store) control(ctx context.Context, id int64, event EventType, by Actor, from []JobState, change func(*txn, Job, *EventData) error) error {
	job, err := s.Job(ctx, id)
	if err != nil {
		return err
	}
	err = s.write(ctx, job.QueueID, func(tx *txn) error {
		job, data := tx.job(id), EventData{Kind: job.Kind}
		if !slices.Contains(from, job.State) {
			return Invalid("job %d is %s", id, job.State)
		}
		err := change(tx, job, &data)
		tx.addEvent(event, by, id, data)
		return err
	})
	if err != nil {
		return err
	}
	return s.CoordinateJob(ctx, id)
}

func (tx *txn) stop(jobID int64, as JobState) {
	tx.exec(`UPDATE job SET state = 'stopping', ending_as = ?, uncounted = true WHERE id = ?`, as, jobID)
}

// ApplyJob carries out a job that needs no MQ, until it ends or is paused.
func (s *Store) ApplyJob(ctx context.Context, id int64) error {
	job, err := s.Job(ctx, id)
	for more := true; more && err == nil; {
		err = s.write(ctx, job.QueueID, func(tx *txn) error {
			ids := tx.ids(pendingIDs(id, sqlf(`true`)))
			if more = len(ids) > 0 && tx.job(id).State == Running; more {
				tx.succeed(id, job.Kind, Pending, between(ids[0], ids[len(ids)-1]))
			}
			return nil
		})
	}
	if err != nil {
		return err
	}
	return s.CoordinateJob(ctx, id)
}

func pendingIDs(jobID int64, where statement) statement {
	return sqlf(`SELECT message_id FROM job_member WHERE job_id = ? AND state = 'pending' AND ? ORDER BY message_id LIMIT ?`, jobID, where, maxBatch)
}
