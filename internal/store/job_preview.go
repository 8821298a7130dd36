package store

import (
	"context"
	"slices"
)

// Preview is what a request would take in.
type Preview struct {
	Matched int `json:"matched"`
	// Eligible leaves out messages in the wrong state, in another live job, or not yet confirmed.
	Eligible     int           `json:"eligible"`
	WithExpiry   int           `json:"with_expiry"`
	Bytes        int64         `json:"bytes"`
	Destinations []Destination `json:"destinations,omitempty"` // of a replay
	// OutOfOrder counts a replay's messages whose order has an earlier one that stays parked.
	OutOfOrder int `json:"out_of_order"`
	// OrderChecked is how many messages were looked at for that, which is all of them up to 1,000.
	OrderChecked int   `json:"order_checked"`
	MaxID        int64 `json:"max_id"` // put this in the filter to act on nothing that was not counted

	queues []Queue // that have eligible messages
}

// Preview checks a request and counts its messages, changing nothing.
func (s *Store) Preview(ctx context.Context, r JobRequest) (Preview, error) {
	preview, sel, err := s.preview(ctx, &r)
	if err != nil || r.Kind != Replay || preview.Eligible == 0 || sel.text != "" {
		return preview, err
	}
	err = s.checkOrder(ctx, sel, &preview)
	return preview, err
}

// PreviewExport counts the messages of a list, whatever claim is on them.
func (s *Store) PreviewExport(ctx context.Context, f Filter) (Preview, error) {
	// A hold matches the same messages as a list does.
	preview, _, err := s.count(ctx, &JobRequest{Kind: Hold, Filter: f})
	preview.Eligible = preview.Matched
	return preview, err
}

// share counts the messages of a selection that have one queue and one home, and are all eligible or all not.
type share struct {
	queueID, revision             int64
	home                          string
	isEligible                    bool
	matched, eligible, withExpiry int
	bytes                         int64
}

func (c *share) fields() []any {
	return []any{&c.queueID, &c.home, &c.isEligible, &c.matched, &c.eligible, &c.withExpiry, &c.bytes, &c.revision}
}

// latestRevision is read in the statement that counts, so that the two agree.
const latestRevision = `(SELECT max(revision) FROM queue)`

func (s *Store) preview(ctx context.Context, r *JobRequest) (Preview, selection, error) {
	if err := r.check(); err != nil {
		return Preview{}, selection{}, err
	}
	preview, sel, err := s.count(ctx, r)
	if err != nil {
		return preview, sel, err
	}
	return preview, sel, r.checkFit(preview)
}

func (s *Store) count(ctx context.Context, r *JobRequest) (Preview, selection, error) {
	// A body search takes many statements, so it is pinned before the first.
	if r.Filter.Text != "" && r.Filter.MaxID == 0 {
		if err := s.get(ctx, sqlf(`SELECT coalesce(`+latestRevision+`, 0)`), &r.Filter.MaxID); err != nil {
			return Preview{}, selection{}, err
		}
	}
	sel, err := s.selection(ctx, r.Filter, executors[r.Kind].byDefault)
	if err != nil {
		return Preview{}, sel, err
	}
	shares, err := s.shares(ctx, r.Kind, sel)
	if err != nil {
		return Preview{}, sel, err
	}
	queues, err := s.Queues(ctx)
	if err != nil {
		return Preview{}, sel, err
	}
	return sumUp(shares, queues, r), sel, nil
}

func (s *Store) shares(ctx context.Context, kind JobKind, sel selection) ([]share, error) {
	if sel.tallies != nil {
		return all(ctx, s.session, countTallies(kind, sel), (*share).fields)
	}
	if sel.text == "" {
		return all(ctx, s.session, countRows(kind, sel.from, sel.inStates()), (*share).fields)
	}
	var shares []share
	err := s.eachIDs(ctx, sel, func(_ int64, ids []int64) error {
		found, err := all(ctx, s.session, countRows(kind, withIDs(ids), sqlf(`true`)), (*share).fields)
		shares = append(shares, found...)
		return err
	})
	return shares, err
}

func sumUp(shares []share, queues []Queue, r *JobRequest) Preview {
	var p Preview
	eligibleByQueue := map[int64]int{}
	byID := map[int64]Queue{}
	for _, q := range queues {
		byID[q.QueueID] = q
	}
	for _, c := range shares {
		p.Matched += c.matched
		p.MaxID = max(p.MaxID, c.revision)
		if !c.isEligible {
			continue
		}
		p.Eligible += c.eligible
		p.WithExpiry += c.withExpiry
		p.Bytes += c.bytes
		eligibleByQueue[c.queueID] += c.eligible
		if r.Kind == Replay {
			p.Destinations = withMessages(p.Destinations, byID[c.queueID].destination(c.home, r.Options), c.eligible)
		}
	}
	if r.Filter.MaxID != 0 {
		p.MaxID = r.Filter.MaxID
	}
	p.Destinations = slices.DeleteFunc(p.Destinations, func(d Destination) bool { return d.Messages == 0 })
	p.queues = only(queues, func(q Queue) bool { return eligibleByQueue[q.QueueID] > 0 })
	return p
}

func countRows(kind JobKind, from, where statement) statement {
	return sqlf(`
		SELECT p.queue_id, p.home, ?, count(*), count(*), count(CASE WHEN p.expiry >= 0 THEN 1 END), CAST(sum(p.size) AS bigint), `+latestRevision+`
		FROM ? WHERE ? GROUP BY 1, 2, 3`, eligible(kind), from, where)
}

// countTallies gives countRows' answer by reading only the rows that have a claim on them, and taking those off the tallies.
func countTallies(kind JobKind, sel selection) statement {
	claimed := sqlf(`
		SELECT m.message_id AS id FROM job j CROSS JOIN job_member m
		WHERE j.finished_at = 0 AND m.job_id = j.id AND m.state IN ('pending', 'in-doubt')
		UNION SELECT message_id FROM unconfirmed WHERE ?`, !executors[kind].takesUnconfirmed)
	return sqlf(`
		SELECT p.queue_id, p.home, ?, CAST(sum(p.messages) AS bigint), CAST(sum(p.messages) AS bigint),
			CAST(sum(p.with_expiry) AS bigint), CAST(sum(p.bytes) AS bigint), `+latestRevision+`
		FROM ? GROUP BY 1, 2, 3
		UNION ALL
		SELECT p.queue_id, p.home, true, 0, -count(*), -count(CASE WHEN p.expiry >= 0 THEN 1 END), -CAST(sum(p.size) AS bigint), 0
		FROM ? WHERE ? AND ? GROUP BY 1, 2`,
		suits(kind), sel.tallies.table(), through([]statement{claimed}), sel.inStates(), suits(kind))
}

// checkOrder looks, among the newest 1,000 messages of a replay, for those that would overtake a parked one of their order.
func (s *Store) checkOrder(ctx context.Context, sel selection, p *Preview) error {
	sel.where = sel.where.and(`?`, eligible(Replay))
	sample := sel.page("p.id, p.listed_at, p.queue_id, p.order_number", nil, maxBatch, false)
	// Inside these two conditions p is the earlier message.
	staysParked := sqlf(`p.state IN ('poison', 'dead-letter', 'expired') AND NOT (?)`, sel.inStates())
	if sel.narrow {
		staysParked = sqlf(`p.state IN ('poison', 'dead-letter', 'expired') AND (NOT (?) OR p.id NOT IN (SELECT p.id FROM ?))`, sel.inStates(), sel.from)
	}
	// An order number that thousands share is no order, and must not make this quadratic.
	const longestOrder = 100
	sameOrder := sqlf(`SELECT * FROM message WHERE order_number = sample.order_number AND order_number <> '' LIMIT ?`, longestOrder)
	return s.get(ctx, sqlf(`
		SELECT count(*), count((SELECT 1 FROM (?) p WHERE p.queue_id = sample.queue_id AND p.id < sample.id AND ? LIMIT 1))
		FROM (?) sample`, sameOrder, staysParked, sample), &p.OrderChecked, &p.OutOfOrder)
}
