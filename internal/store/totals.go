package store

import (
	"context"
	"maps"
	"slices"
	"time"
)

// totalsKept is a little over 13 months, so that a month can be set beside the same one a year before.
const totalsKept = 400 * day

// measure is something that is summed by day. Each state that a pass parks in is one too.
type measure string

const (
	firstSights      measure = "first-seen"
	retries          measure = "retries"
	recoveries       measure = "recovered"
	replays          measure = "replayed"
	replayRecoveries measure = "replay-recovered"
	replayReturns    measure = "replay-came-back"
)

type totalKey struct {
	day      int64
	measure  measure
	attempts int // that a recovery took
}

// totals are amounts to add to daily_total.
type totals map[totalKey]int

func on(at time.Time, m measure) totalKey { return totalKey{day: dayOf(at), measure: m} }

func dayOf(at time.Time) int64 { return toMillis(at) / day.Milliseconds() }

func recoveryOn(at time.Time, recovered Record) totalKey {
	if recovered.ReplayJob != 0 {
		return on(at, replayRecoveries)
	}
	return totalKey{dayOf(at), recoveries, recovered.Attempts}
}

// totalsOf sums what a pass did to some messages.
func totalsOf(changes []*Change) totals {
	sums := totals{}
	for _, c := range changes {
		switch {
		case c.State == Retried:
			sums[on(c.ChangedAt, retries)]++
		case c.State.IsParked():
			sums[on(c.ChangedAt, measure(c.State))]++
		}
		if c.Earlier == nil {
			sums[on(c.ChangedAt, firstSights)]++
			continue
		}
		if c.Earlier.ReplayJob != 0 {
			sums[on(c.ChangedAt, replayReturns)]++
		}
		if slices.Contains(Recovered.stored(), c.Earlier.State) { // it had not recovered after all
			sums[recoveryOn(c.Earlier.ChangedAt, *c.Earlier)]--
		}
	}
	return sums
}

func (tx *txn) addTotals(sums totals) {
	for keys := range slices.Chunk(slices.Collect(maps.Keys(sums)), maxBatch) {
		tx.exec(`? ON CONFLICT (queue_id, day, measure, attempts) DO UPDATE SET messages = daily_total.messages + excluded.messages`, batch{
			numbers("queue_id", keys, func(totalKey) int64 { return tx.queueID }),
			numbers("day", keys, func(k totalKey) int64 { return k.day }),
			texts("measure", keys, func(k totalKey) measure { return k.measure }),
			numbers("attempts", keys, func(k totalKey) int { return k.attempts }),
			numbers("messages", keys, func(k totalKey) int { return sums[k] }),
		}.insertInto("daily_total"))
	}
}

// Report sums what happened on one queue in a period.
type Report struct {
	QueueRef
	FirstSeen      int        `json:"first_seen"`
	Retries        int        `json:"retries"`
	Recovered      int        `json:"recovered"` // after a retry
	RecoveredAfter []Recovery `json:"recovered_after"`
	Poison         int        `json:"poison"`
	DeadLetter     int        `json:"dead_letter"`
	Discarded      int        `json:"discarded"` // by a rule
	Replayed       int        `json:"replayed"`
	// Of the replayed messages.
	ReplayRecovered int `json:"replay_recovered"`
	ReplayCameBack  int `json:"replay_came_back"`
}

// Recovery counts the messages that recovered after one number of attempts.
type Recovery struct {
	Attempts int `json:"attempts"`
	Messages int `json:"messages"`
}

// Reports sums, for each queue, the UTC days that overlap a period. A zero until is the present.
func (s *Store) Reports(ctx context.Context, since, until time.Time) ([]Report, error) {
	queues, err := s.Queues(ctx)
	if err != nil {
		return nil, err
	}
	reports := make([]Report, len(queues))
	byQueue := map[int64]*Report{}
	for i, q := range queues {
		reports[i] = Report{QueueRef: q.QueueRef, RecoveredAfter: []Recovery{}}
		byQueue[q.QueueID] = &reports[i]
	}
	period := s.visible("queue_id").and(`day >= ?`, dayOf(since))
	if !until.IsZero() {
		period = period.and(`day <= ?`, dayOf(until.Add(-time.Millisecond)))
	}
	var queueID int64
	var key totalKey
	var messages int
	err = s.each(ctx, sqlf(`
		SELECT queue_id, measure, attempts, CAST(sum(messages) AS bigint) FROM daily_total
		WHERE ? GROUP BY 1, 2, 3 HAVING sum(messages) > 0 ORDER BY 3`, period),
		[]any{&queueID, &key.measure, &key.attempts, &messages}, func() {
			if report := byQueue[queueID]; report != nil {
				report.add(key, messages)
			}
		})
	return reports, err
}

func (r *Report) add(key totalKey, messages int) {
	switch key.measure {
	case firstSights:
		r.FirstSeen += messages
	case retries:
		r.Retries += messages
	case recoveries:
		r.Recovered += messages
		r.RecoveredAfter = append(r.RecoveredAfter, Recovery{key.attempts, messages})
	case measure(Poison):
		r.Poison += messages
	case measure(DeadLetter):
		r.DeadLetter += messages
	case measure(Discarded):
		r.Discarded += messages
	case replays:
		r.Replayed += messages
	case replayRecoveries:
		r.ReplayRecovered += messages
	case replayReturns:
		r.ReplayCameBack += messages
	}
}
