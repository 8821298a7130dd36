package store

import (
	"context"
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
	var count int
	const everyDay = -1
	err = s.each(ctx, sqlf(`
		SELECT queue_id, state, -1, CAST(sum(messages) AS bigint) FROM parked_group GROUP BY state, queue_id
		UNION ALL
		SELECT queue_id, state, day, messages FROM parked_day WHERE state IN ('poison', 'dead-letter') AND messages > 0`),
		[]any{&queueID, &state, &parkedDay, &count}, func() {
			switch q := byID[queueID]; {
			case q == nil: // registered a moment ago
			case parkedDay == everyDay:
				*map[State]*int{Poison: &q.Poison, DeadLetter: &q.DeadLetter, Replayed: &q.Replayed, Discarded: &q.Discarded}[state] = count
			case q.keeps(state) > 0 && time.UnixMilli(parkedDay*day.Milliseconds()).Add(q.keeps(state)).Before(now.Add(expiryWarning)):
				q.Expiring += count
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
