package store

import (
	"context"
	"time"

	"boqd/internal/fault"
)

// Lease is a worker's right to change a queue. It lasts until another worker takes one.
type Lease struct {
	store *Store
	Queue Queue // as it was when the lease began
}

// Acquire raises the queue's epoch. Only the holder of the backout queue's exclusive handle may call it.
func (s *Store) Acquire(ctx context.Context, queueID int64, instance string) (*Lease, error) {
	lease := &Lease{store: s}
	err := s.writeCheckingForCopy(ctx, queueID, func(tx *txn) error {
		tx.exec(`UPDATE queue SET lease_epoch = lease_epoch + 1, worker = ? WHERE id = ?`, instance, queueID)
		lease.Queue = tx.queue()
		return nil
	})
	if err != nil {
		return nil, err
	}
	return lease, nil
}

// Release says that the worker is idle.
func (l *Lease) Release(ctx context.Context) error {
	return l.write(ctx, func(tx *txn) error {
		tx.exec(`UPDATE queue SET worker = '' WHERE id = ?`, tx.queueID)
		return nil
	})
}

func (l *Lease) write(ctx context.Context, body func(*txn) error) error {
	return l.store.write(ctx, l.Queue.QueueID, func(tx *txn) error {
		if tx.epoch != l.Queue.Epoch {
			return ErrFenced
		}
		return body(tx)
	})
}

// BeginPass marks a tick as served.
func (l *Lease) BeginPass(ctx context.Context, tick time.Time) error {
	return l.write(ctx, func(tx *txn) error {
		tx.exec(`UPDATE queue SET last_tick = ?, pass_requested = false, backouts = true WHERE id = ?`, tick, tx.queueID)
		return nil
	})
}

// Backlog is the messages that were on the queue when a pass began, and that it has not taken.
// If the pass is interrupted, it keeps the next one from mistaking them for returns of what was sent.
type Backlog struct {
	Epoch    int64 `json:"epoch,omitempty"` // of that pass
	Messages int   `json:"messages,omitempty"`
	Priority int32 `json:"priority,omitempty"` // none of those that it did not reach has a higher one
}

// Progress is the bookkeeping of one batch, written after its MQ commits.
type Progress struct {
	At      time.Time
	Changes []*Change // of messages that were retried, or stay on the queue
	Confirm []int64   // rows whose messages have left the queue, and so count as parked
	Backlog *Backlog  // nil leaves it as it is
}

// Record writes a batch's bookkeeping. With nothing to write it does not touch the database.
func (l *Lease) Record(ctx context.Context, p Progress) error {
	if len(p.Changes)+len(p.Confirm) == 0 {
		return nil
	}
	return l.write(ctx, func(tx *txn) error {
		tx.save(p.Changes, l.Queue.Epoch)
		tx.addTotals(totalsOf(p.Changes))
		retried := only(p.Changes, func(c *Change) bool { return c.State == Retried })
		parked := tx.confirm(p.Confirm)
		tx.addActivity(p.At, len(retried), parked)
		if p.Backlog != nil {
			tx.exec(`UPDATE queue SET backlog = ? WHERE id = ?`, jsonText(p.Backlog), tx.queueID)
		}
		return nil
	})
}

// PassEnd is how a pass ended.
type PassEnd struct {
	Pass         PassSummary
	RequestQueue string
	Guard        Guard
	Backouts     bool                 // as in Queue
	Readers      map[string]time.Time // as in Queue
	Fault        *fault.Fault
	Notices      []*fault.Fault
}

// EndPass publishes a pass's outcome.
func (l *Lease) EndPass(ctx context.Context, end PassEnd) error {
	return l.write(ctx, func(tx *txn) error {
		tx.exec(`UPDATE queue SET last_pass = ?, request_queue = ?, guard = ?, notices = ?, backouts = ?, readers = ? WHERE id = ?`,
			jsonText(end.Pass), end.RequestQueue, jsonText(end.Guard), jsonText(end.Notices), end.Backouts, jsonText(end.Readers), tx.queueID)
		if end.Pass.Complete {
			tx.exec(`UPDATE queue SET last_complete_at = ?, backlog = '{}' WHERE id = ?`, end.Pass.At, tx.queueID)
		}
		if end.Pass.Complete && end.Fault == nil {
			tx.exec(`UPDATE queue SET last_good_at = ? WHERE id = ?`, tx.now, tx.queueID)
		}
		var parked int
		tx.get(sqlf(`SELECT unannounced FROM queue WHERE id = ?`, tx.queueID), &parked)
		if parked > 0 {
			tx.exec(`UPDATE queue SET unannounced = 0 WHERE id = ?`, tx.queueID)
			tx.addEvent(MessagesParked, Actor{}, 0, EventData{Messages: parked})
		}
		tx.setFault(end.Fault)
		return nil
	})
}
