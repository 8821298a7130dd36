//go:build ibmmq && !containers

package e2e

import (
	"net"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/mq/sim"
	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

// shutdownLimit is what orchestrators allow between SIGTERM and SIGKILL.
const shutdownLimit = 10 * time.Second

func TestSIGTERMInMidPass(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		l, messages := newLedger(t, engine.URL(t), 1, rig.Settings{"BrowseBatchSize": "10"}), events(100)
		l.send(messages...)
		var takes atomic.Int32
		inThirdBatch := setTrap(t, l.MQ, func(c sim.Call) bool { return isTake(c) && takes.Add(1) == 25 })
		daemon := l.Daemon()
		inThirdBatch.await()

		signalled := time.Now()
		daemon.Signal(syscall.SIGTERM)
		rig.Await(t, "it has heard the signal, and closed its port", func() bool {
			conn, err := net.Dial("tcp", strings.TrimPrefix(daemon.URL, "http://"))
			return err != nil || conn.Close() != nil
		})
		inThirdBatch.release(sim.Fault{})
		require.NoError(t, daemon.Wait())
		assert.Less(t, time.Since(signalled), shutdownLimit)
		require.Equal(t, tally{BOQ: 70, REQ: 30}, l.audit())
		assert.Equal(t, 30, count(t, l.db, "entry WHERE attempts = 1"))

		l.Run("run", "--once")
		assert.Equal(t, messages, l.receive())
	})
}

func TestSIGTERMWithAHungCall(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		l := newLedger(t, engine.URL(t), 0, nil)
		l.send(events(3)...)
		hung := setTrap(t, l.MQ, isCommit)
		daemon := l.Daemon()
		hung.await()

		signalled := time.Now()
		daemon.Stop()
		assert.Less(t, time.Since(signalled), shutdownLimit)
		hung.release(sim.Fault{Cut: sim.CutBefore})
		l.Run("run", "--once")
		require.Equal(t, tally{Poison: 3}, l.audit())
	})
}
