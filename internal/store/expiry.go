package store

import (
	"context"
	"time"
)

const (
	day = 24 * time.Hour
	// historyKept bounds the chart's data and the events that only webhooks read.
	historyKept = 30 * day
)

// keeps is how long rows parked in a state are kept; 0 is for ever.
func (p Profile) keeps(parkedAs State) time.Duration {
	if parkedAs == Poison {
		return days(p.PoisonDays)
	}
	return days(p.DeadLetterDays)
}

func days(n int) time.Duration { return time.Duration(min(n, 100_000)) * day }

// Expired counts what a run of Expire deleted.
type Expired struct{ Entries, Messages int }

// Expire deletes a queue's idle entries and old rows in bounded chunks, records the counts,
// and warns of unhandled rows that are next.
func (s *Store) Expire(ctx context.Context, queueID int64) (expired Expired, err error) {
	q, err := s.Queue(ctx, queueID)
	if err != nil {
		return expired, err
	}
	if expired.Entries, err = s.expireEntries(ctx, q); err != nil {
		return expired, err
	}
	for _, parkedAs := range unhandledStates {
		for _, state := range []State{parkedAs, Replayed, Discarded} {
			deleted, err := s.expireRows(ctx, q, parkedAs, state)
			if expired.Messages += deleted; err != nil {
				return expired, err
			}
		}
	}
	status, err := s.Status(ctx, queueID)
	if err != nil {
		return expired, err
	}
	return expired, s.write(ctx, queueID, func(tx *txn) error {
		// Instances run the same night's job together; one warning is enough.
		first := tx.exec(`UPDATE queue SET last_expiry_at = ? WHERE id = ? AND last_expiry_at = ?`, tx.now, queueID, q.LastExpiryAt) > 0
		if first && status.Expiring > 0 {
			tx.addEvent(RowsExpiring, Actor{}, 0, EventData{Messages: status.Expiring})
		}
		if expired != (Expired{}) {
			tx.addEvent(RowsExpired, Actor{}, 0, EventData{Messages: expired.Messages, Entries: expired.Entries})
		}
		old := tx.now.Add(-historyKept)
		tx.exec(`DELETE FROM activity WHERE queue_id = ? AND minute < ?`, queueID, old)
		tx.exec(`DELETE FROM event AS e WHERE queue_id = ? AND at < ? AND `+routine, queueID, old)
		tx.exec(`DELETE FROM parked_group WHERE queue_id = ? AND messages = 0`, queueID)
		return nil
	})
}

// expireEntries measures idleness up to the last complete pass: while no pass ran,
// an entry's message may have been on the queue all along.
func (s *Store) expireEntries(ctx context.Context, q Queue) (deleted int, err error) {
	if q.EntryDays == 0 || q.LastCompleteAt.IsZero() {
		return 0, nil
	}
	idle := sqlf(`queue_id = ? AND seen_at < ?`, q.QueueID, q.LastCompleteAt.Add(-days(q.EntryDays)))
	for after := []byte{}; ; {
		keys, err := all(ctx, s.session, sqlf(`SELECT key_hash FROM entry WHERE key_hash > ? AND ? ORDER BY key_hash LIMIT ?`, after, idle, maxBatch),
			func(h *Hash) []any { return []any{scanInto(h[:])} })
		if err != nil || len(keys) == 0 {
			return deleted, err
		}
		after = keys[len(keys)-1][:]
		err = s.write(ctx, q.QueueID, func(tx *txn) error {
			deleted += tx.exec(`DELETE FROM entry WHERE key_hash ? AND ?`, amongHashes(keys), idle)
			return nil
		})
		if err != nil {
			return deleted, err
		}
	}
}

func (s *Store) expireRows(ctx context.Context, q Queue, parkedAs, state State) (deleted int, err error) {
	if q.keeps(parkedAs) == 0 {
		return 0, nil
	}
	old := Filter{Queue: q.FullName(), State: state, Until: s.Now().Add(-q.keeps(parkedAs))}
	err = s.eachIDs(ctx, old, nil, func(_ int64, ids []int64) error {
		return s.write(ctx, q.QueueID, func(tx *txn) error {
			gone := tx.ids(sqlf(`
				DELETE FROM parked AS p WHERE p.id ? AND p.parked_as = ? AND NOT p.held AND `+confirmed+`
				AND `+none(`job_member m WHERE m.message_id = p.id AND (SELECT finished_at FROM job WHERE id = m.job_id) = 0`)+`
				RETURNING id`, amongIDs(ids), parkedAs))
			if deleted += len(gone); len(gone) > 0 {
				tx.exec(`DELETE FROM job_member WHERE message_id ?`, amongIDs(gone))
			}
			return nil
		})
	})
	return deleted, err
}
