package daemon

import (
	"cmp"
	"context"
	"sync"
	"time"

	"boqd/internal/store"
	"boqd/internal/wait"
	"boqd/internal/webhook"
)

const coordinateInterval = time.Second

// startChores runs the work that needs no MQ, so that it goes on through an MQ outage or a long pass.
// Their errors are the database's, which the worker's loop reports.
func (d *Daemon) startChores(ctx context.Context, running *sync.WaitGroup) {
	d.startReporting(ctx, running)
	running.Go(func() { d.rehome(ctx) })
	running.Go(func() { d.expireOnSchedule(ctx) })
	running.Go(func() { d.webhookSender(d.worker.QueueID).Run(ctx) })
}

func (d *Daemon) webhookSender(queueID int64) *webhook.Sender {
	settings := webhook.Settings{Webhooks: d.Settings.Webhooks, PublicURL: d.Settings.Dashboard.PublicURL, QueueIDs: []int64{queueID}}
	return webhook.NewSender(d.store, func() webhook.Settings { return settings }, d.Logger)
}

// startReporting keeps this instance's heartbeat and the jobs' progress up to date.
func (d *Daemon) startReporting(ctx context.Context, running *sync.WaitGroup) {
	running.Go(func() { d.keepHeartbeat(ctx) })
	running.Go(func() { wait.Every(ctx, coordinateInterval, func() { _ = d.store.Coordinate(ctx) }) })
}

func (d *Daemon) keepHeartbeat(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-d.health.changed:
		case <-time.After(min(store.HeartbeatInterval, max(time.Until(d.Settings.Schedule.Next(time.Now())), time.Second))):
		}
		d.health.report(partCalls, d.watchdog.Hung())
		_ = d.heartbeat(ctx)
	}
}

func (d *Daemon) heartbeat(ctx context.Context) error {
	return d.store.Heartbeat(ctx, map[int64]store.Instance{d.worker.QueueID: {
		ID: d.worker.Instance, OpenDashboard: d.Settings.Dashboard.IsOpen(), NextPassAt: d.Settings.Schedule.Next(time.Now()),
		Fault: cmp.Or(d.health.fault(partCalls), d.health.fault(partConnection), d.health.fault(partDatabase)),
	}})
}

// rehome brings the destinations that previews show up to date. Replays do not wait for it.
func (d *Daemon) rehome(ctx context.Context) {
	for d.store.Rehome(ctx, d.worker.QueueID) != nil && wait.For(ctx, time.Minute) {
		d.Logger.Warn("the destinations of parked messages could not be worked out; trying again")
	}
}

// expireOnSchedule looks often, rather than sleeping until the hour, so that it makes up a missed night.
func (d *Daemon) expireOnSchedule(ctx context.Context) {
	var failing bool
	for ; ctx.Err() == nil; wait.For(ctx, min(time.Minute, time.Until(d.Settings.ExpirySchedule.Next(time.Now())))) {
		err := d.expireIfDue(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			d.Logger.Error("expiry failed, and is tried again every minute", "error", err)
		}
		failing = err != nil
	}
}

func (d *Daemon) expireIfDue(ctx context.Context) error {
	q, err := d.store.Queue(ctx, d.worker.QueueID)
	if err != nil {
		return err
	}
	if now := time.Now(); !q.LastExpiryAt.IsZero() && q.LastExpiryAt.Before(now.Add(time.Hour)) && d.Settings.ExpirySchedule.Next(q.LastExpiryAt.Local()).After(now) {
		return nil
	}
	expired, err := d.store.Expire(ctx, q.QueueID)
	if expired != (store.Expiry{}) {
		d.Logger.Info("expired", "entries", expired.Entries, "expired", expired.Expired, "deleted", expired.Deleted)
	}
	return err
}
