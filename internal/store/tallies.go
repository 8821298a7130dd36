package store

import (
	"context"
	"math"
	"slices"
	"time"
)

// The columns of every tally.
const (
	tallySums   = `sum(messages), sum(with_expiry), sum(bytes)`
	kindColumns = `state, queue_id, reason, rule, type, application, held, home`
	dayColumns  = `state, queue_id, held, home, day`
)

// summedTallies are sums of parked_group, and much smaller. Triggers keep them right; in SQLite they are views.
// Each has the query that rebuilds it, in which ? chooses the rows of parked_group.
var summedTallies = []struct{ table, query string }{
	{"tally_by_kind", `SELECT ` + kindColumns + `, ` + tallySums + ` FROM parked_group WHERE ? GROUP BY ` + kindColumns},
	{"tally_by_day", `SELECT ` + dayColumns + `, changed_day, ` + tallySums + ` FROM parked_group WHERE ? GROUP BY ` + dayColumns + `, changed_day`},
	{"tally_by_value", `
		SELECT dimension, value, ` + dayColumns + `, ` + tallySums + ` FROM parked_group,
		LATERAL (VALUES ('reason', reason), ('rule', rule), ('type', type), ('application', application)) d (dimension, value)
		WHERE ? GROUP BY dimension, value, ` + dayColumns},
}

// tallyQuery is a filter that tallies can answer: the rows that match where and are listed in a range.
type tallyQuery struct {
	where        statement
	dimensions   []Dimension // that where reads
	since, until time.Time
}

// with also asks for a dimension's column.
func (q tallyQuery) with(by Dimension) *tallyQuery {
	if !slices.Contains(q.dimensions, by) {
		q.dimensions = append(slices.Clone(q.dimensions), by)
	}
	return &q
}

func (q tallyQuery) hasRange() bool { return !q.since.IsZero() || !q.until.IsZero() }

// smallestTally has every column that the query needs.
func (q tallyQuery) smallestTally() statement {
	switch {
	case len(q.dimensions) == 0:
		return sqlf(`tally_by_day`)
	case !q.hasRange():
		return sqlf(`tally_by_kind`)
	case len(q.dimensions) == 1:
		return sqlf(`(SELECT *, value AS `+string(q.dimensions[0])+` FROM tally_by_value WHERE dimension = ?)`, q.dimensions[0])
	}
	return sqlf(`parked_group`)
}

// table is named p, and sums up the rows that match.
func (q tallyQuery) table() statement {
	columns := `p.state, p.queue_id, p.held, p.home`
	for _, dimension := range q.dimensions {
		columns += `, p.` + string(dimension)
	}
	union := sqlf(`SELECT `+columns+`, p.messages, p.with_expiry, p.bytes FROM ? p WHERE ? AND p.messages > 0`, q.smallestTally(), q.where)
	if !q.hasRange() {
		return sqlf(`(?) p`, union)
	}

	// Whole days come from the tally, and the rest of the range from the rows.
	wholeDay := day.Milliseconds()
	start, end := toMillis(q.since), int64(math.MaxInt64)
	if !q.until.IsZero() {
		end = toMillis(q.until)
	}
	firstDay, endDay := (start+wholeDay-1)/wholeDay, end/wholeDay
	union = union.and(`p.day >= ? AND p.day < ?`, firstDay, endDay)
	addRows := func(from, to int64) {
		union = sqlf(`? UNION ALL SELECT `+columns+`, 1, CASE WHEN p.expiry >= 0 THEN 1 ELSE 0 END, p.size FROM message p
			WHERE ? AND p.listed_at >= ? AND p.listed_at < ?`, union, q.where, from, to)
	}
	if !q.since.IsZero() {
		addRows(start, min(firstDay*wholeDay, end))
	}
	if !q.until.IsZero() {
		addRows(max(firstDay, endDay)*wholeDay, end)
	}
	return sqlf(`(?) p`, union)
}

// ownTallies finds the queue's rows of a tally. It names every state, because each tally's key starts with that.
func (tx *txn) ownTallies() statement {
	return sqlf(`state IN (?) AND queue_id = ?`, valueList(everyState), tx.queueID)
}

// deleteTallies deletes the queue's rows that meet a condition, from every tally.
func (tx *txn) deleteTallies(condition string) {
	tx.exec(`DELETE FROM parked_group WHERE ? AND `+condition, tx.ownTallies())
	if tx.session.postgres {
		for _, sum := range summedTallies {
			tx.exec(`DELETE FROM `+sum.table+` WHERE ? AND `+condition, tx.ownTallies())
		}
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
			if tx.session.postgres {
				for _, sum := range summedTallies {
					tx.exec(`INSERT INTO `+sum.table+` `+sum.query, tx.ownTallies())
				}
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
