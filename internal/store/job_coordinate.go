package store

import (
	"cmp"
	"context"
	"errors"
	"time"
)

// Coordinate publishes the progress of every live job, and ends those that are done or stalled.
// Any instance may run it, so a job ends even when its own queue has none.
func (s *Store) Coordinate(ctx context.Context) error {
	jobs, err := s.LiveJobs(ctx)
	for _, job := range jobs {
		if job.uncounted || job.stalled(s.Now()) {
			err = errors.Join(err, s.CoordinateJob(ctx, job.ID))
		}
	}
	return err
}

func (j Job) stalled(now time.Time) bool {
	patience := time.Duration(j.Options.TimeoutSeconds) * time.Second
	return (j.State == Running || j.State == Preparing) && now.Sub(j.progressAt) > patience && now.Sub(j.NotBefore) > patience
}

// CoordinateJob is Coordinate for one job.
func (s *Store) CoordinateJob(ctx context.Context, id int64) error {
	job, err := s.Job(ctx, id)
	for more := true; more && err == nil; {
		err = s.write(ctx, job.QueueID, func(tx *txn) error {
			more = tx.windDown(id)
			return nil
		})
	}
	if err != nil {
		return err
	}
	// Counting a million members takes a while, so it is done outside the queue's lock.
	counts, err := all(ctx, s.session, memberCounts(id), (*memberCount).fields)
	if err != nil {
		return err
	}
	return s.write(ctx, job.QueueID, func(tx *txn) error {
		tx.publish(id, counts)
		return nil
	})
}

// windDown times a stalled job out, and cancels a chunk of a stopping job's members.
// It never releases the members of a batch that is not settled.
func (tx *txn) windDown(id int64) (more bool) {
	job := tx.job(id)
	if job.stalled(tx.now) && tx.hasWork(job) {
		if tx.queue().Paused && job.Kind == Replay && job.State == Running {
			tx.exec(`UPDATE job SET progress_at = ? WHERE id = ?`, tx.now, id)
		} else {
			tx.stop(id, TimedOut)
			job.State = Stopping
		}
	}
	if job.State == Stopping {
		const unbatched = `NOT EXISTS (
			SELECT 1 FROM replay_batch b WHERE b.job_id = job_member.job_id AND message_id BETWEEN b.first_id AND b.last_id)`
		if ids := tx.ids(pendingIDs(id, sqlf(unbatched))); len(ids) > 0 {
			tx.settleMembers(id, Pending, between(ids[0], ids[len(ids)-1]).and(unbatched), MemberCancelled, "")
			return true
		}
	}
	tx.exec(`UPDATE job SET uncounted = false WHERE id = ?`, id)
	return false
}

// hasWork is true of an import until its command says otherwise.
func (tx *txn) hasWork(job Job) (pending bool) {
	if job.State == Preparing || job.Kind == Import {
		return job.State != Stopping
	}
	tx.get(sqlf(`SELECT EXISTS (SELECT 1 FROM job_member WHERE job_id = ? AND state = 'pending')`, job.ID), &pending)
	return pending
}

type memberCount struct {
	state   MemberState
	members int
}

func (c *memberCount) fields() []any { return []any{&c.state, &c.members} }

func memberCounts(jobID int64) statement {
	return sqlf(`SELECT state, count(*) FROM job_member WHERE job_id = ? AND state IN ('succeeded', 'failed', 'cancelled', 'in-doubt') GROUP BY state`, jobID)
}

func (tx *txn) publish(id int64, counts []memberCount) {
	job := tx.job(id)
	if job.Ended() {
		return
	}
	idle := !tx.hasWork(job)
	if idle {
		// The final figures must not be older than the lock.
		var c memberCount
		counts = nil
		tx.each(memberCounts(id), c.fields(), func() { counts = append(counts, c) })
	}
	if job.Kind != Import {
		in := map[MemberState]int{}
		for _, c := range counts {
			in[c.state] = c.members
		}
		job.Succeeded, job.Failed, job.Cancelled, job.InDoubt = in[Succeeded], in[Failed], in[MemberCancelled], in[InDoubt]
	}
	switch {
	case !idle:
	case job.InDoubt > 0:
		job.State, job.Status = JobInDoubt, ""
	default:
		job.State, job.Status, job.FinishedAt = cmp.Or(job.endingAs, Completed), "", tx.now
		if job.Options.AllOrNone && job.Failed > 0 {
			job.State = JobFailed
		}
		tx.addEvent(JobFinished, Actor{}, id, EventData{
			Kind: job.Kind, State: job.State, Messages: job.Total, Succeeded: job.Succeeded, Failed: job.Failed, Cancelled: job.Cancelled,
		})
	}
	tx.exec(`UPDATE job SET state = ?, status = ?, succeeded = ?, failed = ?, cancelled = ?, in_doubt = ?, finished_at = ? WHERE id = ?`,
		job.State, job.Status, job.Succeeded, job.Failed, job.Cancelled, job.InDoubt, job.FinishedAt, id)
}
