package store

import (
	"context"
	"slices"
	"time"
)

const (
	day = 24 * time.Hour
	// historyKept bounds the chart's data and the events that only webhooks read.
	historyKept = 30 * day
	// deletionsPerEvent keeps one event of the audit log small enough to show whole.
	deletionsPerEvent = 200
)

// retention is how long messages that were parked in one state stay in the next, and what happens then.
type retention struct {
	period  time.Duration // 0 is for ever
	deletes bool          // unhandled messages too; otherwise those become expired
}

func (p Profile) retention(parkedAs State) retention {
	if parkedAs == Poison {
		return retention{days(p.PoisonDays), p.DeletesPoison}
	}
	return retention{days(p.DeadLetterDays), p.DeletesDeadLetters}
}

func days(n int) time.Duration { return time.Duration(min(n, 100_000)) * day }

// Expiry counts what a run of Expire did.
type Expiry struct {
	Entries   int // records that were deleted, of messages that were never parked
	Expired   int // unhandled messages that became expired
	Deleted   int // parked messages that were deleted
	Unhandled int // those of Deleted that nobody had handled
}

// Expire applies a queue's retention in bounded chunks, records the counts, and warns of unhandled messages that are next.
func (s *Store) Expire(ctx context.Context, queueID int64) (Expiry, error) {
	var done Expiry
	q, err := s.Queue(ctx, queueID)
	if err != nil {
		return done, err
	}
	if err := s.deleteEntries(ctx, q, &done); err != nil {
		return done, err
	}
	for _, parkedAs := range unhandledStates {
		if err := s.expireParked(ctx, q, parkedAs, &done); err != nil {
			return done, err
		}
	}
	status, err := s.Status(ctx, queueID)
	if err != nil {
		return done, err
	}
	err = s.write(ctx, queueID, func(tx *txn) error {
		// Instances run the same night's job together; one warning is enough.
		first := tx.exec(`UPDATE queue SET last_expiry_at = ? WHERE id = ? AND last_expiry_at = ?`, tx.now, queueID, q.LastExpiryAt) > 0
		if first && status.Expiring > 0 {
			tx.addEvent(RowsExpiring, Actor{}, 0, EventData{Messages: status.Expiring})
		}
		if done != (Expiry{}) {
			tx.addEvent(RowsExpired, Actor{}, 0, EventData{Messages: done.Deleted, Unhandled: done.Unhandled, Expired: done.Expired, Entries: done.Entries})
		}
		old := tx.now.Add(-historyKept)
		tx.exec(`DELETE FROM activity WHERE queue_id = ? AND minute < ?`, queueID, old)
		tx.exec(`DELETE FROM event AS e WHERE queue_id = ? AND at < ? AND `+routine, queueID, old)
		tx.exec(`DELETE FROM daily_total WHERE queue_id = ? AND day < ?`, queueID, dayOf(tx.now.Add(-totalsKept)))
		tx.deleteTallies(`messages = 0`)
		return nil
	})
	return done, err
}

// deleteEntries measures age up to the last complete pass: while no pass ran, a message may have come back unseen.
func (s *Store) deleteEntries(ctx context.Context, q Queue, done *Expiry) error {
	if q.EntryDays == 0 || q.LastCompleteAt.IsZero() {
		return nil
	}
	states := []State{Retried, Recovered, Gone}
	old := sqlf(`p.parked_as = '' AND p.changed_at < ?`, q.LastCompleteAt.Add(-days(q.EntryDays)))
	return s.changeEach(ctx, inQueue(q.QueueID, states, old), func(tx *txn, chosen amongResults) {
		done.Entries += tx.exec(`DELETE FROM message WHERE id ?`, chosen)
	})
}

func (s *Store) expireParked(ctx context.Context, q Queue, parkedAs State, done *Expiry) error {
	keep := q.retention(parkedAs)
	if keep.period == 0 {
		return nil
	}
	old := sqlf(`p.parked_as = ? AND p.changed_at < ? AND NOT p.held AND ? AND ?`, parkedAs, s.Now().Add(-keep.period), confirmed,
		none(`job_member m WHERE m.message_id = p.id AND (SELECT finished_at FROM job WHERE id = m.job_id) = 0`))

	// A message that came back from a replay still has its data while it is followed again.
	deletable := slices.Concat(handledStates, []State{Retried, Gone})
	if keep.deletes {
		deletable = append(deletable, parkedAs, Expired)
	} else if err := s.changeEach(ctx, inQueue(q.QueueID, []State{parkedAs}, old), func(tx *txn, chosen amongResults) {
		done.Expired += tx.exec(`UPDATE message SET state = 'expired', changed_at = ?, revision = ?, history = history || ? WHERE id ?`,
			tx.now, tx.revision(), historyText(Step{At: tx.now, Kind: WasExpired}), chosen)
	}); err != nil {
		return err
	}
	return s.changeEach(ctx, inQueue(q.QueueID, deletable, old), func(tx *txn, chosen amongResults) {
		var unhandled int
		tx.get(sqlf(`SELECT count(*) FROM message WHERE id ? AND state IN (?, 'expired')`, chosen, parkedAs), &unhandled)
		done.Unhandled += unhandled
		done.Deleted += tx.deleteParked(chosen)
	})
}

// deleteParked is the only way in which stored data is deleted, so each deletion is in the audit log.
func (tx *txn) deleteParked(chosen amongResults) int {
	var deleted []Deleted
	var ids []int64
	var next Deleted
	tx.each(sqlf(`DELETE FROM message WHERE id ? RETURNING id, order_number, sha256`, chosen),
		[]any{&next.ID, &next.OrderNumber, (*[]byte)(&next.SHA256)}, func() {
			deleted = append(deleted, next)
			ids = append(ids, next.ID)
		})
	for part := range slices.Chunk(deleted, deletionsPerEvent) {
		tx.addEvent(MessagesDeleted, Actor{}, 0, EventData{Messages: len(part), Deleted: part})
	}
	if len(ids) > 0 {
		tx.exec(`DELETE FROM job_member WHERE message_id ?`, amongIDs(ids))
	}
	return len(ids)
}

// changeEach changes the messages of a selection, a chunk in each transaction.
// chosen is a query for the ids of the chunk's messages that still match, now that the queue is locked.
func (s *Store) changeEach(ctx context.Context, sel selection, change func(tx *txn, chosen amongResults)) error {
	return s.eachIDs(ctx, sel, func(queueID int64, ids []int64) error {
		return s.write(ctx, queueID, func(tx *txn) error {
			change(tx, amongResults(sqlf(`SELECT p.id FROM ? WHERE ?`, withIDs(ids), sel.inStates())))
			return nil
		})
	})
}
