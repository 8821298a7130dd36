package daemon

import (
	"context"
	"errors"
	"time"

	"boqd/internal/reprocess"
	"boqd/internal/store"
)

// Plan reports what the next scheduled pass would do, and when that is. It changes nothing, not even the schema.
func (d *Daemon) Plan(ctx context.Context) (plan reprocess.Plan, tick time.Time, err error) {
	defer d.store.Close()
	defer func() { _ = d.disconnect() }()
	var q store.Queue
	exists, err := d.store.Exists(ctx)
	if exists {
		q, err = d.store.FindQueue(ctx, store.QueueRef{QueueManager: d.Settings.QueueManagerName, Queue: d.Settings.BackoutQueueName}.FullName())
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return plan, tick, store.Fault(err)
	}
	if err := d.connect(); err != nil {
		return plan, tick, err
	}
	d.worker.QueueID, tick = q.QueueID, d.Settings.Schedule.Next(time.Now())
	plan, err = d.worker.Plan(ctx, d.session, q, tick)
	return plan, tick, err
}
