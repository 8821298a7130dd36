package store

import (
	"context"
	"slices"
	"time"
)

// QueueState is a queue's condition in one word.
type QueueState string

// The conditions of a queue.
const (
	Working    QueueState = "working"
	Idle       QueueState = "idle"
	Paused     QueueState = "paused"
	Blocked    QueueState = "blocked"
	NoInstance QueueState = "no-instance"
)

// expiryWarning is how far ahead operators hear of rows that will expire unhandled.
const expiryWarning = 7 * day

// QueueStatus is a queue as the overview shows it. Its Fault is what blocks it, if anything.
type QueueStatus struct {
	Queue
	State      QueueState `json:"state"`
	NextPassAt time.Time  `json:"next_pass_at,omitzero"`
	Instances  []Instance `json:"instances"`
	Poison     int        `json:"poison"`
	DeadLetter int        `json:"dead_letter"`
	Replayed   int        `json:"replayed"`
	Discarded  int        `json:"discarded"`
	Expiring   int        `json:"expiring"` // unhandled rows that expire within a week, counted by whole days
}

// Overview returns every queue in the database, by name.
func (s *Store) Overview(ctx context.Context) ([]QueueStatus, error) {
	statuses, err := all(ctx, s.session, sqlf(selectQueue+`ORDER BY name, queue_manager`), (*QueueStatus).fields)
	if err != nil {
		return nil, err
	}
	now := s.Now()
	instances, err := all(ctx, s.session, sqlf(`? ORDER BY id`, liveInstances(now)), (*Instance).fields)
	if err != nil {
		return nil, err
	}
	byID := make(map[int64]*QueueStatus, len(statuses))
	for i := range statuses {
		statuses[i].assess(instances)
		if s.Unrecorded != nil {
			if f := s.Unrecorded(statuses[i].QueueRef); f != nil {
				statuses[i].State, statuses[i].Fault = Blocked, f
			}
		}
		byID[statuses[i].QueueID] = &statuses[i]
	}
	var queueID, parkedDay int64
	var state State
	var count, unheld int
	err = s.each(ctx, sqlf(`
		SELECT queue_id, state, day, CAST(sum(messages) AS bigint), CAST(sum(CASE WHEN held THEN 0 ELSE messages END) AS bigint)
		FROM parked_group GROUP BY 1, 2, 3`),
		[]any{&queueID, &state, &parkedDay, &count, &unheld}, func() {
			q := byID[queueID]
			if q == nil { // registered a moment ago
				return
			}
			*map[State]*int{Poison: &q.Poison, DeadLetter: &q.DeadLetter, Replayed: &q.Replayed, Discarded: &q.Discarded}[state] += count
			expires := time.UnixMilli(parkedDay * day.Milliseconds()).Add(q.keeps(state))
			if slices.Contains(unhandledStates, state) && q.keeps(state) > 0 && expires.Before(now.Add(expiryWarning)) {
				q.Expiring += unheld
			}
		})
	return statuses, err
}

// Status returns one queue of the overview.
func (s *Store) Status(ctx context.Context, queueID int64) (QueueStatus, error) {
	statuses, err := s.Overview(ctx)
	if err != nil {
		return QueueStatus{}, err
	}
	for _, status := range statuses {
		if status.QueueID == queueID {
			return status, nil
		}
	}
	return QueueStatus{}, ErrNotFound
}

func (q *QueueStatus) assess(live []Instance) {
	q.Instances = []Instance{}
	working := false
	for _, i := range live {
		if i.queueID != q.QueueID {
			continue
		}
		q.Instances, working = append(q.Instances, i), working || i.ID == q.Worker
		if i.NextPassAt.After(q.NextPassAt) {
			q.NextPassAt = i.NextPassAt
		}
	}
	switch q.Fault = blockage(q.Fault, q.Instances); {
	case len(q.Instances) == 0:
		q.State = NoInstance
	case q.Fault != nil:
		q.State = Blocked
	case q.Paused:
		q.State = Paused
	case working:
		q.State = Working
	default:
		q.State = Idle
	}
}
