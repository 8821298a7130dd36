package store

import (
	"context"
	"time"
)

// Subscription says that a webhook has a cursor on a queue.
type Subscription struct {
	QueueID int64
	Webhook string
	Due     bool // ClaimDelivery has work to do
}

// Subscribe starts a webhook at each queue's first event since a time, unless it has a cursor there already.
func (s *Store) Subscribe(ctx context.Context, webhook string, queueIDs []int64, since time.Time) error {
	return s.transact(ctx, func(tx *txn) error {
		// The order keeps instances that subscribe together from a deadlock.
		tx.exec(`
			INSERT INTO webhook_cursor (queue_id, webhook, event_id)
			SELECT q.id, ?, (SELECT coalesce(max(e.id), 0) FROM event e WHERE e.queue_id = q.id AND e.at < ?)
			FROM queue q WHERE q.id ? ORDER BY q.id ON CONFLICT DO NOTHING`,
			webhook, since, amongIDs(queueIDs))
		return nil
	})
}

// Each of these finds out with one look into event_by_queue whether the cursor c has events left.
// Given the other's, PostgreSQL may walk the primary key, and SQLite all of a queue's events.
const (
	hasEventsPostgres = `coalesce(c.queue_id = (
		SELECT e.queue_id FROM event e WHERE (e.queue_id, e.id) > (c.queue_id, c.event_id) ORDER BY e.queue_id, e.id LIMIT 1), false)`
	hasEventsSQLite = `EXISTS (SELECT 1 FROM event e WHERE e.queue_id = c.queue_id AND e.id > c.event_id)`
)

// Subscriptions returns those of all webhooks to some queues, in one query.
func (s *Store) Subscriptions(ctx context.Context, queueIDs []int64) ([]Subscription, error) {
	type row struct {
		Subscription
		notBefore  time.Time
		hasAlerts  bool
		streak     *streak
		lastPassAt time.Time
	}
	hasEvents := hasEventsSQLite
	if s.postgres {
		hasEvents = hasEventsPostgres
	}
	rows, err := all(ctx, s.session, sqlf(`
		SELECT c.queue_id, c.webhook, c.not_before, c.pending <> 'null' OR `+hasEvents+`, c.streak, q.last_complete_at
		FROM webhook_cursor c JOIN queue q ON q.id = c.queue_id WHERE c.queue_id ? ORDER BY c.queue_id`, amongIDs(queueIDs)),
		func(r *row) []any {
			return []any{&r.QueueID, &r.Webhook, scanTime(&r.notBefore), &r.hasAlerts, scanJSON(&r.streak), scanTime(&r.lastPassAt)}
		})
	if err != nil {
		return nil, err
	}
	now := s.Now()
	subscriptions := make([]Subscription, len(rows))
	for i, r := range rows {
		hasSummary := r.streak != nil && (r.streak.hasEnded(r.lastPassAt) || r.streak.needsReminder(now))
		r.Due = (r.hasAlerts || hasSummary) && !r.notBefore.After(now)
		subscriptions[i] = r.Subscription
	}
	return subscriptions, nil
}
