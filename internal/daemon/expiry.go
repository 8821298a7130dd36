package daemon

import (
	"context"
	"errors"
	"time"

	"boqd/internal/config"
	"boqd/internal/store"
	"boqd/internal/wait"
)

// expireOnSchedule looks often, rather than sleeping until the hour, so that it makes up a missed night.
func (d *Daemon) expireOnSchedule(ctx context.Context) {
	wasFailing := false
	for ctx.Err() == nil {
		err := d.expireWhereDue(ctx)
		if err != nil && !wasFailing && ctx.Err() == nil {
			d.Logger.Error("expiry failed, and is tried again every minute", "error", err)
		}
		wasFailing = err != nil
		wait.For(ctx, d.untilNext(func(s config.Settings) config.Schedule { return s.ExpirySchedule }, time.Minute))
	}
}

func (d *Daemon) expireWhereDue(ctx context.Context) error {
	e := d.estate.Load()
	queues := e.registered()
	stored, failures := d.store.Only(e.ids()).Queues(ctx)
	for _, s := range stored {
		q, isOwn := queues[s.QueueID]
		if !isOwn || !isExpiryDue(q.settings.ExpirySchedule, s.LastExpiryAt) {
			continue
		}
		done, err := d.store.Expire(ctx, s.QueueID)
		if done != (store.Expiry{}) {
			q.logger.Info("expired", "entries", done.Entries, "expired", done.Expired, "deleted", done.Deleted)
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

// isExpiryDue does not trust a last run that lies far ahead, which is from a clock that was wrong.
func isExpiryDue(schedule config.Schedule, last time.Time) bool {
	now := time.Now()
	return last.IsZero() || last.After(now.Add(time.Hour)) || !schedule.Next(last.Local()).After(now)
}
