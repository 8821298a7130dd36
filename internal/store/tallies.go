package store

import (
	"math"
	"time"
)

// tallies is a table named p, with parked_group's columns, that sums up the rows which match where and
// were parked in a range. Whole days come from parked_group, and the rest of the range from the rows.
func tallies(where statement, since, until time.Time) statement {
	const kind = `p.state, p.queue_id, p.reason, p.rule, p.type, p.application, p.held`
	start, end, wholeDay := toMillis(since), int64(math.MaxInt64), day.Milliseconds()
	if !until.IsZero() {
		end = toMillis(until)
	}
	firstDay, endDay := (start+wholeDay-1)/wholeDay, end/wholeDay
	union := sqlf(`SELECT `+kind+`, p.messages, p.with_expiry, p.bytes, p.max_id FROM parked_group p
		WHERE ? AND p.messages > 0 AND p.day >= ? AND p.day < ?`, where, firstDay, endDay)
	addRows := func(from, to int64) {
		union = sqlf(`? UNION ALL SELECT `+kind+`, 1, CASE WHEN p.expiry >= 0 THEN 1 ELSE 0 END, p.size, p.id FROM parked p
			WHERE ? AND p.parked_at >= ? AND p.parked_at < ?`, union, where, from, to)
	}
	if !since.IsZero() {
		addRows(start, min(firstDay*wholeDay, end))
	}
	if !until.IsZero() {
		addRows(max(firstDay, endDay)*wholeDay, end)
	}
	return sqlf(`(?) p`, union)
}
