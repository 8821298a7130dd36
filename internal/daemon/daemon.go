// Package daemon runs backout queues: their schedules, their connections, their chores and the web server.
package daemon

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"boqd/internal/config"
	"boqd/internal/fault"
	"boqd/internal/key"
	"boqd/internal/metrics"
	"boqd/internal/mq/mqi"
	"boqd/internal/store"
)

// shutdownGrace keeps an exit within ten seconds. Exiting without MQDISC backs out the batches in hand.
const shutdownGrace = 8 * time.Second

// Options are what a daemon is made of.
type Options struct {
	Settings  config.Settings // valid
	Connect   mqi.Connect
	Keys      key.Generator // or nil
	Logger    *slog.Logger
	Simulated bool // the queue manager is not a real one

	// Load, if set, reads the settings again. Run calls it when one of their files changes, and on a signal from Reload.
	Load   func() (config.Settings, error)
	Reload <-chan os.Signal
}

// Daemon is one instance. Use it for one call of Run, Once or Plan.
type Daemon struct {
	Options
	instance    string
	store       *store.Store
	metrics     *metrics.Metrics
	connections *connections
	health      *health
	estate      atomic.Pointer[estate]
	files       fileWatch
	address     string // that the web server listens on, or empty

	running sync.WaitGroup
	// started has the queues that are at work, which follow the estate once the database has heard of a change.
	started map[*queue]assignment
	// hasPassed is set by each pass, and cleared when their memory is given back.
	hasPassed atomic.Bool
}

// New connects to nothing yet, so that a daemon can start while its surroundings are down.
func New(options Options) (*Daemon, error) {
	host, _ := os.Hostname() // only for people to tell instances apart
	d := &Daemon{
		Options: options, instance: host + "-" + strings.ToLower(rand.Text()[:6]),
		connections: newConnections(options.Connect), health: newHealth(options.Logger), started: map[*queue]assignment{},
	}
	d.files.begin(options.Settings.Files())
	var err error
	if d.store, err = store.Open(options.Settings.DatabaseURL.Reveal()); err != nil {
		return nil, err
	}
	d.store.Unrecorded = d.unrecordedFault
	d.metrics = metrics.New(d.store, func() []store.QueueRef { return d.estate.Load().refs() })
	first, err := d.newEstate(options.Settings, options.Settings.EachQueue())
	if err != nil {
		return nil, errors.Join(err, d.store.Close())
	}
	d.estate.Store(first)
	return d, nil
}

func (d *Daemon) unrecordedFault(q store.QueueRef) *fault.Fault {
	if d.estate.Load().byName[q.FullName()] == nil {
		return nil
	}
	return d.health.databaseFault()
}

// Run works until ctx ends, through any outage. It serves the dashboard on listener, unless that is nil.
func (d *Daemon) Run(ctx context.Context, listener net.Listener) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var serveErr error
	if listener != nil {
		server, err := d.webServer(listener)
		if err != nil {
			return errors.Join(err, listener.Close(), d.store.Close())
		}
		d.running.Go(func() {
			serveErr = serve(ctx, server, listener)
			stop(serveErr)
		})
	}
	return d.withinGrace(ctx, func() error {
		d.supervise(ctx)
		d.running.Wait()
		return serveErr
	})
}

// withinGrace runs work and tidies up, but does not wait long for that once ctx has ended.
func (d *Daemon) withinGrace(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() {
		err := work()
		d.connections.close()
		_ = d.store.Leave(context.WithoutCancel(ctx), d.instance, d.estate.Load().ids()) // else it lapses by itself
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
