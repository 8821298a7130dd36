//go:build ibmmq && !containers

package e2e

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/mq/sim"
	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

// rollOver starts a released daemon, holds it at a commit until a present one has migrated, and lets both go on.
// It returns a function that stops them once nothing is left unsettled.
func rollOver(l *ledger, commit func(sim.Call) bool, when moment) (stop func()) {
	t := l.t
	boqd := l.With(rig.Settings{"Schedule": "@every 1s"})
	call := setTrap(t, l.MQ, commit)
	old := asReleased(boqd).Daemon()
	call.await()

	committed := make(chan struct{})
	migrated := make(chan struct{})
	goOn := sync.OnceFunc(func() { close(migrated) })
	defer goOn()
	if when == after {
		call.release(sim.Fault{After: func() {
			close(committed)
			<-migrated
		}})
		rig.Await(t, "MQ has committed", func() bool { return isClosed(committed) })
	}

	// An instance has migrated by the time that it asks for the lock.
	lock := setTrap(t, l.MQ, isLock)
	present := boqd.Daemon()
	lock.await()
	lock.release(sim.Fault{})
	call.release(sim.Fault{})
	goOn()

	return func() {
		rig.Await(t, "all is settled", func() bool { return l.unsettled() == 0 && len(l.MQ.Messages(rig.BOQ)) == 0 })
		if assert.Greater(t, schemaVersion(t, l.db), 1, "the schema did not change") {
			rig.Await(t, "the released instance is shut out", func() bool { return len(old.Logged("blocked")) > 0 })
		}
		old.Stop()
		present.Stop()
	}
}

func aroundTheCommit(t *testing.T, test func(*testing.T, storetest.Engine, moment)) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		for _, when := range []moment{before, after} {
			t.Run(string(when), func(t *testing.T) {
				t.Parallel()
				test(t, engine, when)
			})
		}
	})
}

func TestRollingUpdateInARetry(t *testing.T) {
	aroundTheCommit(t, func(t *testing.T, engine storetest.Engine, when moment) {
		l := newLedger(t, engine.URL(t), 1, rig.Settings{"BrowseBatchSize": "2"})
		l.send(events(5)...)
		stop := rollOver(l, isCommit, when)
		l.failUntilParked()
		stop()
		assert.Equal(t, tally{Poison: 5}, l.audit())
	})
}

func TestRollingUpdateInAPark(t *testing.T) {
	aroundTheCommit(t, func(t *testing.T, engine storetest.Engine, when moment) {
		l := newLedger(t, engine.URL(t), 0, rig.Settings{"BrowseBatchSize": "2"})
		// The twins lie on either side of the first batch's end.
		l.send(event("FIRST"), event("TWIN"), event("TWIN"), event("LAST"))
		stop := rollOver(l, isCommit, when)
		stop()
		assert.Equal(t, tally{Poison: 4}, l.audit())
	})
}

func TestRollingUpdateInAReplay(t *testing.T) {
	aroundTheCommit(t, func(t *testing.T, engine storetest.Engine, when moment) {
		l := newLedger(t, engine.URL(t), 0, twoToABatch())
		released := asReleased(l.Program)
		l.send(events(6)...)
		released.Run("run", "--once")
		released.Run("replay", "--state", "poison", "--all")
		stop := rollOver(l, commitAfterPuts(3), when)
		rig.Await(t, "the job has ended", func() bool { return count(t, l.db, "job WHERE finished_at = 0") == 0 })
		stop()
		assert.Equal(t, events(6), l.receive())
		assert.Equal(t, tally{Consumer: 6}, l.audit())
		assert.Equal(t, 1, count(t, l.db, "job WHERE state = 'completed' AND succeeded = 6"))
	})
}

func TestReleasedInstanceStaysShutOut(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		l := newLedger(t, engine.URL(t), 1, nil)
		released := asReleased(l.With(rig.Settings{"Schedule": often}))
		old := released.Daemon()
		rig.Await(t, "a pass has run", func() bool { return l.MQ.Counts().Browses > 2 })
		l.Run("run", "--once")
		require.Greater(t, schemaVersion(t, l.db), 1, "the schema did not change")
		rig.Await(t, "it is shut out", func() bool { return len(old.Logged("blocked")) > 0 })

		l.send(events(3)...)
		moved := func() bool { return len(l.MQ.Messages(rig.BOQ)) < 3 }
		require.Never(t, moved, firstRetry+time.Second, 100*time.Millisecond, "it went on when it tried again")
		old.Stop()
		_, err := tryCommand(released, "list")
		assert.Error(t, err, "a released command on the new schema")

		l.Run("run", "--once")
		assert.Equal(t, tally{REQ: 3}, l.audit())
	})
}
