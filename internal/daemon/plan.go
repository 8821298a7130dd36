package daemon

import (
	"context"
	"errors"
	"time"

	"boqd/internal/mq"
	"boqd/internal/reprocess"
	"boqd/internal/store"
)

// Plan is what a queue's next scheduled pass would do.
type Plan struct {
	store.QueueRef
	Tick time.Time
	reprocess.Plan
}

// Plan changes nothing, not even the schema. A queue that cannot be browsed is in the error, and the others still get their plans.
func (d *Daemon) Plan(ctx context.Context) (plans []Plan, failures error) {
	defer d.store.Close()
	defer d.connections.close()
	stored, err := d.storedQueues(ctx)
	if err != nil {
		return nil, err
	}
	e := d.estate.Load()
	for _, q := range e.queues {
		known := stored[q.settings.FullQueueName()] // the zero Queue where the database does not know it yet
		q.id.Store(known.QueueID)
		q.follow(q)
		plan := Plan{QueueRef: q.ref(), Tick: q.settings.Schedule.Next(time.Now())}
		err := q.withSession(ctx, func(session *mq.Session) (err error) {
			plan.Plan, err = q.worker.Plan(ctx, session, known, plan.Tick)
			return err
		})
		if err == nil {
			plans = append(plans, plan)
		}
		failures = errors.Join(failures, e.blame(q, err))
	}
	return plans, failures
}

func (d *Daemon) storedQueues(ctx context.Context) (map[string]store.Queue, error) {
	switch schema, err := d.store.Schema(ctx); {
	case err != nil || schema == store.NoSchema:
		return nil, err
	case schema == store.OlderSchema:
		return nil, errors.New("the database has the format of an older boqd, and plan changes nothing: run boqd status first, which migrates it")
	}
	queues, err := d.store.Queues(ctx)
	byName := map[string]store.Queue{}
	for _, q := range queues {
		byName[q.FullName()] = q
	}
	return byName, err
}
