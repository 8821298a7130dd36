package daemon

import (
	"context"
	"fmt"
	"time"

	"boqd/internal/config"
	"boqd/internal/fault"
	"boqd/internal/service"
	"boqd/internal/store"
)

// supervise keeps the queues that are at work in line with the settings, until ctx ends.
func (d *Daemon) supervise(ctx context.Context) {
	var retry backoff
	var applied *estate
	var nextTry time.Time
	for ctx.Err() == nil {
		if wanted := d.estate.Load(); wanted != applied && !time.Now().Before(nextTry) {
			err := d.apply(ctx, wanted)
			if ctx.Err() != nil {
				return
			}
			d.health.reportDatabase(bySupervisor, fault.Of(err))
			if err == nil {
				applied, retry = wanted, backoff{}
			} else {
				nextTry = time.Now().Add(retry.after(nil))
			}
		}
		if d.awaitChange(ctx) {
			nextTry = time.Time{} // the change may be the remedy
		}
	}
}

// apply needs the database. If it fails, the next call does what is left.
func (d *Daemon) apply(ctx context.Context, e *estate) error {
	isReload := d.health.prepared.Load()
	if !isReload {
		if err := d.prepare(ctx, e); err != nil {
			return err
		}
	}
	if err := d.stopRemoved(ctx, e); err != nil {
		return err
	}
	for _, wanted := range e.queues {
		current, isStarted := d.started[wanted.queue]
		changed := []string{queuesSetting}
		if isStarted {
			changed = config.Changed(current.settings, wanted.settings)
		}
		if len(changed) == 0 {
			continue
		}
		if isReload {
			if err := d.publishChange(ctx, wanted, changed); err != nil {
				return err
			}
		}
		d.hand(ctx, wanted)
	}
	d.connections.keepOnly(e.queues)
	d.health.promptHeartbeat()
	if !d.health.prepared.Swap(true) {
		d.startChores(ctx)
	}
	return nil
}

// queuesSetting is what the audit log says has changed for a queue that was added or removed.
const queuesSetting = "Queues"

// prepare migrates the database, and publishes every queue's settings.
func (d *Daemon) prepare(ctx context.Context, e *estate) error {
	if err := d.store.Migrate(ctx, d.Logger); err != nil {
		return err
	}
	for _, q := range e.queues {
		if err := d.register(ctx, q); err != nil {
			return err
		}
	}
	if err := d.webhookSender().Subscribe(ctx); err != nil {
		return err
	}
	return d.heartbeat(ctx)
}

func (d *Daemon) register(ctx context.Context, q assignment) error {
	stored, err := d.store.Register(ctx, q.manager, q.name, service.Profile(q.settings), true)
	if err != nil {
		return fmt.Errorf("register queue %s: %w", q.name, err)
	}
	q.id.Store(stored.QueueID)
	return nil
}

func (d *Daemon) publishChange(ctx context.Context, q assignment, changed []string) error {
	if err := d.register(ctx, q); err != nil {
		return err
	}
	// Its siblings must know of this instance before it takes the queue's lock.
	if err := d.store.Heartbeat(ctx, map[int64]store.Instance{q.id.Load(): d.describeInstance(q)}); err != nil {
		return err
	}
	return d.auditReload(ctx, q.queue, changed)
}

func (d *Daemon) auditReload(ctx context.Context, q *queue, changed []string) error {
	return d.store.AddEvent(ctx, q.id.Load(), store.SettingsReloaded, store.Actor{Note: d.instance}, store.EventData{Settings: changed})
}

// hand gives a queue its settings, and starts it if it is new.
func (d *Daemon) hand(ctx context.Context, q assignment) {
	_, isStarted := d.started[q.queue]
	d.started[q.queue] = q
	q.assign(q)
	d.running.Go(func() { d.rehome(ctx, q.queue) })
	if !isStarted {
		var untilRemoved context.Context
		untilRemoved, q.stop = context.WithCancel(ctx)
		d.running.Go(func() { q.work(untilRemoved) })
	}
}

// stopRemoved lets each queue that the settings no longer name end its batch, without waiting for that.
func (d *Daemon) stopRemoved(ctx context.Context, e *estate) error {
	for q, last := range d.started {
		if e.byName[last.settings.FullQueueName()] == q {
			continue
		}
		q.stop()
		if err := d.store.Leave(ctx, d.instance, []int64{q.id.Load()}); err != nil {
			return err
		}
		if err := d.auditReload(ctx, q, []string{queuesSetting}); err != nil {
			return err
		}
		delete(d.started, q)
	}
	return nil
}
