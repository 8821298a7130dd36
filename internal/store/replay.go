package store

import (
	"context"
	"errors"
	"time"

	"boqd/internal/message"
)

// ErrJobStopped means that the job has been paused or cancelled, or is past its timeout.
var ErrJobStopped = errors.New("the job is no longer running")

// Outgoing is a pending member of a replay. Missing means that its row was deleted by hand.
type Outgoing struct {
	ID      int64
	KeyHash Hash
	Message message.Message
	Missing bool
}

// NextOutgoing returns a replay's pending members above an id, in order: at least one, and then
// as many as fit the limits.
func (s *Store) NextOutgoing(ctx context.Context, jobID, after int64, limit, maxBytes int) ([]Outgoing, error) {
	var members []Outgoing
	var ids []int64
	var next Outgoing
	var size, bytes int
	err := s.each(ctx, sqlf(`
		SELECT m.message_id, p.key_hash, coalesce(p.size, 0)
		FROM (SELECT message_id FROM job_member WHERE job_id = ? AND state = 'pending' AND message_id > ? ORDER BY message_id LIMIT ?) m
		LEFT JOIN parked p ON p.id = m.message_id ORDER BY m.message_id`, jobID, after, min(limit, maxBatch)),
		[]any{&next.ID, scanInto(next.KeyHash[:]), &size}, func() {
			if bytes += size; bytes <= maxBytes || len(members) == 0 {
				members, ids = append(members, next), append(ids, next.ID)
			}
		})
	if err != nil {
		return nil, err
	}
	found, err := s.Messages(ctx, ids)
	for i := range members {
		m, exists := found[members[i].ID]
		members[i].Message, members[i].Missing = m, !exists
	}
	return members, err
}

// ReplayBatch is one unit of work of a replay: its job's pending members from FirstID to LastID.
type ReplayBatch struct {
	Receipt         message.ID // the MsgId of its receipt
	JobID           int64
	FirstID, LastID int64
	HasReceipt      bool
	QueueManager    string // the identifier of the one it was sent through
}

// BeginBatch records a batch before any of it is put, and gives its keys a fresh budget.
// Called again for the same batch, it updates HasReceipt.
func (l *Lease) BeginBatch(ctx context.Context, b ReplayBatch, keys []Hash) error {
	return l.write(ctx, func(tx *txn) error {
		// A job past its timeout, as in a restored backup, must not go on before the coordinator has seen it.
		if job := tx.job(b.JobID); job.State != Running || job.stalled(tx.now) || tx.queue().Paused {
			return ErrJobStopped
		}
		tx.exec(`INSERT INTO replay_batch VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (receipt) DO UPDATE SET has_receipt = excluded.has_receipt`,
			b.Receipt[:], b.JobID, b.FirstID, b.LastID, b.HasReceipt, b.QueueManager)
		tx.exec(`DELETE FROM entry WHERE queue_id = ? AND key_hash ?`, tx.queueID, amongHashes(keys))
		return nil
	})
}

// SettleBatch ends a batch: Succeeded if it went out, Pending if it did not, InDoubt if nobody can tell.
func (l *Lease) SettleBatch(ctx context.Context, b ReplayBatch, outcome MemberState) error {
	return l.write(ctx, func(tx *txn) error {
		if tx.exec(`DELETE FROM replay_batch WHERE receipt = ?`, b.Receipt[:]) == 0 {
			return nil
		}
		switch members := between(b.FirstID, b.LastID); outcome {
		case Succeeded:
			tx.succeed(b.JobID, Replay, Pending, members)
			tx.exec(`UPDATE job SET status = '' WHERE id = ?`, b.JobID)
		case InDoubt:
			tx.settleMembers(b.JobID, Pending, members, InDoubt, "its batch was interrupted, and left no receipt that says whether it went out")
		default:
			tx.exec(`UPDATE job SET uncounted = true WHERE id = ?`, b.JobID)
		}
		return nil
	})
}

// UnsettledBatches returns the batches that an earlier worker left open.
func (s *Store) UnsettledBatches(ctx context.Context, queueID int64) ([]ReplayBatch, error) {
	return all(ctx, s.session, sqlf(`
		SELECT receipt, job_id, first_id, last_id, has_receipt, b.queue_manager
		FROM replay_batch b CROSS JOIN job j WHERE j.id = b.job_id AND j.queue_id = ?`, queueID),
		func(b *ReplayBatch) []any {
			return []any{scanInto(b.Receipt[:]), &b.JobID, &b.FirstID, &b.LastID, &b.HasReceipt, &b.QueueManager}
		})
}

// FailMembers fails a replay's pending members from first to last. In an all-or-none job, that stops the rest.
func (l *Lease) FailMembers(ctx context.Context, job Job, first, last int64, reason string) error {
	return l.write(ctx, func(tx *txn) error {
		if tx.settleMembers(job.ID, Pending, between(first, last), Failed, reason) > 0 && job.Options.AllOrNone {
			tx.stop(job.ID, JobFailed)
		}
		return nil
	})
}

// DelayJob keeps a job waiting until a time. An excused wait does not count towards its timeout.
func (l *Lease) DelayJob(ctx context.Context, jobID int64, until time.Time, status JobStatus, excused bool) error {
	return l.write(ctx, func(tx *txn) error {
		tx.exec(`UPDATE job SET status = ? WHERE id = ? AND state = 'running'`, status, jobID)
		if excused {
			tx.exec(`UPDATE job SET not_before = ?, progress_at = ? WHERE id = ?`, until, tx.now, jobID)
		}
		return nil
	})
}

// Sent counts a replay's members that went out, or may have.
func (s *Store) Sent(ctx context.Context, jobID int64) (sent int, err error) {
	err = s.get(ctx, sqlf(`SELECT count(*) FROM job_member WHERE job_id = ? AND state IN ('succeeded', 'in-doubt')`, jobID), &sent)
	return sent, err
}

// EndTrial lets a replay go on, or pauses it if any message that it sent has come back.
func (l *Lease) EndTrial(ctx context.Context, jobID int64) error {
	return l.write(ctx, func(tx *txn) error {
		var returned int
		tx.get(sqlf(`
			SELECT count(*) FROM job_member m CROSS JOIN parked p
			WHERE m.job_id = ? AND m.state = 'succeeded' AND p.id = m.message_id AND p.came_back_at > 0`, jobID), &returned)
		tx.exec(`UPDATE job SET trial_over = true, status = '', progress_at = ? WHERE id = ?`, tx.now, jobID)
		if returned > 0 && tx.exec(`UPDATE job SET state = 'paused', status = ? WHERE id = ? AND state IN ('running', 'paused')`, StatusTrialFailed, jobID) > 0 {
			tx.addEvent(JobPaused, Actor{}, jobID, EventData{Kind: Replay, Messages: returned})
		}
		return nil
	})
}
