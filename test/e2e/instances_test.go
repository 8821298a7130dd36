//go:build ibmmq && !containers

package e2e

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/mq/mqi"
	"boqd/internal/mq/sim"
	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

func TestThreeInstancesMakeOnePassATick(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		l := newLedger(t, engine.URL(t), 3, rig.Settings{"Schedule": often})
		daemons := []*rig.Daemon{l.Daemon(), l.Daemon(), l.Daemon()}
		rig.Await(t, "all have connected", func() bool { return l.MQ.Counts().Connects >= 2*len(daemons) })

		// A pass opens the queue for browsing once, by when it has recorded which tick it serves.
		ticks := make(chan int64, 10)
		l.MQ.Intercept(func(c sim.Call) sim.Fault {
			if c.Verb == "MQOPEN" && mqi.OpenOptions(c.Options)&mqi.OpenBrowse != 0 && !isLock(c) && len(ticks) < cap(ticks) {
				var tick int64
				assert.NoError(t, l.db.QueryRow("SELECT last_tick FROM queue").Scan(&tick))
				ticks <- tick
			}
			return sim.Fault{}
		})
		l.send(events(20)...)
		l.failUntilParked()
		rig.Await(t, "enough passes have run", func() bool { return len(ticks) == cap(ticks) })
		for _, daemon := range daemons {
			daemon.Stop()
			assert.Empty(t, daemon.Logged("blocked"))
		}
		var served []int64
		for len(ticks) > 0 {
			served = append(served, <-ticks)
		}
		assert.IsIncreasing(t, served)
		require.Equal(t, tally{Poison: 20}, l.audit())
		for _, a := range l.accounts {
			assert.Equal(t, l.retries, a.delivered, a.name)
		}
	})
}

// failover is a first instance in the middle of a park, with a link of its own to the queue manager.
type failover struct {
	*ledger
	first *rig.Daemon
	call  *trap
	sever func()
}

const parkedInFailover = 3

func newFailover(t *testing.T, engine storetest.Engine, holdAt func(sim.Call) bool) failover {
	f := failover{ledger: newLedger(t, engine.URL(t), 0, nil)}
	f.Run("run", "--once") // does the day's expiry, during which a frozen process would hold SQLite's write lock
	f.send(events(parkedInFailover)...)
	var address string
	address, f.sever = rig.Link(t, f.MQ)
	f.call = setTrap(t, f.MQ, holdAt)
	f.first = f.With(rig.Settings{"ConnectionInfo": address}).Daemon()
	f.call.await()
	return f
}

// takeOver requires a second instance to wait for the lock, and to do the work once MQ has freed it.
func (f failover) takeOver(free func()) {
	second := f.With(rig.Settings{"Schedule": often}).Daemon()
	awaitRefusals(f.t, f.MQ)
	require.Len(f.t, f.MQ.Messages(rig.BOQ), parkedInFailover)
	free()
	f.failUntilParked()
	second.Stop()
	require.Equal(f.t, tally{Poison: parkedInFailover}, f.audit())
}

func (f failover) requireNoHarmFromTheFirst() {
	rig.Await(f.t, "the first finds its connection gone", func() bool { return len(f.first.Logged("blocked")) > 0 })
	f.first.Stop()
	require.Equal(f.t, tally{Poison: parkedInFailover}, f.audit())
}

func TestFailoverAfterAKill(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		f := newFailover(t, engine, isCommit)
		f.first.Kill()
		f.call.release(sim.Fault{Cut: sim.CutBefore, Orphan: true})
		f.takeOver(f.MQ.ReleaseOrphans)
	})
}

func TestFailoverAfterAPartition(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		f := newFailover(t, engine, isCommit)
		healed := make(chan struct{})
		heal := sync.OnceFunc(func() { close(healed) })
		defer heal()
		f.call.release(sim.Fault{Cut: sim.CutBefore, Orphan: true, After: func() { <-healed }})
		f.takeOver(f.MQ.ReleaseOrphans)
		heal()
		f.requireNoHarmFromTheFirst()
	})
}

// The first instance wakes with the reply to its last get waiting, sure that the messages are its own to store.
func TestFailoverAfterSIGSTOP(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		var takes atomic.Int32
		f := newFailover(t, engine, func(c sim.Call) bool { return isTake(c) && takes.Add(1) == parkedInFailover })
		freeze(t, f.first.Process)
		f.call.release(sim.Fault{})
		f.takeOver(f.sever)
		f.first.Signal(syscall.SIGCONT)
		f.requireNoHarmFromTheFirst()
	})
}

func TestInstanceFrozenInAPostgresTransaction(t *testing.T) {
	t.Parallel()
	url := storetest.Postgres.URL(t)
	l, proxy := newLedger(t, url, 0, nil), newPostgresProxy(t, url)
	l.Run("run", "--once")
	l.send(events(parkedInFailover)...)
	committing, woken := make(chan struct{}), make(chan struct{})
	arrive, wake := sync.OnceFunc(func() { close(committing) }), sync.OnceFunc(func() { close(woken) })
	defer wake()
	proxy.onCommit(func(m moment) bool {
		if m == before && l.MQ.OpenUnits() > 0 {
			arrive()
			<-woken
		}
		return true
	})
	f := failover{ledger: l, first: proxy.watch(l.Program).Daemon()}
	rig.Await(t, "it is about to commit its rows", func() bool { return isClosed(committing) })
	freeze(t, f.first.Process)
	require.Equal(t, 1, count(t, l.db, "pg_stat_activity WHERE datname = current_database() AND state = 'idle in transaction'"))
	l.MQ.CutAll()

	l.Run("run", "--once")
	require.Equal(t, tally{Poison: parkedInFailover}, l.audit())
	wake()
	f.first.Signal(syscall.SIGCONT)
	f.requireNoHarmFromTheFirst()
}

func freeze(t *testing.T, p *rig.Process) {
	p.Signal(syscall.SIGSTOP)
	rig.Await(t, "it has stopped", func() bool {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
		require.NoError(t, err)
		return strings.Contains(string(status), "T (stopped)")
	})
}
