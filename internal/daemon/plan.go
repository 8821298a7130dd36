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
	q, err := d.storedQueue(ctx)
	if err != nil {
		return plan, tick, err
	}
	if err := d.connect(); err != nil {
		return plan, tick, err
	}
	d.worker.QueueID, tick = q.QueueID, d.Settings.Schedule.Next(time.Now())
	plan, err = d.worker.Plan(ctx, d.session, q, tick)
	return plan, tick, err
}

// storedQueue is the zero Queue where the database does not know it yet.
func (d *Daemon) storedQueue(ctx context.Context) (store.Queue, error) {
	switch schema, err := d.store.Schema(ctx); {
	case err != nil || schema == store.NoSchema:
		return store.Queue{}, err
	case schema == store.OlderSchema:
		return store.Queue{}, errors.New("the database has the format of an older boqd, and plan changes nothing: run boqd status first, which migrates it")
	}
	q, err := d.store.FindQueue(ctx, d.Settings.FullQueueName())
	if errors.Is(err, store.ErrNotFound) {
		return store.Queue{}, nil
	}
	return q, err
}
