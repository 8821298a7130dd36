package store

import (
	"context"
	"time"
)

// A complete pass also learns from the messages that it did not meet.

var sentStates = []State{Retried, Replayed}

// Outstanding is what a queue has sent and not seen since, and what it has waiting.
type Outstanding struct {
	Destinations []string
	Waiting      int
}

// Outstanding reads the tallies, so it costs the same for any number of messages.
func (s *Store) Outstanding(ctx context.Context, queueID int64) (Outstanding, error) {
	var out Outstanding
	var waiting bool
	var home string
	var messages int
	err := s.each(ctx, sqlf(`
		SELECT state = 'waiting', home, CAST(sum(messages) AS bigint) FROM parked_group
		WHERE state IN (?, 'waiting') AND queue_id = ? AND messages > 0 GROUP BY 1, 2 ORDER BY 2`, valueList(sentStates), queueID),
		[]any{&waiting, &home, &messages}, func() {
			if waiting {
				out.Waiting += messages
			} else {
				out.Destinations = append(out.Destinations, home)
			}
		})
	return out, err
}

// MarkRecovered ends the story of the messages that earlier leases sent to a destination no later than sentBy,
// and that have not come back.
func (l *Lease) MarkRecovered(ctx context.Context, destination string, sentBy, now time.Time) error {
	unreturned := sqlf(`p.home = ? AND p.followed AND p.epoch < ? AND p.changed_at <= ?`, destination, l.Queue.Epoch, sentBy)
	return l.store.eachIDs(ctx, inQueue(l.Queue.QueueID, sentStates, unreturned), func(_ int64, ids []int64) error {
		return l.write(ctx, func(tx *txn) error {
			sums := totals{}
			var recovered Record
			tx.each(sqlf(`
				UPDATE message SET state = CASE WHEN parked_as = '' THEN 'recovered' ELSE 'replay-recovered' END,
					changed_at = ?, history = history || ?
				WHERE id ? RETURNING attempts, replay_job`, now, historyText(Step{At: now, Kind: WasRecovered}), amongIDs(ids)),
				[]any{&recovered.Attempts, &recovered.ReplayJob}, func() { sums[recoveryOn(now, recovered)]++ })
			tx.addTotals(sums)
			return nil
		})
	})
}

// MarkGone ends the wait of the messages that a complete pass did not meet.
func (l *Lease) MarkGone(ctx context.Context, wasMet func(id int64) bool, now time.Time) error {
	return l.store.eachIDs(ctx, inQueue(l.Queue.QueueID, []State{Waiting}, sqlf(`true`)), func(_ int64, ids []int64) error {
		gone := only(ids, func(id int64) bool { return !wasMet(id) })
		if len(gone) == 0 {
			return nil
		}
		return l.write(ctx, func(tx *txn) error {
			tx.exec(`UPDATE message SET state = 'gone', reason = '', token = ?, due_at = 0, changed_at = ?, history = history || ? WHERE id ?`,
				[]byte{}, now, historyText(Step{At: now, Kind: WasGone}), amongIDs(gone))
			return nil
		})
	})
}
