package store

import (
	"context"
	"slices"
	"time"
)

// Entry is a key's retry budget, and the last message seen with it.
type Entry struct {
	Facts
	Budget
	SeenAt      time.Time
	ChargedIn   int64 // epoch of the pass that last spent an attempt
	ChargedBody int64 // the start of the hash of the body that spent it
	EndedIn     int64 // epoch of the pass that ended the budget, or 0
	Waiting     bool
	Reason      string // why it waits
	Rule        string
}

// RetriedAt is the time of the last attempt, or zero.
func (b *Budget) RetriedAt() time.Time {
	if len(b.RetryTimes) == 0 {
		return time.Time{}
	}
	return b.RetryTimes[len(b.RetryTimes)-1]
}

// Entries returns the entries that exist for the given keys. Of their facts, only KeyHash is read.
func (s *Store) Entries(ctx context.Context, queueID int64, keys []Hash) (map[Hash]*Entry, error) {
	found := make(map[Hash]*Entry, len(keys))
	var e Entry
	fields := []any{
		scanInto(e.KeyHash[:]), &e.Attempts, scanTime(&e.FirstSeenAt), scanTimes(&e.RetryTimes),
		scanTime(&e.SeenAt), &e.ChargedIn, &e.ChargedBody, &e.EndedIn, &e.Waiting, &e.Reason, &e.Rule,
	}
	for chunk := range slices.Chunk(keys, maxBatch) {
		err := s.each(ctx, sqlf(`
			SELECT key_hash, attempts, first_seen_at, retry_times, seen_at, charged_in, charged_body, ended_in, waiting, reason, rule
			FROM entry WHERE key_hash ? AND queue_id = ?`, amongHashes(chunk), queueID),
			fields, func() { found[e.KeyHash], e = new(e), Entry{} })
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// RecentRetries counts the live budgets last charged at or after since. If there are more than
// sample, it narrows to the latest passes that still hold that many, and returns where those begin.
func (s *Store) RecentRetries(ctx context.Context, queueID int64, since time.Time, sample int) (from time.Time, retries int, err error) {
	var at time.Time
	var count int
	from = since
	err = s.each(ctx, sqlf(`
		SELECT retried_at, count(*) FROM entry WHERE queue_id = ? AND ended_in = 0 AND retried_at >= ?
		GROUP BY retried_at ORDER BY retried_at DESC`, queueID, since),
		[]any{scanTime(&at), &count}, func() {
			if retries < sample {
				from, retries = at, retries+count
			}
		})
	return from, retries, err
}

func (tx *txn) saveEntries(entries []*Entry) {
	for rows := range slices.Chunk(entries, maxBatch) {
		b := append(summaryBatch(rows, func(e *Entry) *Facts { return &e.Facts }, func(e *Entry) *Budget { return &e.Budget }),
			times("retried_at", rows, func(e *Entry) time.Time { return e.RetriedAt() }),
			times("seen_at", rows, func(e *Entry) time.Time { return e.SeenAt }),
			numbers("charged_in", rows, func(e *Entry) int64 { return e.ChargedIn }),
			numbers("charged_body", rows, func(e *Entry) int64 { return e.ChargedBody }),
			numbers("ended_in", rows, func(e *Entry) int64 { return e.EndedIn }),
			newColumn("waiting", "boolean", rows, func(e *Entry) bool { return e.Waiting }),
			texts("reason", rows, func(e *Entry) string { return e.Reason }),
			texts("rule", rows, func(e *Entry) string { return e.Rule }),
			numbers("queue_id", rows, func(*Entry) int64 { return tx.queueID }),
		)
		tx.exec(`? ON CONFLICT (key_hash, queue_id) DO UPDATE SET `+b[1:len(b)-1].list("# = excluded.#"), b.insertInto("entry"))
	}
}
