package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"boqd/internal/fault"
)

// An instance reports every HeartbeatInterval, and counts as gone after three silent ones.
const (
	HeartbeatInterval = 10 * time.Second
	instanceLifetime  = 3*HeartbeatInterval + 5*time.Second
)

// Instance is a running daemon, as one of its queues knows it.
type Instance struct {
	ID            string         `json:"id"`
	HeardAt       time.Time      `json:"heard_at"`
	NextPassAt    time.Time      `json:"next_pass_at,omitzero"`
	Fault         *fault.Fault   `json:"fault,omitempty"`   // why it has no MQ connection
	Notices       []*fault.Fault `json:"notices,omitempty"` // about its settings
	OpenDashboard bool           `json:"-"`
	queueID       int64
}

func (i *Instance) fields() []any {
	return []any{&i.ID, &i.queueID, scanTime(&i.HeardAt), scanTime(&i.NextPassAt), scanJSON(&i.Fault), scanJSON(&i.Notices), &i.OpenDashboard}
}

func liveInstances(now time.Time) statement {
	return sqlf(`SELECT id, queue_id, heard_at, next_pass_at, fault, notices, open_dashboard FROM instance WHERE heard_at > ?`, now.Add(-instanceLifetime))
}

// Heartbeat says that an instance is alive, and how it stands with each of its queues.
// It takes one transaction for any number of them, and locks none unless its state has changed.
func (s *Store) Heartbeat(ctx context.Context, byQueue map[int64]Instance) error {
	queueIDs := slices.Sorted(maps.Keys(byQueue))
	err := s.transact(ctx, func(tx *txn) error {
		for ids := range slices.Chunk(queueIDs, maxBatch) {
			tx.exec(`DELETE FROM instance WHERE queue_id ? AND heard_at < ?`, amongIDs(ids), tx.now.Add(-time.Hour))
			tx.exec(`UPDATE queue SET forgotten = false WHERE id ? AND forgotten`, amongIDs(ids)) // it was only out of reach
			state := batch{
				times("heard_at", ids, func(int64) time.Time { return tx.now }),
				times("next_pass_at", ids, func(id int64) time.Time { return byQueue[id].NextPassAt }),
				texts("fault", ids, func(id int64) string { return jsonText(byQueue[id].Fault) }),
				texts("notices", ids, func(id int64) string { return jsonText(byQueue[id].Notices) }),
				newColumn("open_dashboard", "boolean", ids, func(id int64) bool { return byQueue[id].OpenDashboard }),
			}
			rows := append(batch{
				numbers("queue_id", ids, func(id int64) int64 { return id }),
				texts("id", ids, func(id int64) string { return byQueue[id].ID }),
			}, state...)
			tx.exec(`? ON CONFLICT (queue_id, id) DO UPDATE SET `+state.list("# = excluded.#"), rows.insertInto("instance"))
		}
		return nil
	})
	if err != nil || len(queueIDs) == 0 {
		return err
	}
	return s.announceBlockages(ctx, queueIDs)
}

// announceBlockages finds the queues whose last announcement no longer holds.
func (s *Store) announceBlockages(ctx context.Context, queueIDs []int64) error {
	// A fault is stored as JSON. This is blockage's rule, which announceBlockage applies again under the lock.
	outdated, err := all(ctx, s.session, sqlf(`
		SELECT q.id FROM queue q WHERE q.id ? AND q.announced_blocked <> (q.fault LIKE '{%' OR
			NOT EXISTS (SELECT 1 FROM (?) i WHERE i.queue_id = q.id AND i.fault NOT LIKE '{%'))`,
		amongIDs(queueIDs), liveInstances(s.Now())), itself[int64])
	for _, id := range outdated {
		err = cmp.Or(err, s.write(ctx, id, func(tx *txn) error {
			tx.announceBlockage()
			return nil
		}))
	}
	return err
}

// Leave says that an instance has stopped serving some queues.
func (s *Store) Leave(ctx context.Context, instance string, queueIDs []int64) error {
	if len(queueIDs) == 0 {
		return nil
	}
	return s.transact(ctx, func(tx *txn) error {
		tx.exec(`DELETE FROM instance WHERE queue_id ? AND id = ?`, amongIDs(queueIDs), instance)
		return nil
	})
}

// QueuesWithWork returns the ids of the queues that have a replay to run, or a pass that was asked for.
func (s *Store) QueuesWithWork(ctx context.Context) ([]int64, error) {
	return all(ctx, s.session, sqlf(`
		SELECT id FROM queue WHERE pass_requested AND ?
		UNION SELECT q.id FROM job j CROSS JOIN queue q
		WHERE j.finished_at = 0 AND j.kind = 'replay' AND j.state IN ('running', 'stopping') AND q.id = j.queue_id AND NOT q.paused AND ?`,
		s.visible("id"), s.visible("q.id")), itself[int64])
}

// SiblingAtWork reports whether another live instance holds the queue's lease.
func (s *Store) SiblingAtWork(ctx context.Context, queueID int64, self string) (atWork bool, err error) {
	err = s.get(ctx, sqlf(`SELECT count(*) > 0 FROM (?) i JOIN queue q ON q.id = i.queue_id AND q.worker = i.id WHERE q.id = ? AND i.id <> ?`,
		liveInstances(s.Now()), queueID, self), &atWork)
	return atWork, err
}

// SetFault records why a worker could not even lock its queue.
func (s *Store) SetFault(ctx context.Context, queueID int64, f *fault.Fault) error {
	return s.write(ctx, queueID, func(tx *txn) error {
		tx.setFault(f)
		return nil
	})
}

func (tx *txn) setFault(f *fault.Fault) {
	tx.exec(`UPDATE queue SET fault = ? WHERE id = ?`, jsonText(f), tx.queueID)
	tx.announceBlockage()
}

// announceBlockage records an event when the queue has become blocked or has recovered.
func (tx *txn) announceBlockage() {
	var instances []Instance
	var i Instance
	tx.each(liveInstances(tx.now).and(`queue_id = ?`, tx.queueID), i.fields(), func() {
		instances = append(instances, i)
		i = Instance{}
	})
	cause := blockage(tx.queue().Fault, instances)
	blocked, event := cause != nil, QueueRecovered
	if blocked {
		event = QueueBlocked
	}
	if tx.exec(`UPDATE queue SET announced_blocked = ? WHERE id = ? AND announced_blocked <> ?`, blocked, tx.queueID, blocked) > 0 {
		tx.addEvent(event, Actor{}, 0, EventData{Fault: cause})
	}
}

// blockage is why a queue's work is held up. One instance with a connection is enough to work.
func blockage(ofQueue *fault.Fault, instances []Instance) *fault.Fault {
	for _, i := range instances {
		if i.Fault == nil {
			return ofQueue
		}
	}
	if len(instances) > 0 {
		return instances[0].Fault
	}
	return ofQueue
}
