//go:build ibmmq && !containers

package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/mq/sim"
	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

const trialWait = time.Second

// startTrial replays all poison messages, with two on trial.
func (l *ledger) startTrial() (id string) {
	return startJob(l.Program, "replay", "--state", "poison", "--all", "--trial", "2", "--trial-wait", trialWait.String())
}

// newUnreadTrial returns a job of five whose trial has been on the REQ for all its wait, with no consumer.
func newUnreadTrial(t *testing.T, engine storetest.Engine) (l *ledger, id string) {
	l = newParked(t, engine, events(5))
	id = l.startTrial()
	_, err := tryCommand(l.Program, "run", "--once")
	require.Equal(t, 2, l.MQ.Depth(rig.REQ), "the trial passed, though nobody read it")
	assert.Error(t, err, "run --once left a job waiting")
	waiting := reportOf(l.Program, id)
	assert.Equal(t, "running", waiting.State)
	assert.Equal(t, "trial-unread", waiting.Status)
	return l, id
}

func TestTrialWaitsForAConsumer(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		l, id := newUnreadTrial(t, engine)
		daemon := l.Daemon()
		takenAt := time.Now()
		require.Len(t, l.receive(), 2)
		rig.Await(t, "the job goes on", func() bool { return l.MQ.Depth(rig.REQ) > 0 })
		assert.GreaterOrEqual(t, time.Since(takenAt), trialWait, "the wait runs from when the messages were taken")

		rig.Await(t, "the job has ended", func() bool { return reportOf(l.Program, id).State == "completed" })
		daemon.Stop()
		l.receive()
		assert.Equal(t, tally{Consumer: 5}, l.audit())
	})
}

func TestTrialFailsOnAConsumerThatStartsLate(t *testing.T) {
	t.Parallel()
	l, id := newUnreadTrial(t, storetest.SQLite)
	first := idOfOrder(l.Program, "A-0000")
	l.backOut(l.receive()...)
	daemon := l.Daemon()
	rig.Await(t, "the job no longer runs", func() bool { return reportOf(l.Program, id).State != "running" })
	daemon.Stop()

	paused := reportOf(l.Program, id)
	assert.Equal(t, "paused", paused.State)
	assert.Equal(t, "trial-came-back", paused.Status)
	l.Run("run", "--once")
	assert.Equal(t, tally{Poison: 5}, l.audit())
	assert.Equal(t, first, idOfOrder(l.Program, "A-0000"), "a message that comes back keeps its id")
}

func TestTrialAsksWhereTheDepthCannotBeRead(t *testing.T) {
	t.Parallel()
	for name, spec := range map[string]sim.QueueSpec{"no authority": {Deny: sim.AuthInquire}, "remote": {Remote: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newParked(t, storetest.SQLite, events(5))
			l.MQ.Define(rig.REQ, spec)
			id := l.startTrial()
			daemon := l.Daemon()
			rig.Await(t, "the job no longer runs", func() bool { return reportOf(l.Program, id).State != "running" })
			daemon.Stop()
			require.Equal(t, 2, l.MQ.Depth(rig.REQ), "the trial passed unverified")
			paused := reportOf(l.Program, id)
			assert.Equal(t, "paused", paused.State)
			assert.Equal(t, "trial-unverified", paused.Status)

			l.Run("jobs", "resume", id)
			l.Run("run", "--once")
			assert.Equal(t, events(5), l.receive())
		})
	}
}
