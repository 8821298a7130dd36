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

const retryCount = 3

// Run runs the demo until ctx ends, on a database that goes with it. The listener may be nil.
func Run(ctx context.Context, listener net.Listener, dashboard config.Dashboard, logger *slog.Logger) error {
	folder, err := os.MkdirTemp("", "boqd-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)

	settings, err := settingsIn(folder, dashboard)
	if err != nil {
		return err
	}
	s := newShop(sim.New(settings.QueueManagerName))
	d, err := daemon.New(daemon.Options{Settings: settings, Connect: s.qm.Connect, Logger: logger, Simulated: true})
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	var shopping sync.WaitGroup
	defer shopping.Wait()
	defer stop()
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

// settingsIn serves two backout queues and a dead-letter queue, from a database in folder.
func settingsIn(folder string, dashboard config.Dashboard) (config.Settings, error) {
	settings := config.Defaults()
	settings.QueueManagerName = "DEMO"
	settings.Channel = "SIMULATED"
	settings.ConnectionInfo = "localhost(1414)"
	settings.SleepDurationBetweenRetries = 2
	settings.RetryCount = retryCount
	settings.DatabaseURL = config.Secret("sqlite:" + filepath.Join(folder, "demo.db"))
	settings.Dashboard = dashboard
	var err error
	if settings.Schedule, err = config.ParseSchedule("@every 1s"); err != nil {
		return settings, err
	}

	orders := settings
	orders.BackoutQueueName = backoutQueues[ordersQueue]
	payments := settings
	payments.BackoutQueueName = backoutQueues[paymentsQueue]
	// It has no request queue: each message goes to the queue in its header, if that is allowed.
	deadLetters := settings
	deadLetters.BackoutQueueName = deadLetterQueue
	deadLetters.AllowedQueues = []string{stockQueue, shippingQueue}

	settings.Queues = []config.Settings{orders, payments, deadLetters}
	err = settings.Validate()
	return settings, err
}
