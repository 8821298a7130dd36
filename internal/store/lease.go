package store

import (
	"context"
	"slices"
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
	l := &Lease{store: s}
	return l, s.write(ctx, queueID, func(tx *txn) error {
		tx.exec(`UPDATE queue SET epoch = epoch + 1, worker = ? WHERE id = ?`, instance, queueID)
		l.Queue = tx.queue()
		return nil
	})
}

// Release says that the worker is idle.
func (l *Lease) Release(ctx context.Context) error {
	return l.write(ctx, func(tx *txn) error {
		tx.exec(`UPDATE queue SET worker = '' WHERE id = ?`, tx.queueID)
		return nil
	})
}

func (l *Lease) write(ctx context.Context, body func(*txn) error) error {
	return l.store.transact(ctx, func(tx *txn) error {
		tx.queueID = l.Queue.QueueID
		if tx.exec(`UPDATE queue SET epoch = epoch WHERE id = ? AND epoch = ?`, tx.queueID, l.Queue.Epoch) == 0 {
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

// Changes is the bookkeeping of one batch, written after its MQ commits.
type Changes struct {
	At       time.Time
	Entries  []*Entry
	Arrivals []Hash  // bodies of messages that are new to the queue, and so may be replays coming back
	Confirm  []int64 // rows whose messages have left the queue, and so count as parked
	Retried  int
}

// Record writes a batch's bookkeeping. With nothing to write it does not touch the database.
func (l *Lease) Record(ctx context.Context, c Changes) error {
	if len(c.Entries)+len(c.Arrivals)+len(c.Confirm)+c.Retried == 0 {
		return nil
	}
	return l.write(ctx, func(tx *txn) error {
		tx.saveEntries(c.Entries)
		for bodies := range slices.Chunk(c.Arrivals, maxBatch) {
			// Adding '' and 0 leaves parked_away as the only index that fits.
			tx.exec(`UPDATE parked SET came_back_at = ? WHERE body_hash ? AND state || '' = 'replayed' AND came_back_at = 0 AND queue_id + 0 = ?`,
				tx.now, amongHashes(bodies), tx.queueID)
		}
		parked := 0
		for ids := range slices.Chunk(c.Confirm, maxBatch) {
			parked += tx.exec(`DELETE FROM unconfirmed WHERE message_id ?`, amongIDs(ids))
		}
		if parked > 0 {
			tx.exec(`UPDATE queue SET unannounced = unannounced + ? WHERE id = ?`, parked, tx.queueID)
		}
		tx.addActivity(c.At, c.Retried, parked)
		return nil
	})
}

// PassEnd is how a pass ended.
type PassEnd struct {
	Pass         PassSummary
	RequestQueue string
	Guard        Guard
	Backouts     bool // as in Queue
	Fault        *fault.Fault
	Notices      []*fault.Fault
	// GoneBefore, unless zero, says that every entry still on the queue has been seen since then.
	GoneBefore time.Time
}

// EndPass publishes a pass's outcome, and returns how many keys are recorded as waiting.
func (l *Lease) EndPass(ctx context.Context, end PassEnd) (waitingKeys int, err error) {
	return waitingKeys, l.write(ctx, func(tx *txn) error {
		tx.exec(`UPDATE queue SET last_pass = ?, request_queue = ?, guard = ?, notices = ?, backouts = ? WHERE id = ?`,
			jsonText(end.Pass), end.RequestQueue, jsonText(end.Guard), jsonText(end.Notices), end.Backouts, tx.queueID)
		if end.Pass.Complete {
			tx.exec(`UPDATE queue SET last_complete_at = ? WHERE id = ?`, end.Pass.At, tx.queueID)
		}
		if end.Pass.Complete && end.Fault == nil {
			tx.exec(`UPDATE queue SET last_good_at = ? WHERE id = ?`, tx.now, tx.queueID)
		}
		if !end.GoneBefore.IsZero() {
			tx.exec(`UPDATE entry SET waiting = false WHERE waiting AND queue_id = ? AND seen_at < ?`, tx.queueID, end.GoneBefore)
		}
		tx.get(sqlf(`SELECT count(*) FROM entry WHERE waiting AND queue_id = ?`, tx.queueID), &waitingKeys)

		var parked int
		if tx.get(sqlf(`SELECT unannounced FROM queue WHERE id = ?`, tx.queueID), &parked); parked > 0 {
			tx.exec(`UPDATE queue SET unannounced = 0 WHERE id = ?`, tx.queueID)
			tx.addEvent(MessagesParked, Actor{}, 0, EventData{Messages: parked})
		}
		tx.setFault(end.Fault)
		return nil
	})
}
