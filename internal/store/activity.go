package store

import (
	"context"
	"time"
)

// Activity is what passes did in one stretch of time.
type Activity struct {
	At      time.Time `json:"at"`
	Retried int       `json:"retried"`
	Parked  int       `json:"parked"`
}

// Activity returns a queue's last points stretches, oldest first. A stretch is step long, in whole minutes.
func (s *Store) Activity(ctx context.Context, queueID int64, step time.Duration, points int) ([]Activity, error) {
	step = max(step.Truncate(time.Minute), time.Minute)
	start := s.Now().Truncate(step).Add(-time.Duration(points-1) * step).UTC()
	series := make([]Activity, points)
	for i := range series {
		series[i].At = start.Add(time.Duration(i) * step)
	}
	var point, retried, parked int
	err := s.each(ctx, sqlf(`
		SELECT (minute - ?) / ?, CAST(sum(retried) AS bigint), CAST(sum(parked) AS bigint)
		FROM activity WHERE queue_id = ? AND minute >= ? GROUP BY 1`, start, step.Milliseconds(), queueID, start),
		[]any{&point, &retried, &parked}, func() {
			if point < points {
				series[point].Retried, series[point].Parked = retried, parked
			}
		})
	return series, err
}

func (tx *txn) addActivity(at time.Time, retried, parked int) {
	if retried+parked > 0 {
		tx.exec(`
			INSERT INTO activity VALUES (?, ?, ?, ?) ON CONFLICT (queue_id, minute)
			DO UPDATE SET retried = activity.retried + excluded.retried, parked = activity.parked + excluded.parked`,
			tx.queueID, at.Truncate(time.Minute), retried, parked)
	}
}
