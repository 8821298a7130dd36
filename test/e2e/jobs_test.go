//go:build ibmmq && !containers

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/message"
	"boqd/internal/mq/sim"
	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

// job is a line of boqd jobs, or of boqd jobs show.
type job struct {
	ID                                int64
	State                             string
	Total, Succeeded, Failed, Skipped int
	InDoubt                           int `json:"in_doubt"`
	Failures                          []struct{ Reason string }
}

// newParked returns a ledger whose messages are all poison.
func newParked(t *testing.T, engine storetest.Engine, messages []message.Message) *ledger {
	l := newLedger(t, engine.URL(t), 0, nil)
	l.send(messages...)
	l.Run("run", "--once")
	require.Equal(t, tally{Poison: len(messages)}, l.audit())
	return l
}

func (l *ledger) replayAll() (id string) {
	return fmt.Sprint(rig.One[job](l.Program, "replay", "--state", "poison", "--all").ID)
}

func TestReplayWithOneMessageTooBig(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		fitting, big := events(99), event(strings.Repeat("9", 2000))
		l := newParked(t, engine, slices.Insert(slices.Clone(fitting), 40, big))
		l.MQ.Define(rig.REQ, sim.QueueSpec{MaxMessageLength: 1000})
		id := l.replayAll()
		l.Run("run", "--once")

		ended := rig.One[job](l.Program, "jobs", "show", id)
		require.Len(t, ended.Failures, 1)
		assert.Contains(t, ended.Failures[0].Reason, "2030")
		assert.Equal(t, job{ID: ended.ID, State: "completed", Total: 100, Succeeded: 99, Failed: 1, Failures: ended.Failures}, ended)
		assert.Equal(t, fitting, l.receive())
		assert.Equal(t, tally{Consumer: 99, Poison: 1}, l.audit())
		assert.Equal(t, []message.Message{big}, stored(t, l.db, "poison_message"))
	})
}

func TestRunningDaemonStartsAJobBetweenPasses(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		l, messages := newLedger(t, engine.URL(t), 0, nil), events(5)
		l.send(messages...)
		daemon := l.Daemon()
		rig.Await(t, "its only pass has ended", func() bool { return len(daemon.Logged("pass")) > 0 })
		ended := rig.One[job](l.Program, "replay", "--state", "poison", "--all", "--wait")
		assert.Equal(t, job{ID: ended.ID, State: "completed", Total: 5, Succeeded: 5}, ended)
		daemon.Stop()
		assert.Equal(t, messages, l.receive())
		assert.Equal(t, tally{Consumer: 5}, l.audit())
	})
}

func TestInterruptedBatchWithNoReceiptIsInDoubt(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		l := newParked(t, engine, events(3))
		l.MQ.Define(rig.BOQ, sim.QueueSpec{Deny: sim.AuthPut})
		for _, c := range []struct {
			cut       sim.CutPoint
			finding   string
			delivered int
		}{{sim.CutBefore, "--not-sent", 0}, {sim.CutAfter, "--sent", 3}} {
			id, commit := l.replayAll(), setTrap(t, l.MQ, isCommit)
			worker := l.Start("run", "--once")
			commit.await()
			worker.Kill()
			commit.release(sim.Fault{Cut: c.cut})

			l.Run("run", "--once")
			doubted := rig.One[job](l.Program, "jobs", "show", id)
			require.Equal(t, "in-doubt", doubted.State)
			require.Equal(t, 3, doubted.InDoubt)
			require.Error(t, l.Start("replay", "--state", "poison", "--all").Wait(), "rows in doubt cannot join another job")
			require.Len(t, l.receive(), c.delivered)

			resolved := rig.One[job](l.Program, "jobs", "resolve", id, c.finding)
			assert.Equal(t, job{ID: doubted.ID, State: "completed", Total: 3, Succeeded: c.delivered, Failed: 3 - c.delivered}, resolved)
			l.Run("run", "--once")
			require.Equal(t, tally{Consumer: c.delivered, Poison: 3 - c.delivered}, l.audit())
		}
	})
}
