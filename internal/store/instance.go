package store

import (
	"context"
	"time"

	"boqd/internal/fault"
)

// An instance reports every HeartbeatInterval, and counts as gone after three silent ones.
const (
	HeartbeatInterval = 10 * time.Second
	instanceLifetime  = 3*HeartbeatInterval + 5*time.Second
)

// Instance is a running daemon.
type Instance struct {
	ID            string       `json:"id"`
	HeardAt       time.Time    `json:"heard_at"`
	NextPassAt    time.Time    `json:"next_pass_at,omitzero"`
	Fault         *fault.Fault `json:"fault,omitempty"` // why it has no MQ connection
	OpenDashboard bool         `json:"-"`
	queueID       int64
}

func (i *Instance) fields() []any {
	return []any{&i.ID, &i.queueID, scanTime(&i.HeardAt), scanTime(&i.NextPassAt), scanJSON(&i.Fault), &i.OpenDashboard}
}

func liveInstances(now time.Time) statement {
	return sqlf(`SELECT id, queue_id, heard_at, next_pass_at, fault, open_dashboard FROM instance WHERE heard_at > ?`, now.Add(-instanceLifetime))
}

// Heartbeat says that an instance is alive, and whether it can reach MQ.
func (s *Store) Heartbeat(ctx context.Context, queueID int64, i Instance) error {
	return s.write(ctx, queueID, func(tx *txn) error {
		tx.exec(`DELETE FROM instance WHERE queue_id = ? AND (id = ? OR heard_at < ?)`, queueID, i.ID, tx.now.Add(-time.Hour))
		tx.exec(`INSERT INTO instance VALUES (?, ?, ?, ?, ?, ?)`, i.ID, queueID, tx.now, i.NextPassAt, jsonText(i.Fault), i.OpenDashboard)
		tx.exec(`UPDATE queue SET forgotten = false WHERE id = ? AND forgotten`, queueID) // it was only out of reach
		tx.announceBlockage()
		return nil
	})
}

// Leave says that an instance has stopped.
func (s *Store) Leave(ctx context.Context, queueID int64, instance string) error {
	return s.write(ctx, queueID, func(tx *txn) error {
		tx.exec(`DELETE FROM instance WHERE id = ?`, instance)
		return nil
	})
}

// SiblingAtWork reports whether another live instance holds the queue's lease.
func (s *Store) SiblingAtWork(ctx context.Context, queueID int64, self string) (atWork bool, err error) {
	err = s.get(ctx, sqlf(`SELECT count(*) > 0 FROM (?) i JOIN queue q ON q.worker = i.id WHERE q.id = ? AND i.id <> ?`,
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
