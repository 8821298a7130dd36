package daemon

import (
	"cmp"
	"context"
	"runtime/debug"
	"sync"
	"time"

	"boqd/internal/config"
	"boqd/internal/fault"
	"boqd/internal/reprocess"
	"boqd/internal/store"
	"boqd/internal/wait"
	"boqd/internal/webhook"
)

const (
	coordinateInterval = time.Second
	freeMemoryInterval = 4 * time.Second
)

// startChores runs the work that needs no MQ, so that it goes on through an MQ outage or a long pass.
// Each chore takes the same few queries for any number of queues.
func (d *Daemon) startChores(ctx context.Context) {
	d.startReporting(ctx, &d.running)
	d.running.Go(func() { wait.Every(ctx, reprocess.PollInterval, func() { d.wakeQueuesWithWork(ctx) }) })
	d.running.Go(func() { wait.Every(ctx, freeMemoryInterval, d.freeMemory) })
	d.running.Go(func() { d.expireOnSchedule(ctx) })
	d.running.Go(func() { d.webhookSender().Run(ctx) })
}

// startReporting keeps this instance's heartbeat and the jobs' progress up to date.
// Their errors are the database's, which others report.
func (d *Daemon) startReporting(ctx context.Context, running *sync.WaitGroup) {
	running.Go(func() { d.keepHeartbeat(ctx) })
	running.Go(func() { wait.Every(ctx, coordinateInterval, func() { _ = d.store.Coordinate(ctx) }) })
}

func (d *Daemon) wakeQueuesWithWork(ctx context.Context) {
	e := d.estate.Load()
	queues := e.registered()
	ids, err := d.store.Only(e.ids()).QueuesWithWork(ctx)
	if ctx.Err() == nil {
		d.health.reportDatabase(byPoller, fault.Of(cmp.Or(d.store.CheckFile(), err)))
	}
	for _, id := range ids {
		if q, isOwn := queues[id]; isOwn {
			signal(q.hasWork)
		}
	}
}

// freeMemory is needed because an idle Go program holds on to a pass's heap for minutes.
func (d *Daemon) freeMemory() {
	if d.hasPassed.Swap(false) {
		debug.FreeOSMemory()
	}
}

func (d *Daemon) webhookSender() *webhook.Sender {
	return webhook.NewSender(d.store, func() webhook.Settings {
		e := d.estate.Load()
		return webhook.Settings{Webhooks: e.settings.Webhooks, PublicURL: e.settings.Dashboard.PublicURL, QueueIDs: e.ids()}
	}, d.Logger)
}

// keepHeartbeat also reports after a tick, which moves the time of the next pass.
func (d *Daemon) keepHeartbeat(ctx context.Context) {
	for {
		untilTick := d.untilNext(func(s config.Settings) config.Schedule { return s.Schedule }, store.HeartbeatInterval)
		select {
		case <-ctx.Done():
			return
		case <-d.health.changed:
		case <-time.After(max(untilTick, time.Second)):
		}
		_ = d.heartbeat(ctx)
	}
}

// untilNext is the time until the first of the queues' schedules fires, or limit if that is sooner.
func (d *Daemon) untilNext(schedule func(config.Settings) config.Schedule, limit time.Duration) time.Duration {
	now := time.Now()
	for _, q := range d.estate.Load().queues {
		limit = min(limit, schedule(q.settings).Next(now).Sub(now))
	}
	return limit
}

func (d *Daemon) heartbeat(ctx context.Context) error {
	byQueue := map[int64]store.Instance{}
	for id, q := range d.estate.Load().registered() {
		q.calls.report(q.watchdog.Hung())
		byQueue[id] = d.describeInstance(q)
	}
	return d.store.Heartbeat(ctx, byQueue)
}

func (d *Daemon) describeInstance(q assignment) store.Instance {
	return store.Instance{
		ID: d.instance, OpenDashboard: q.settings.Dashboard.IsOpen(), NextPassAt: q.settings.Schedule.Next(time.Now()),
		Fault: cmp.Or(q.calls.fault(), q.connection.fault(), d.health.databaseFault()), Notices: d.health.allNotices(),
	}
}

// rehome brings the destinations that previews show up to date. Replays do not wait for it.
func (d *Daemon) rehome(ctx context.Context, q *queue) {
	for d.store.Rehome(ctx, q.id.Load()) != nil && wait.For(ctx, time.Minute) {
		q.logger.Warn("the destinations of parked messages could not be worked out; trying again")
	}
}
