// Package webhook sends queues' events from the store's outbox: to programs as signed JSON, and to Slack and Teams.
package webhook

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"boqd/internal/config"
	"boqd/internal/store"
	"boqd/internal/wait"
)

const (
	pollInterval = time.Second
	// lookBack gives a new webhook what happened while its queue was being started, such as the discovery of a restore.
	lookBack = time.Minute
)

// Settings are what a sender serves. It changes none of them.
type Settings struct {
	Webhooks  []config.Webhook
	PublicURL string // Dashboard.PublicUrl, which may be empty
	QueueIDs  []int64
}

// Sender serves all of a process's queues and webhooks.
type Sender struct {
	store    *store.Store
	settings func() Settings
	logger   *slog.Logger

	database   sync.Mutex // held for each call to the store, so that the sender needs one connection
	busy       sync.Map   // the cursor names of the webhooks that have a courier at work
	couriers   sync.WaitGroup
	storeFails atomic.Bool
}

// NewSender returns a sender that calls settings before each poll.
func NewSender(s *store.Store, settings func() Settings, logger *slog.Logger) *Sender {
	return &Sender{store: s, settings: settings, logger: logger}
}

// Run delivers events until ctx ends. It subscribes new webhooks and queues as they appear.
func (s *Sender) Run(ctx context.Context) {
	wait.Every(ctx, pollInterval, func() { s.poll(ctx) })
	s.couriers.Wait()
}

// Subscribe is for a process that does not call Run. It keeps events for a later one to send.
func (s *Sender) Subscribe(ctx context.Context) error {
	_, err := s.dueQueues(ctx, s.settings())
	return err
}

// poll starts a courier for each webhook that has work and no courier, so that a slow receiver delays no other.
func (s *Sender) poll(ctx context.Context) {
	settings := s.settings()
	due, err := s.dueQueues(ctx, settings)
	if err != nil || len(due) == 0 {
		s.report(ctx, err)
		return
	}
	for i, hook := range settings.Webhooks {
		name := cursorName(settings.Webhooks, i)
		if len(due[name]) == 0 {
			continue
		}
		if _, isBusy := s.busy.LoadOrStore(name, true); isBusy {
			continue
		}
		c := courier{
			store: s.store, database: &s.database, hook: hook, cursor: name,
			dashboardURL: dashboardURL(settings.PublicURL), logger: s.logger.With("webhook", i),
		}
		s.couriers.Go(func() {
			defer s.busy.Delete(name)
			s.report(ctx, c.deliver(ctx, due[name]))
		})
	}
}

// dueQueues returns, by cursor name, the queues that have work for a webhook. It subscribes any that lacks a cursor.
func (s *Sender) dueQueues(ctx context.Context, settings Settings) (map[string][]int64, error) {
	if len(settings.Webhooks) == 0 || len(settings.QueueIDs) == 0 {
		return nil, nil
	}
	queueIDs := slices.Compact(slices.Sorted(slices.Values(settings.QueueIDs)))
	s.database.Lock()
	defer s.database.Unlock()
	subscriptions, err := s.store.Subscriptions(ctx, queueIDs)
	if err != nil {
		return nil, fmt.Errorf("read webhooks' cursors: %w", err)
	}
	due := map[string][]int64{}
	subscribed := map[string]int{}
	for _, sub := range subscriptions {
		subscribed[sub.Webhook]++
		if sub.Due {
			due[sub.Webhook] = append(due[sub.Webhook], sub.QueueID)
		}
	}
	for i := range settings.Webhooks {
		name := cursorName(settings.Webhooks, i)
		if subscribed[name] == len(queueIDs) {
			continue
		}
		if err := s.store.Subscribe(ctx, name, queueIDs, s.store.Now().Add(-lookBack)); err != nil {
			return nil, fmt.Errorf("subscribe Webhooks[%d]: %w", i, err)
		}
	}
	return due, nil
}

// report logs only the first of a run of the store's errors.
func (s *Sender) report(ctx context.Context, err error) {
	failedBefore := s.storeFails.Swap(err != nil)
	if err != nil && !failedBefore && ctx.Err() == nil {
		s.logger.Warn("webhook outbox cannot be used", "error", err)
	}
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
