//go:build ibmmq

package rig

import (
	"fmt"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/mq/sim"
)

// The names that New sets up.
const (
	Manager = "QM1"
	BOQ     = "ORDERS.BOQ"
	REQ     = "ORDERS.REQ"
)

// patience bounds every wait. It is long, so that only a hang and never a busy machine reaches it.
const patience = 60 * time.Second

// Rig is boqd, set up for a queue manager of its own.
type Rig struct {
	Program
	MQ *sim.QueueManager
}

// New serves a queue manager with an empty BOQ and REQ until the test ends. The settings lie over those that reach it.
func New(t testing.TB, databaseURL string, settings Settings) *Rig {
	qm := sim.New(Manager)
	qm.Define(BOQ, sim.QueueSpec{})
	qm.Define(REQ, sim.QueueSpec{})
	reach := Settings{
		"QueueManagerName": Manager, "Channel": "APP.SVRCONN", "ConnectionInfo": Serve(t, qm),
		"BackoutQueueName": BOQ, "QueueName": REQ, "DatabaseUrl": databaseURL,
	}
	return &Rig{NewProgram(t, reach).With(settings), qm}
}

// Serve offers a queue manager to the stand-in library on loopback, and returns its address as host(port).
func Serve(t testing.TB, qm *sim.QueueManager) string {
	address, _ := Link(t, qm)
	return address
}

// Link is Serve with a way to end this one listener, and so the connections of its clients alone.
func Link(t testing.TB, qm *sim.QueueManager) (address string, sever func()) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	served := make(chan error)
	go func() { served <- sim.Serve(qm, listener) }()
	sever = sync.OnceFunc(func() {
		listener.Close()
		assert.NoError(t, <-served)
	})
	t.Cleanup(sever)
	return fmt.Sprintf("127.0.0.1(%d)", listener.Addr().(*net.TCPAddr).Port), sever
}

// Await polls a condition on the caller's goroutine, and fails the test if it never holds.
func Await(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for started := time.Now(); !condition(); {
		waited := time.Since(started)
		if waited > patience {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(min(2*time.Millisecond+waited/10, 200*time.Millisecond))
	}
}
