package store

import (
	"context"
	"time"
)

// A webhook reads each queue's events in order, through a cursor. A queue's events commit in the order
// of their ids, because each is written under its queue's lock, so the cursor misses none.
//
// The cursor moves past an event in the transaction that makes it the pending alert or adds it to the streak.
// So each event counts once, and an alert is the same in every attempt, whichever instance makes it.

// eventsPerClaim bounds one transaction's work on a backlog.
const eventsPerClaim = 100

// Alert is what a webhook is told: one event, or a summary of several of the type MessagesParked.
type Alert struct {
	Event
	Summary *Summary `json:"summary,omitempty"`
}

// Delivery is an alert that one instance has claimed for a webhook.
type Delivery struct {
	Alert
	Failures     int
	webhook      string
	claimedUntil time.Time
}

// cursor is a webhook's place among one queue's events.
type cursor struct {
	eventID int64
	pending *Alert
	streak  *streak
}

// ClaimDelivery returns a webhook's next alert about a queue, or nil, and keeps it from other instances for a while.
// It passes over the events that are not wanted.
func (s *Store) ClaimDelivery(ctx context.Context, queueID int64, webhook string, claimFor time.Duration, wanted func(Event) bool) (*Delivery, error) {
	var claimed *Delivery
	err := s.transact(ctx, func(tx *txn) error {
		tx.queueID = queueID
		d := Delivery{webhook: webhook, claimedUntil: tx.now.Add(claimFor)}
		row := sqlf(`queue_id = ? AND webhook = ?`, queueID, webhook)
		var c cursor
		claim := sqlf(`UPDATE webhook_cursor SET not_before = ? WHERE ? AND not_before <= ? RETURNING event_id, pending, streak, failures`,
			d.claimedUntil, row, tx.now)
		if !tx.get(claim, &c.eventID, scanJSON(&c.pending), scanJSON(&c.streak), &d.Failures) {
			return nil
		}
		if c.pending == nil {
			c.pending = tx.nextAlert(&c, wanted)
			tx.exec(`UPDATE webhook_cursor SET event_id = ?, pending = ?, streak = ? WHERE ?`, c.eventID, jsonText(c.pending), jsonText(c.streak), row)
		}
		if c.pending == nil {
			tx.exec(`UPDATE webhook_cursor SET not_before = 0 WHERE ?`, row)
			return nil
		}
		d.Alert = *c.pending
		d.QueueID = queueID // JSON leaves it out
		claimed = &d
		return nil
	})
	if err != nil {
		return nil, err
	}
	return claimed, nil
}

// nextAlert moves a cursor on until it has something to tell.
func (tx *txn) nextAlert(c *cursor, wanted func(Event) bool) *Alert {
	// Read before the events, so that whatever this pass parked is among them.
	var lastPassAt time.Time
	tx.get(sqlf(`SELECT last_complete_at FROM queue WHERE id = ?`, tx.queueID), scanTime(&lastPassAt))
	events, err := all(tx.ctx, tx.session,
		sqlf(selectEvent+`AND e.queue_id = ? AND e.id > ? ORDER BY e.id LIMIT ?`, tx.queueID, c.eventID, eventsPerClaim), (*Event).fields)
	tx.fail(err)

	for _, e := range events {
		c.eventID = e.ID
		switch {
		case !wanted(e):
		case e.Type != MessagesParked:
			return &Alert{Event: e}
		case c.streak == nil:
			c.streak = newStreak(e, tx.now)
			return &Alert{Event: e}
		default:
			c.streak.add(e)
		}
	}
	if c.streak == nil || len(events) == eventsPerClaim {
		return nil
	}
	if c.streak.hasEnded(lastPassAt) {
		summary := c.streak.finalSummary()
		c.streak = nil
		return summary
	}
	if c.streak.needsReminder(tx.now) {
		return c.streak.remind(tx.now)
	}
	return nil
}

// FinishDelivery is for an alert that has been sent, or given up.
func (s *Store) FinishDelivery(ctx context.Context, d *Delivery) error {
	return s.endClaim(ctx, d, sqlf(`pending = 'null', failures = 0, not_before = 0`))
}

// PostponeDelivery counts a failure and offers the alert again after a wait.
func (s *Store) PostponeDelivery(ctx context.Context, d *Delivery, wait time.Duration) error {
	return s.endClaim(ctx, d, sqlf(`failures = failures + 1, not_before = ?`, s.Now().Add(wait)))
}

// endClaim changes nothing once another instance has taken the claim over.
func (s *Store) endClaim(ctx context.Context, d *Delivery, change statement) error {
	return s.transact(ctx, func(tx *txn) error {
		tx.exec(`UPDATE webhook_cursor SET ? WHERE queue_id = ? AND webhook = ? AND not_before = ?`, change, d.QueueID, d.webhook, d.claimedUntil)
		return nil
	})
}
