package store

import (
	"context"
	"errors"
	"time"
)

// A webhook reads its queue's events in order, through a cursor. Events commit in the order of
// their ids, because each is written under its queue's lock, so the cursor misses none.

// Delivery is an event that one instance has claimed for a webhook.
type Delivery struct {
	Event
	Failures int
	webhook  string
}

// Subscribe starts a webhook at the queue's next event, unless it has a cursor already.
func (s *Store) Subscribe(ctx context.Context, queueID int64, webhook string) error {
	return s.write(ctx, queueID, func(tx *txn) error {
		tx.exec(`
			INSERT INTO webhook_cursor (queue_id, webhook, event_id)
			VALUES (?, ?, (SELECT coalesce(max(id), 0) FROM event WHERE queue_id = ?)) ON CONFLICT DO NOTHING`,
			queueID, webhook, queueID)
		return nil
	})
}

// ClaimDelivery returns a webhook's next event, or nil, and keeps it from other instances for a while.
func (s *Store) ClaimDelivery(ctx context.Context, queueID int64, webhook string, claimFor time.Duration) (*Delivery, error) {
	d := &Delivery{webhook: webhook}
	due := sqlf(`queue_id = ? AND webhook = ? AND not_before <= ?`, queueID, webhook, s.Now())
	err := s.get(ctx, sqlf(selectEvent+`AND e.queue_id = ? AND e.id > (SELECT event_id FROM webhook_cursor WHERE ?) ORDER BY e.id LIMIT 1`,
		queueID, due), d.fields()...)
	if err == nil {
		err = s.transact(ctx, func(tx *txn) error {
			if !tx.get(sqlf(`UPDATE webhook_cursor SET not_before = ? WHERE ? AND event_id < ? RETURNING failures`,
				tx.now.Add(claimFor), due, d.ID), &d.Failures) {
				return ErrNotFound
			}
			return nil
		})
	}
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return d, err
}

// FinishDelivery moves the webhook past the event.
func (s *Store) FinishDelivery(ctx context.Context, d *Delivery) error {
	return s.moveCursor(ctx, d, sqlf(`event_id = ?, failures = 0, not_before = 0`, d.ID))
}

// PostponeDelivery counts a failure and offers the event again after a wait.
func (s *Store) PostponeDelivery(ctx context.Context, d *Delivery, wait time.Duration) error {
	return s.moveCursor(ctx, d, sqlf(`failures = failures + 1, not_before = ?`, s.Now().Add(wait)))
}

func (s *Store) moveCursor(ctx context.Context, d *Delivery, change statement) error {
	return s.transact(ctx, func(tx *txn) error {
		tx.exec(`UPDATE webhook_cursor SET ? WHERE queue_id = ? AND webhook = ? AND event_id < ?`, change, d.QueueID, d.webhook, d.ID)
		return nil
	})
}
