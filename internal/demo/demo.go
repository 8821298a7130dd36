// Package demo surrounds the real daemon with a simulated queue manager, a producer and a flaky consumer.
package demo

import (
	"context"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"boqd/internal/config"
	"boqd/internal/daemon"
	"boqd/internal/mq/sim"
)

const (
	requestQueue = "ORDERS.REQ"
	backoutQueue = "ORDERS.BOQ"
	retryCount   = 3
)

// Run runs the demo until ctx ends, on a database that goes with it. The listener may be nil.
func Run(ctx context.Context, listener net.Listener, dashboard config.Dashboard, logger *slog.Logger) error {
	folder, err := os.MkdirTemp("", "boqd-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)

	settings := config.Defaults()
	settings.QueueManagerName, settings.Channel, settings.ConnectionInfo = "DEMO", "SIMULATED", "localhost(1414)"
	settings.BackoutQueueName, settings.SleepDurationBetweenRetries, settings.RetryCount = backoutQueue, 2, retryCount
	settings.DatabaseURL, settings.Dashboard = config.Secret("sqlite:"+filepath.Join(folder, "demo.db")), dashboard
	if settings.Schedule, err = config.ParseSchedule("@every 1s"); err != nil {
		return err
	}
	if err := settings.Validate(); err != nil {
		return err
	}
	qm := sim.New(settings.QueueManagerName)
	qm.Define(requestQueue, sim.QueueSpec{BackoutQueue: backoutQueue, BackoutThreshold: 1})
	qm.Define(backoutQueue, sim.QueueSpec{})
	d, err := daemon.New(daemon.Options{Settings: settings, Connect: qm.Connect, Logger: logger, Simulated: true})
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	var shopping sync.WaitGroup
	defer shopping.Wait()
	defer stop()
	s := &shop{qm: qm, failuresLeft: map[[24]byte]int{}}
	for range openingOrders {
		s.produce()
	}
	s.consume()
	shopping.Go(func() {
		for tick := time.Tick(orderInterval); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
				s.produce()
				s.consume()
			}
		}
	})
	return d.Run(ctx, listener)
}
