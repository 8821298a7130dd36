package webhook

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"boqd/internal/config"
	"boqd/internal/store"
)

const (
	claimFor     = 4 * requestTimeout
	firstRetry   = 5 * time.Second
	longestRetry = 15 * time.Minute
	giveUpAfter  = 72 * time.Hour
)

// courier does one poll's work for one webhook.
type courier struct {
	store        *store.Store
	database     *sync.Mutex
	hook         config.Webhook
	cursor       string
	dashboardURL string
	logger       *slog.Logger
}

// deliver sends the queues' alerts, taking the queues in turn. It stops at a failure. Its errors are the store's.
func (c courier) deliver(ctx context.Context, queueIDs []int64) error {
	format := formatOf(c.hook)
	for range format.postsPerPoll {
		var claimed []*store.Delivery
		var alerts []store.Alert
		for len(queueIDs) > 0 && len(claimed) < format.alertsPerPost {
			d, err := c.claim(ctx, queueIDs[0])
			if err != nil {
				return errors.Join(err, c.record(ctx, claimed, err))
			}
			queueIDs = queueIDs[1:]
			if d != nil {
				claimed = append(claimed, d)
				alerts = append(alerts, d.Alert)
			}
		}
		if len(claimed) == 0 {
			return nil
		}
		failure := send(ctx, c.hook, alerts, c.dashboardURL)
		if err := c.record(ctx, claimed, failure); err != nil || failure != nil {
			return err
		}
		for _, d := range claimed {
			queueIDs = append(queueIDs, d.QueueID)
		}
	}
	return nil
}

func (c courier) claim(ctx context.Context, queueID int64) (*store.Delivery, error) {
	c.database.Lock()
	defer c.database.Unlock()
	return c.store.ClaimDelivery(ctx, queueID, c.cursor, claimFor, c.wants)
}

func (c courier) wants(e store.Event) bool {
	wantsType := len(c.hook.Events) == 0 || slices.Contains(c.hook.Events, string(e.Type))
	return wantsType && c.hook.Covers(e.FullName()) && wordingOf(store.Alert{Event: e}).fact != ""
}

// record notes a post's outcome. It does so even at shutdown, or a restart would send the alerts again.
func (c courier) record(ctx context.Context, claimed []*store.Delivery, failure error) error {
	c.database.Lock()
	defer c.database.Unlock()
	recording, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	for _, d := range claimed {
		logger := c.logger.With("about", d.FullName(), "event", d.ID, "type", d.Type)
		var err error
		switch {
		case failure == nil:
			err = c.store.FinishDelivery(recording, d)
		case ctx.Err() != nil:
			err = c.store.PostponeDelivery(recording, d, 0)
		case c.store.Now().Sub(d.At) < giveUpAfter:
			delay := retryDelay(d.Failures, failure)
			logger.Warn("webhook failed", "retry_in", delay, "error", failure)
			err = c.store.PostponeDelivery(recording, d, delay)
		default:
			logger.Error("webhook event given up", "error", failure)
			err = c.store.FinishDelivery(recording, d)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func retryDelay(earlierFailures int, failure error) time.Duration {
	delay := firstRetry << min(earlierFailures, 16)
	if refused, ok := errors.AsType[*refusal](failure); ok {
		delay = max(delay, refused.retryAfter)
	}
	return min(delay, longestRetry)
}
