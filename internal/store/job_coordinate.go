package store

import (
	"context"
	"errors"
)

// Coordinate does all the work on live jobs that needs no MQ: it carries out those that send nothing,
// times out stalled ones, and releases the members of stopping ones.
// Any instance may run it, so a job ends even when its own queue has none.
func (s *Store) Coordinate(ctx context.Context) error {
	jobs, err := s.LiveJobs(ctx)
	for _, job := range jobs {
		if s.needsCoordination(job) {
			err = errors.Join(err, s.CoordinateJob(ctx, job.ID))
		}
	}
	return err
}

func (s *Store) needsCoordination(job Job) bool {
	if job.State == Stopping || job.stalled(s.Now()) {
		return true
	}
	return job.State == Running && job.Kind != Import && (job.Kind != Replay || job.Pending() == 0)
}

// CoordinateJob is Coordinate for one job. It takes a transaction for each 1,000 members.
func (s *Store) CoordinateJob(ctx context.Context, id int64) error {
	job, err := s.Job(ctx, id)
	for more := true; more && err == nil; {
		err = s.writeCheckingForCopy(ctx, job.QueueID, func(tx *txn) error {
			more = tx.coordinate(tx.job(id))
			return nil
		})
	}
	return err
}

// coordinate takes one step, and reports whether there may be another.
func (tx *txn) coordinate(job Job) bool {
	switch {
	case job.State == Stopping:
		// The members of a batch that may have gone out are not released until it is settled.
		return tx.settleNext(job, MemberCancelled, sqlf(`NOT EXISTS (
			SELECT 1 FROM replay_batch b WHERE b.job_id = job_member.job_id AND message_id BETWEEN b.first_id AND b.last_id)`))
	case job.State == Running && job.Kind != Replay && job.Kind != Import:
		return tx.settleNext(job, Succeeded, sqlf(`true`))
	case !job.stalled(tx.now) || !tx.hasWork(job):
		tx.endIfDone(job.ID)
		return false
	case job.Kind == Replay && job.State == Running && tx.queue().Paused:
		tx.exec(`UPDATE job SET progress_at = ? WHERE id = ?`, tx.now, job.ID)
		return false
	}
	tx.stop(job, TimedOut)
	return true
}

func (tx *txn) settleNext(job Job, outcome MemberState, where statement) bool {
	chunk, found := tx.nextPending(job, where)
	if !found {
		tx.endIfDone(job.ID)
		return false
	}
	tx.settle(chunk, outcome, "")
	return job.Pending() > maxBatch
}
