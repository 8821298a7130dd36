//go:build ibmmq && !containers

package e2e

import (
	"flag"
	"log"
	"sync"
	"sync/atomic"
	"testing"

	"boqd/internal/mq/mqi"
	"boqd/internal/mq/sim"
	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

func TestMain(m *testing.M) {
	// Many tests here do little but wait out a reconnection, so the number of cores is the wrong default.
	if err := flag.Set("test.parallel", "48"); err != nil {
		log.Fatal(err)
	}
	storetest.Main(m)
}

type simulated struct {
	qm      *sim.QueueManager
	address string
}

func newBroker(t *testing.T) broker {
	qm := sim.New(rig.Manager)
	return simulated{qm, rig.Serve(t, qm)}
}

func (s simulated) connect() (mqi.Conn, error) { return s.qm.Connect(s.options()) }

func (s simulated) options() mqi.ConnectOptions {
	return mqi.ConnectOptions{QueueManager: rig.Manager, Channel: "APP.SVRCONN", ConnectionName: s.address}
}

func (s simulated) define(suffix string) string {
	s.qm.Define("ORDERS."+suffix, sim.QueueSpec{})
	return "ORDERS." + suffix
}

func isLock(c sim.Call) bool {
	return c.Verb == "MQOPEN" && mqi.OpenOptions(c.Options)&mqi.OpenInputExclusive != 0
}

func isTake(c sim.Call) bool   { return c.Verb == "MQGET" && !c.Browse }
func isCommit(c sim.Call) bool { return c.Verb == "MQCMIT" }

// trap holds the first call that matches until it is released. Every other call runs.
type trap struct {
	t       *testing.T
	sprung  chan struct{}
	fault   chan sim.Fault
	release func(sim.Fault)
}

func setTrap(t *testing.T, qm *sim.QueueManager, matches func(sim.Call) bool) *trap {
	var spring, release sync.Once
	tr := &trap{t: t, sprung: make(chan struct{}), fault: make(chan sim.Fault, 1)}
	tr.release = func(f sim.Fault) { release.Do(func() { tr.fault <- f }) }
	t.Cleanup(func() { tr.release(sim.Fault{Cut: sim.CutBefore}) })
	qm.Intercept(func(c sim.Call) sim.Fault {
		first := false
		if matches(c) {
			spring.Do(func() { first = true })
		}
		if !first {
			return sim.Fault{}
		}
		close(tr.sprung)
		return <-tr.fault
	})
	return tr
}

func (tr *trap) await() {
	tr.t.Helper()
	rig.Await(tr.t, "the call is made", func() bool { return isClosed(tr.sprung) })
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// awaitRefusals waits until boqd has asked for the queue's lock several times, and so has been refused it.
func awaitRefusals(t *testing.T, qm *sim.QueueManager) {
	t.Helper()
	var asked atomic.Int32
	qm.Intercept(func(c sim.Call) sim.Fault {
		if isLock(c) {
			asked.Add(1)
		}
		return sim.Fault{}
	})
	rig.Await(t, "another instance has tried the lock", func() bool { return asked.Load() >= 2 })
}
