// Package daemon runs one backout queue: its schedule, its connections, its chores and its web server.
package daemon

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"boqd/internal/config"
	"boqd/internal/fault"
	"boqd/internal/key"
	"boqd/internal/metrics"
	"boqd/internal/mq"
	"boqd/internal/mq/mqi"
	"boqd/internal/reprocess"
	"boqd/internal/service"
	"boqd/internal/store"
	"boqd/internal/wait"
)

// shutdownGrace keeps an exit within ten seconds. Exiting without MQDISC backs out the batch in hand.
const shutdownGrace = 8 * time.Second

// Options are what a daemon is made of.
type Options struct {
	Settings  config.Settings // valid
	Connect   mqi.Connect
	Keys      key.Generator // or nil
	Logger    *slog.Logger
	Simulated bool // the queue manager is not a real one
}

// Daemon is one instance. Use it for one call of Run, Once or Plan.
type Daemon struct {
	Options
	store    *store.Store
	worker   *reprocess.Worker
	metrics  *metrics.Metrics
	health   *health
	watchdog mq.Watchdog
	session  *mq.Session
	closing  *mq.Session // could not be backed out yet
}

// New connects to nothing yet, so that a daemon can start while its surroundings are down.
func New(options Options) (*Daemon, error) {
	d := &Daemon{Options: options}
	settings := &d.Settings
	describer, err := service.Profile(*settings).Describer(options.Keys)
	if err != nil {
		return nil, err
	}
	if d.store, err = store.Open(settings.DatabaseURL.Reveal()); err != nil {
		return nil, err
	}
	host, _ := os.Hostname() // only for people to tell instances apart
	d.Logger = options.Logger.With("queue", settings.BackoutQueueName)
	d.health = newHealth(d.Logger)
	d.store.Unrecorded = func(q store.QueueRef) *fault.Fault {
		if q.QueueManager != settings.QueueManagerName || q.Queue != settings.BackoutQueueName {
			return nil
		}
		return d.health.fault(partDatabase)
	}
	d.metrics = metrics.New(d.store, settings.QueueManagerName, settings.BackoutQueueName)
	d.worker = &reprocess.Worker{
		Settings: settings, Store: d.store, Describer: describer, Logger: d.Logger, Replayed: d.metrics.ObserveReplay,
		Instance: host + "-" + strings.ToLower(rand.Text()[:6]),
	}
	return d, nil
}

// Run works until ctx ends, through any outage. It serves the dashboard on listener, unless that is nil.
func (d *Daemon) Run(ctx context.Context, listener net.Listener) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var running sync.WaitGroup
	var serveErr error
	if listener != nil {
		server, err := d.webServer(listener)
		if err != nil {
			return errors.Join(err, listener.Close(), d.store.Close())
		}
		running.Go(func() {
			serveErr = serve(ctx, server, listener)
			stop(serveErr)
		})
	}
	return d.withinGrace(ctx, func() error {
		if d.awaitDatabase(ctx) {
			d.startChores(ctx, &running)
			d.work(ctx)
		}
		running.Wait()
		return serveErr
	})
}

// withinGrace runs work and tidies up, but does not wait long for that once ctx has ended.
func (d *Daemon) withinGrace(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() {
		err := work()
		_ = d.disconnect() // if it cannot back out, exiting does
		if d.worker.QueueID != 0 {
			_ = d.store.Leave(context.WithoutCancel(ctx), d.worker.Instance, []int64{d.worker.QueueID}) // else it lapses by itself
		}
		done <- errors.Join(err, d.store.Close())
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-time.After(shutdownGrace):
		d.Logger.Warn("stopping without waiting longer; MQ backs out any batch in hand")
		return nil
	}
}

// prepareDatabase migrates, and publishes this queue's settings.
func (d *Daemon) prepareDatabase(ctx context.Context) error {
	if err := d.store.Migrate(ctx, d.Logger); err != nil {
		return err
	}
	q, err := d.store.Register(ctx, d.Settings.QueueManagerName, d.Settings.BackoutQueueName, service.Profile(d.Settings), true)
	if err != nil {
		return fmt.Errorf("register queue: %w", err)
	}
	if err := d.webhookSender(q.QueueID).Subscribe(ctx); err != nil {
		return err
	}
	d.worker.QueueID = q.QueueID
	return d.heartbeat(ctx)
}

func (d *Daemon) awaitDatabase(ctx context.Context) bool {
	for retry := (backoff{}); ctx.Err() == nil; {
		err := d.prepareDatabase(ctx)
		if ctx.Err() != nil {
			break
		}
		d.health.report(partDatabase, fault.Of(err))
		if err == nil {
			d.health.prepared.Store(true)
			return true
		}
		wait.For(ctx, retry.after(nil))
	}
	return false
}
