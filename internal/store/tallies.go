package store

import (
	"context"
	"math"
	"time"
)

// tallies is a table named p, with parked_group's columns, that sums up the rows which match where and
// are listed in a range. Whole days come from parked_group, and the rest of the range from the rows.
func tallies(where statement, since, until time.Time) statement {
	const kind = `p.state, p.queue_id, p.reason, p.rule, p.type, p.application, p.held, p.home`
	wholeDay := day.Milliseconds()
	start, end := toMillis(since), int64(math.MaxInt64)
	if !until.IsZero() {
		end = toMillis(until)
	}
	firstDay, endDay := (start+wholeDay-1)/wholeDay, end/wholeDay
	union := sqlf(`SELECT `+kind+`, p.messages, p.with_expiry, p.bytes FROM parked_group p
		WHERE ? AND p.messages > 0 AND p.day >= ? AND p.day < ?`, where, firstDay, endDay)
	addRows := func(from, to int64) {
		union = sqlf(`? UNION ALL SELECT `+kind+`, 1, CASE WHEN p.expiry >= 0 THEN 1 ELSE 0 END, p.size FROM message p
			WHERE ? AND p.listed_at >= ? AND p.listed_at < ?`, union, where, from, to)
	}
	if !since.IsZero() {
		addRows(start, min(firstDay*wholeDay, end))
	}
	if !until.IsZero() {
		addRows(max(firstDay, endDay)*wholeDay, end)
	}
	return sqlf(`(?) p`, union)
}

// Recount rebuilds every queue's tallies from its records. Triggers keep them right, also under an operator's own SQL,
// but not under a TRUNCATE, a load with the triggers off, or a change to the tallies themselves.
func (s *Store) Recount(ctx context.Context, by Actor) error {
	queues, err := s.Queues(ctx)
	if err != nil {
		return err
	}
	for _, q := range queues {
		err := s.write(ctx, q.QueueID, func(tx *txn) error {
			tx.exec(`DELETE FROM parked_group WHERE queue_id = ?`, tx.queueID)
			tx.exec(`
				INSERT INTO parked_group
				SELECT state, queue_id, reason, rule, type, application, held, home, listed_at / ?, changed_at / ?,
					count(*), count(*) FILTER (WHERE expiry >= 0), sum(size)
				FROM message WHERE queue_id = ? GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10`, day.Milliseconds(), day.Milliseconds(), tx.queueID)
			tx.addEvent(QueueRecounted, by, 0, EventData{})
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
