package store

import (
	"context"
	"maps"
	"slices"
)

// Preview is what a request would take in.
type Preview struct {
	Matched int `json:"matched"`
	// Eligible leaves out rows in the wrong state, in another live job, or not yet confirmed.
	Eligible   int   `json:"eligible"`
	WithExpiry int   `json:"with_expiry"`
	Bytes      int64 `json:"bytes"`
	MaxID      int64 `json:"max_id"` // put this in the filter to act on no row parked since
}

// Preview checks a request and counts its rows, changing nothing.
func (s *Store) Preview(ctx context.Context, r JobRequest) (Preview, error) {
	total, _, err := s.preview(ctx, &r)
	return total, err
}

// preview also returns the queues that have eligible rows.
func (s *Store) preview(ctx context.Context, r *JobRequest) (total Preview, queueIDs []int64, err error) {
	if err := r.check(); err != nil {
		return total, nil, err
	}
	byQueue := map[int64]int{}
	add := func(query statement) error {
		var p Preview
		var queueID int64
		var takes bool
		return s.each(ctx, query, []any{&queueID, &takes, &p.Matched, &p.Eligible, &p.WithExpiry, &p.Bytes, &p.MaxID}, func() {
			total.Matched, total.MaxID = total.Matched+p.Matched, max(total.MaxID, p.MaxID)
			if takes {
				total.Eligible, total.WithExpiry, total.Bytes = total.Eligible+p.Eligible, total.WithExpiry+p.WithExpiry, total.Bytes+p.Bytes
				byQueue[queueID] += p.Eligible
			}
		})
	}
	sc, err := s.scope(ctx, r.Filter, jobKinds[r.Kind].states)
	switch {
	case err != nil:
	case r.Filter.Text != "":
		err = s.eachIDs(ctx, r.Filter, sc.states, func(_ int64, ids []int64) error {
			return add(countRows(r.Kind, sqlf(`parked p`), sqlf(`p.id ?`, amongIDs(ids))))
		})
	case sc.tallies != nil:
		err = add(countTallies(r.Kind, sc))
	default:
		err = add(countRows(r.Kind, sc.from, sc.inStates()))
	}
	if err != nil {
		return total, nil, err
	}
	maps.DeleteFunc(byQueue, func(_ int64, rows int) bool { return rows == 0 })
	queueIDs = slices.Sorted(maps.Keys(byQueue))
	return total, queueIDs, s.checkFit(ctx, r, total, queueIDs)
}

func countRows(kind JobKind, from, where statement) statement {
	return sqlf(`
		SELECT p.queue_id, `+eligible(kind)+`, count(*), count(*), count(CASE WHEN p.expiry >= 0 THEN 1 END), CAST(sum(p.size) AS bigint), max(p.id)
		FROM ? WHERE ? GROUP BY 1, 2`, from, where)
}

// countTallies gives countRows' answer by reading only the rows that have a claim on them, and taking those off the tallies.
func countTallies(kind JobKind, sc scope) statement {
	claimed := sqlf(`
		SELECT m.message_id FROM job j CROSS JOIN job_member m
		WHERE j.finished_at = 0 AND m.job_id = j.id AND m.state IN ('pending', 'in-doubt')
		UNION SELECT message_id FROM unconfirmed WHERE ?`, jobKinds[kind].needsConfirmed)
	return sqlf(`
		SELECT p.queue_id, `+jobKinds[kind].suits+`, CAST(sum(p.messages) AS bigint), CAST(sum(p.messages) AS bigint),
			CAST(sum(p.with_expiry) AS bigint), CAST(sum(p.bytes) AS bigint), max(p.max_id)
		FROM ? GROUP BY 1, 2
		UNION ALL
		SELECT p.queue_id, true, 0, -count(*), -count(CASE WHEN p.expiry >= 0 THEN 1 END), -CAST(sum(p.size) AS bigint), 0
		FROM ? WHERE ? AND `+jobKinds[kind].suits+` GROUP BY 1`,
		*sc.tallies, through([]statement{claimed}, "parked", `p.id = hit.message_id`), sc.inStates())
}
