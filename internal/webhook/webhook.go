// Package webhook sends a queue's events from the store's outbox, signed as Standard Webhooks.
package webhook

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"boqd/internal/config"
	"boqd/internal/store"
	"boqd/internal/wait"
)

const (
	pollInterval   = time.Second
	requestTimeout = 15 * time.Second
	claimFor       = 4 * requestTimeout
	firstRetry     = 5 * time.Second
	longestRetry   = 15 * time.Minute
	giveUpAfter    = 72 * time.Hour
)

// Subscribe starts each new hook at the queue's next event. A known hook keeps its place.
func Subscribe(ctx context.Context, s *store.Store, queueID int64, hooks []config.Webhook) error {
	for i := range hooks {
		if err := s.Subscribe(ctx, queueID, cursorName(hooks, i)); err != nil {
			return fmt.Errorf("subscribe Webhooks[%d]: %w", i, err)
		}
	}
	return nil
}

// cursorName identifies a hook by a hash, since a URL is often itself the secret.
// Hooks that share a URL are numbered, or each would move past the other's events.
func cursorName(hooks []config.Webhook, i int) string {
	earlier := 0
	for _, other := range hooks[:i] {
		if other.URL == hooks[i].URL {
			earlier++
		}
	}
	return fmt.Sprintf("%x.%d", sha256.Sum256([]byte(hooks[i].URL.Reveal())), earlier)
}

// Run delivers events to subscribed hooks until ctx ends. dashboardURL, which may be empty, is linked from each.
func Run(ctx context.Context, s *store.Store, queueID int64, hooks []config.Webhook, dashboardURL string, logger *slog.Logger) {
	var couriers sync.WaitGroup
	for i, hook := range hooks {
		c := courier{s, queueID, hook, cursorName(hooks, i), dashboardURL, logger.With("webhook", i)}
		couriers.Go(func() { c.run(ctx) })
	}
	<-ctx.Done()
	couriers.Wait()
}

// courier serves one hook, in the order of events.
type courier struct {
	store        *store.Store
	queueID      int64
	hook         config.Webhook
	cursor       string
	dashboardURL string
	logger       *slog.Logger
}

func (c courier) run(ctx context.Context) {
	failing := false
	wait.Every(ctx, pollInterval, func() {
		err := c.deliverDue(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			c.logger.Warn("webhook outbox cannot be read", "error", err)
		}
		failing = err != nil
	})
}

// deliverDue works through the outbox until it is empty or an event must wait. Its errors are the store's.
func (c courier) deliverDue(ctx context.Context) error {
	for {
		delivery, err := c.store.ClaimDelivery(ctx, c.queueID, c.cursor, claimFor)
		if err != nil || delivery == nil {
			return err
		}
		if err := c.deliver(ctx, delivery); err != nil {
			return err
		}
	}
}

func (c courier) deliver(ctx context.Context, d *store.Delivery) error {
	var failure error
	if text := textOf(d.Event); text != "" && (len(c.hook.Events) == 0 || slices.Contains(c.hook.Events, string(d.Type))) {
		failure = send(ctx, c.hook, payloadOf(d.Event, text, c.dashboardURL))
	}
	// The outcome is recorded even at shutdown, or a restart would send the event again.
	recording, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	switch {
	case failure == nil:
	case ctx.Err() != nil:
		return c.store.PostponeDelivery(recording, d, 0)
	case c.store.Now().Sub(d.At) < giveUpAfter:
		delay := min(firstRetry<<min(d.Failures, 16), longestRetry)
		c.logger.Warn("webhook failed", "event", d.ID, "type", d.Type, "retry_in", delay, "error", failure)
		return c.store.PostponeDelivery(recording, d, delay)
	default:
		c.logger.Error("webhook event given up", "event", d.ID, "type", d.Type, "error", failure)
	}
	return c.store.FinishDelivery(recording, d)
}
