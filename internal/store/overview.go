package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"boqd/internal/fault"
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
	// Messages by state. Replayed includes those that have recovered since, and so does Recovered.
	Waiting    int `json:"waiting"`
	Retried    int `json:"retried"`
	Recovered  int `json:"recovered"`
	Poison     int `json:"poison"`
	DeadLetter int `json:"dead_letter"`
	Expired    int `json:"expired"`
	Replayed   int `json:"replayed"`
	Discarded  int `json:"discarded"`
	Expiring   int `json:"expiring"` // unhandled messages that expire within a week, counted by whole days
}

// Overview returns every queue in this view of the database, by name.
func (s *Store) Overview(ctx context.Context) ([]QueueStatus, error) {
	queues, err := s.Queues(ctx)
	if err != nil {
		return nil, err
	}
	return s.statuses(ctx, queues, s.visible("queue_id"))
}

// Status returns one queue of the overview.
func (s *Store) Status(ctx context.Context, queueID int64) (QueueStatus, error) {
	q, err := s.Queue(ctx, queueID)
	if err != nil {
		return QueueStatus{}, err
	}
	statuses, err := s.statuses(ctx, []Queue{q}, sqlf(`queue_id = ?`, queueID))
	if err != nil {
		return QueueStatus{}, err
	}
	return statuses[0], nil
}

// statuses adds instances and counts to queues. which is a condition on queue_id that is true of them all.
func (s *Store) statuses(ctx context.Context, queues []Queue, which statement) ([]QueueStatus, error) {
	now := s.Now()
	statuses := make([]QueueStatus, len(queues))
	byID := make(map[int64]*QueueStatus, len(queues))
	for i, q := range queues {
		statuses[i] = QueueStatus{Queue: q, Instances: []Instance{}}
		byID[q.QueueID] = &statuses[i]
	}
	instances, err := all(ctx, s.session, sqlf(`? AND ? ORDER BY id`, liveInstances(now), which), (*Instance).fields)
	if err != nil {
		return nil, err
	}
	for _, instance := range instances {
		if q := byID[instance.queueID]; q != nil {
			q.Instances = append(q.Instances, instance)
		}
	}
	for _, q := range byID {
		q.assess(s.unrecordedFault(q.QueueRef))
	}
	var queueID int64
	var t stateTally
	err = s.each(ctx, sqlf(`
		SELECT queue_id, state, CAST(sum(messages) AS bigint), CAST(sum(CASE WHEN NOT held AND (?) THEN messages ELSE 0 END) AS bigint)
		FROM tally_by_day WHERE state IN (?) AND ? GROUP BY 1, 2`, expiringSoon(queues, now), valueList(everyState), which),
		[]any{&queueID, &t.state, &t.messages, &t.expiring}, func() {
			if q := byID[queueID]; q != nil {
				q.count(t)
			}
		})
	return statuses, err
}

// expiringSoon is true of a day's unhandled messages if they expire within expiryWarning. It has one term
// for each retention period, of which even hundreds of queues have few.
func expiringSoon(queues []Queue, now time.Time) statement {
	condition := sqlf(`false`)
	for _, state := range unhandledStates {
		byPeriod := map[time.Duration][]int64{}
		for _, q := range queues {
			if period := q.retention(state).period; period > 0 {
				byPeriod[period] = append(byPeriod[period], q.QueueID)
			}
		}
		for _, period := range slices.Sorted(maps.Keys(byPeriod)) {
			condition = sqlf(`? OR changed_day * ? < ? AND state = ? AND queue_id ?`,
				condition, day.Milliseconds(), now.Add(expiryWarning-period), state, amongIDs(byPeriod[period]))
		}
	}
	return condition
}

func (s *Store) unrecordedFault(q QueueRef) *fault.Fault {
	if s.Unrecorded == nil {
		return nil
	}
	return s.Unrecorded(q)
}

// stateTally counts a queue's messages in one stored state.
type stateTally struct {
	state              State
	messages, expiring int
}

func (q *QueueStatus) count(t stateTally) {
	counts := map[State]*int{
		Waiting: &q.Waiting, Retried: &q.Retried, Recovered: &q.Recovered, Poison: &q.Poison,
		DeadLetter: &q.DeadLetter, Expired: &q.Expired, Replayed: &q.Replayed, Discarded: &q.Discarded,
	}
	for state, count := range counts {
		if slices.Contains(state.stored(), t.state) {
			*count += t.messages
		}
	}
	q.Expiring += t.expiring
}

// assess sets the queue's state from its instances. unrecorded is a fault that the database could not store, or nil.
func (q *QueueStatus) assess(unrecorded *fault.Fault) {
	working := false
	for _, i := range q.Instances {
		working = working || i.ID == q.Worker
		if i.NextPassAt.After(q.NextPassAt) {
			q.NextPassAt = i.NextPassAt
		}
	}
	q.Fault = cmp.Or(unrecorded, blockage(q.Fault, q.Instances))
	switch {
	case len(q.Instances) == 0 && unrecorded == nil:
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
