package store

import (
	"context"
	"math"
	"time"
)

// tallyTable counts messages by the columns of its key. Triggers keep it right.
type tallyTable struct{ name, key string }

const kindColumns = `state, queue_id, reason, rule, type, application, held, home`

// The last two are sums of the first, and much smaller. In SQLite they are views of it.
var (
	fullTally = tallyTable{"parked_group", kindColumns + `, day, changed_day`}
	kindTally = tallyTable{"tally_by_kind", kindColumns}
	dayTally  = tallyTable{"tally_by_day", `state, queue_id, held, home, day, changed_day`}
)

// tallies is a table named p that sums up the rows which match where and are listed in a range. It reads the smallest
// tally that can answer, so it has reason, rule, type and application only if byKind asks for them.
func tallies(where statement, since, until time.Time, byKind bool) statement {
	table, columns := dayTally, `p.state, p.queue_id, p.held, p.home`
	if byKind {
		table = fullTally
		columns += `, p.reason, p.rule, p.type, p.application`
	}
	timeless := since.IsZero() && until.IsZero()
	if byKind && timeless {
		table = kindTally
	}
	union := sqlf(`SELECT `+columns+`, p.messages, p.with_expiry, p.bytes FROM `+table.name+` p WHERE ? AND p.messages > 0`, where)
	if timeless {
		return sqlf(`(?) p`, union)
	}

	// Whole days come from the tally, and the rest of the range from the rows.
	wholeDay := day.Milliseconds()
	start, end := toMillis(since), int64(math.MaxInt64)
	if !until.IsZero() {
		end = toMillis(until)
	}
	firstDay, endDay := (start+wholeDay-1)/wholeDay, end/wholeDay
	union = union.and(`p.day >= ? AND p.day < ?`, firstDay, endDay)
	addRows := func(from, to int64) {
		union = sqlf(`? UNION ALL SELECT `+columns+`, 1, CASE WHEN p.expiry >= 0 THEN 1 ELSE 0 END, p.size FROM message p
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

// summedTallies are the sums of fullTally that this engine stores.
func (tx *txn) summedTallies() []tallyTable {
	if tx.session.postgres {
		return []tallyTable{kindTally, dayTally}
	}
	return nil
}

// ownTallies finds the queue's rows of a tally. It names every state, because each tally's key starts with that.
func (tx *txn) ownTallies() statement {
	return sqlf(`state IN (?) AND queue_id = ?`, valueList(everyState), tx.queueID)
}

// deleteTallies deletes the queue's rows that meet a condition, from every tally.
func (tx *txn) deleteTallies(condition string) {
	for _, table := range append(tx.summedTallies(), fullTally) {
		tx.exec(`DELETE FROM `+table.name+` WHERE ? AND `+condition, tx.ownTallies())
	}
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
			tx.deleteTallies(`true`)
			tx.exec(`
				INSERT INTO parked_group
				SELECT `+kindColumns+`, listed_at / ?, changed_at / ?, count(*), count(*) FILTER (WHERE expiry >= 0), sum(size)
				FROM message WHERE queue_id = ? GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10`, day.Milliseconds(), day.Milliseconds(), tx.queueID)
			for _, table := range tx.summedTallies() {
				tx.exec(`
					INSERT INTO `+table.name+` SELECT `+table.key+`, sum(messages), sum(with_expiry), sum(bytes)
					FROM parked_group WHERE ? GROUP BY `+table.key, tx.ownTallies())
			}
			tx.addEvent(QueueRecounted, by, 0, EventData{})
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
