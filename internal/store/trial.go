package store

import (
	"context"
	"time"
)

// TrialMessage is one that a replay has sent on trial.
type TrialMessage struct {
	ID          int64
	Destination string
	BodyHash    Hash
}

// TrialMessages returns the messages that a job has sent, or may have.
func (s *Store) TrialMessages(ctx context.Context, jobID int64) ([]TrialMessage, error) {
	return all(ctx, s.session, sqlf(`
		SELECT p.id, coalesce(m.destination, p.home), p.body_hash FROM job_member m CROSS JOIN message p
		WHERE m.job_id = ? AND m.state IN ('succeeded', 'in-doubt') AND p.id = m.message_id`, jobID),
		func(m *TrialMessage) []any { return []any{&m.ID, &m.Destination, scanInto(m.BodyHash[:])} })
}

// BeginTrialWait notes that a trial's messages have left their destination, and makes the job wait for them to come back.
func (l *Lease) BeginTrialWait(ctx context.Context, job Job) error {
	return l.write(ctx, func(tx *txn) error {
		tx.exec(`UPDATE job SET trial_left_at = ? WHERE id = ?`, tx.now, job.ID)
		until := tx.now.Add(time.Duration(job.Options.TrialWaitSeconds) * time.Second)
		tx.delayJob(job.ID, Delay{Status: StatusTrialWaiting, Excused: true, Until: until})
		return nil
	})
}

// RestartTrial is for messages that are on their destination again, as after their consumer's rollback.
func (l *Lease) RestartTrial(ctx context.Context, jobID int64) error {
	return l.write(ctx, func(tx *txn) error {
		tx.exec(`UPDATE job SET trial_left_at = 0 WHERE id = ?`, jobID)
		return nil
	})
}

// EndTrial lets a replay go on or, given a status, pauses it for an operator to decide.
func (l *Lease) EndTrial(ctx context.Context, jobID int64, problem JobStatus) error {
	return l.write(ctx, func(tx *txn) error {
		job := tx.job(jobID)
		if job.State != Running { // if it is resumed, the trial is judged again
			return nil
		}
		tx.exec(`UPDATE job SET trial_over = true WHERE id = ?`, jobID)
		if problem == "" {
			tx.moveJob(job, Running, "")
			return nil
		}
		tx.addEvent(JobPaused, Actor{}, jobID, EventData{Kind: Replay, Status: problem})
		tx.moveJob(job, JobIsPaused, problem)
		return nil
	})
}
