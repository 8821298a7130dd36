// Package browser_test drives headless Chromium against the real daemon, on SQLite and the simulated queue manager.
package browser_test

import (
	"log/slog"
	"net"
	"sync"
	"testing"
	"time"

	"boqd/internal/access"
	"boqd/internal/config"
	"boqd/internal/daemon"
	"boqd/internal/message"
	"boqd/internal/mq/sim"
	"boqd/internal/store"
	"boqd/internal/store/storetest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	requestQueue = "ORDERS.REQ"
	backoutQueue = "ORDERS.BOQ"
	password     = "correct horse battery"
	patience     = time.Minute // for a busy machine: nothing waits this long when all is well
)

var passwordHash = sync.OnceValues(func() (string, error) { return access.HashPassword(password) })

// stage is a running daemon with an operator, admin, and a viewer, vera.
type stage struct {
	qm    *sim.QueueManager
	store *store.Store
	url   string
}

// newStage returns once the daemon has parked the given messages, which get no retry.
func newStage(t *testing.T, messages ...message.Message) *stage {
	settings := config.Defaults()
	settings.QueueManagerName, settings.Channel, settings.ConnectionInfo = "QM1", "SIMULATED", "localhost(1414)"
	settings.BackoutQueueName, settings.RetryCount, settings.UseKeyAsIt = backoutQueue, 0, true
	settings.DatabaseURL, settings.Dashboard.Password = config.Secret(storetest.SQLite.URL(t)), password
	hash, err := passwordHash()
	require.NoError(t, err)
	settings.Dashboard.Users = []config.User{{Name: "vera", PasswordHash: config.Secret(hash), Role: config.RoleViewer}}
	require.NoError(t, settings.Validate())

	s := &stage{qm: sim.New("QM1"), store: storetest.Open(t, settings.DatabaseURL.Reveal())}
	s.qm.Define(requestQueue, sim.QueueSpec{})
	s.qm.Define(backoutQueue, sim.QueueSpec{})
	for _, m := range messages {
		s.qm.Add(backoutQueue, m)
	}
	d, err := daemon.New(daemon.Options{Settings: settings, Connect: s.qm.Connect, Logger: slog.New(slog.DiscardHandler), Simulated: true})
	require.NoError(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	s.url = "http://" + listener.Addr().String() + "/dashboard"
	stopped := make(chan error)
	go func() { stopped <- d.Run(t.Context(), listener) }()
	t.Cleanup(func() { assert.NoError(t, <-stopped) })

	require.Eventually(t, func() bool {
		queues, err := s.store.Overview(t.Context())
		return err == nil && len(queues) == 1 && queues[0].LastPass.Complete
	}, patience, 20*time.Millisecond)
	return s
}
