package store

import (
	"context"
	"errors"
	"time"

	"boqd/internal/message"
)

// ReasonNoReceipt is why an interrupted batch is in doubt.
const ReasonNoReceipt = "its batch was interrupted, and left no receipt that says whether it went out"

// ErrJobStopped means that the job has been paused or cancelled, or is past its timeout.
var ErrJobStopped = errors.New("the job is no longer running")

// Outgoing is a pending member of a replay.
type Outgoing struct {
	ID int64
	Data
	// Destination is where it was confirmed to go, or nil for its home under the worker's settings.
	Destination *string
	AddressedTo string
}

// NextOutgoing returns a replay's pending members above an id, in the order of first sight:
// at least one, and then as many as fit the limits.
func (s *Store) NextOutgoing(ctx context.Context, jobID, after int64, limit, maxBytes int) ([]Outgoing, error) {
	var members []Outgoing
	var ids []int64
	var next Outgoing
	var size, bytes int
	err := s.each(ctx, sqlf(`
		SELECT m.message_id, m.destination, coalesce(p.addressed_to, ''), coalesce(p.size, 0)
		FROM (SELECT message_id, destination FROM job_member
			WHERE job_id = ? AND state = 'pending' AND message_id > ? ORDER BY message_id LIMIT ?) m
		LEFT JOIN message p ON p.id = m.message_id ORDER BY m.message_id`, jobID, after, min(limit, maxBatch)),
		[]any{&next.ID, &next.Destination, &next.AddressedTo, &size}, func() {
			bytes += size
			if bytes <= maxBytes || len(members) == 0 {
				members = append(members, next)
				ids = append(ids, next.ID)
			}
		})
	if err != nil {
		return nil, err
	}
	found, err := s.readData(ctx, ids)
	for i := range members {
		members[i].Data = found[members[i].ID]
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

func (b *ReplayBatch) fields() []any {
	return []any{scanInto(b.Receipt[:]), &b.JobID, &b.FirstID, &b.LastID, &b.HasReceipt, &b.QueueManager}
}

// BeginBatch records a batch before any of it is put. Called again for the same batch, it updates HasReceipt.
// rerouted has, by destination, the members that go elsewhere than their job has recorded.
func (l *Lease) BeginBatch(ctx context.Context, b ReplayBatch, rerouted map[string][]int64) error {
	identity, err := l.store.identity(ctx)
	if err != nil {
		return err
	}
	var stopped bool
	var revision int64
	err = l.write(ctx, func(tx *txn) error {
		tx.checkForCopy(identity)
		job := tx.job(b.JobID)
		stopped = job.State != Running || job.stalled(tx.now) || tx.queue().Paused
		if stopped {
			return nil // and so commits whatever the check has done
		}
		revision = tx.revision()
		tx.exec(`INSERT INTO replay_batch VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (receipt) DO UPDATE SET has_receipt = excluded.has_receipt`,
			b.Receipt[:], b.JobID, b.FirstID, b.LastID, b.HasReceipt, b.QueueManager, tx.epoch)
		for destination, ids := range rerouted {
			tx.exec(`UPDATE job_member SET destination = ? WHERE job_id = ? AND state = 'pending' AND message_id ?`, destination, b.JobID, amongIDs(ids))
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case stopped:
		return ErrJobStopped
	case l.store.postgres:
		return nil
	}
	return l.store.file.markSent(revision)
}

// SettleBatch ends a batch: Succeeded if it went out, Pending if it did not, InDoubt if nobody can tell.
func (l *Lease) SettleBatch(ctx context.Context, b ReplayBatch, outcome MemberState) error {
	reason := ""
	if outcome == InDoubt {
		reason = ReasonNoReceipt
	}
	return l.write(ctx, func(tx *txn) error {
		tx.settleBatch(b, outcome, reason)
		return nil
	})
}

func (tx *txn) settleBatch(b ReplayBatch, outcome MemberState, reason string) {
	var isOpen bool
	tx.get(sqlf(`SELECT count(*) > 0 FROM replay_batch WHERE receipt = ?`, b.Receipt[:]), &isOpen)
	if !isOpen {
		return
	}
	if outcome == Succeeded {
		tx.exec(`UPDATE job SET status = '', status_queue = '' WHERE id = ? AND state = 'running'`, b.JobID)
	}
	if outcome != Pending {
		tx.settle(tx.job(b.JobID).pending(b.FirstID, b.LastID), outcome, reason)
	}
	tx.exec(`DELETE FROM replay_batch WHERE receipt = ?`, b.Receipt[:])
}

func unsettledBatches(queueID int64) statement {
	return sqlf(`
		SELECT receipt, job_id, first_id, last_id, has_receipt, b.queue_manager
		FROM replay_batch b CROSS JOIN job j WHERE j.id = b.job_id AND j.queue_id = ?`, queueID)
}

// UnsettledBatches returns the batches that an earlier worker left open.
func (s *Store) UnsettledBatches(ctx context.Context, queueID int64) ([]ReplayBatch, error) {
	return all(ctx, s.session, unsettledBatches(queueID), (*ReplayBatch).fields)
}

// FailMembers fails a replay's pending members from first to last. In an all-or-none job, that stops the rest.
func (l *Lease) FailMembers(ctx context.Context, job Job, first, last int64, reason string) error {
	return l.write(ctx, func(tx *txn) error {
		failed := tx.settle(job.pending(first, last), Failed, reason)
		if current := tx.job(job.ID); failed > 0 && job.Options.AllOrNone && !current.Ended() {
			tx.stop(current, JobFailed)
		}
		return nil
	})
}

// Delay is why a running job is not moving.
type Delay struct {
	Status JobStatus
	Queue  string // the destination that the status is about
	// Excused keeps the wait from counting towards the job's timeout. Until, which may be zero, then says when it ends.
	Excused bool
	Until   time.Time
}

// DelayJob records why a job waits.
func (l *Lease) DelayJob(ctx context.Context, jobID int64, delay Delay) error {
	return l.write(ctx, func(tx *txn) error {
		tx.delayJob(jobID, delay)
		return nil
	})
}

func (tx *txn) delayJob(jobID int64, delay Delay) {
	tx.exec(`UPDATE job SET status = ?, status_queue = ? WHERE id = ? AND state = 'running'`, delay.Status, delay.Queue, jobID)
	if delay.Excused {
		tx.exec(`UPDATE job SET not_before = ?, progress_at = ? WHERE id = ?`, delay.Until, tx.now, jobID)
	}
}
