//go:build ibmmq && !containers

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

// commandsThatCreateNothing is one of each kind but run and import.
var commandsThatCreateNothing = []string{
	"check", "plan", "list", "status", "jobs", "audit", "show 1", "export --state poison",
	"replay --state poison --all --dry-run", "discard --state poison --all", "pause", "resume", "pass",
}

func queuesInStatus(boqd rig.Program) (names []string) {
	for _, line := range rig.JSON[struct{ Queue string }](boqd, "status") {
		names = append(names, line.Queue)
	}
	return names
}

func TestCommandsCreateNoDatabase(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		l := newLedger(t, engine.URL(t), 0, nil)
		created := func() bool {
			if engine == storetest.Postgres {
				return count(t, l.db, "pg_tables WHERE schemaname = 'public'") > 0
			}
			_, err := os.Stat(l.sqliteFile())
			return err == nil
		}
		for _, command := range []string{"list", "status"} {
			_, err := tryCommand(l.Program, command)
			assert.Error(t, err, "%s with no database", command)
		}
		require.False(t, created(), "list or status created the database")
		for _, command := range commandsThatCreateNothing {
			_, _ = tryCommand(l.Program, strings.Fields(command)...)
			require.False(t, created(), "%s created the database", command)
		}
		l.Run("run", "--once")
		assert.Equal(t, []string{rig.BOQ}, queuesInStatus(l.Program))
	})
}

func TestCommandsRegisterNoQueue(t *testing.T) {
	t.Parallel()
	l := newParked(t, storetest.SQLite, events(1))
	mistyped := l.With(rig.Settings{"BackoutQueueName": "ODRERS.BOQ"})
	for _, command := range commandsThatCreateNothing {
		_, _ = tryCommand(mistyped, strings.Fields(command)...)
		require.Equal(t, 1, count(t, l.db, "queue"), "queues after %s with a mistyped name", command)
	}
	for _, command := range []string{"list", "pause"} {
		stderr, err := tryCommand(mistyped, command)
		assert.Error(t, err, command)
		assert.Contains(t, stderr, "ODRERS.BOQ", command)
	}
}

func TestCommandsDoNotMigrateUnderAnOlderInstance(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		l := newLedger(t, engine.URL(t), 0, nil)
		l.send(events(1)...)
		old := asReleased(l.Program).Daemon()
		rig.Await(t, "its pass has ended", func() bool { return len(old.Logged("pass")) > 0 })
		for _, command := range []string{"list", "status", "pause"} {
			stderr, err := tryCommand(l.Program, command)
			require.Error(t, err, "%s beside an older instance", command)
			assert.Contains(t, stderr, "older boqd", command)
		}
		for _, command := range []string{"check", "plan"} {
			_, _ = tryCommand(l.Program, command)
		}
		assert.Equal(t, 1, schemaVersion(t, l.db))
		assert.Empty(t, old.Logged("blocked"))

		old.Stop()
		assert.Len(t, rig.JSON[row](l.Program, "list"), 1)
		assert.Greater(t, schemaVersion(t, l.db), 1)
	})
}

func TestForgetRemovesOnlyAnUnusedQueue(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		l := newParked(t, engine, events(1))
		unused := forQueue(l.Rig, "UNUSED")
		unused.Run("run", "--once")
		// This leaves audit events, which must not keep the queue.
		unused.Run("pause")
		daemon := forQueue(l.Rig, "LIVE").Daemon()
		rig.Await(t, "its instance has reported", func() bool { return count(t, l.db, "instance") > 0 })

		l.Run("forget", "UNUSED.BOQ")
		for _, queue := range []string{rig.BOQ, "LIVE.BOQ", "UNKNOWN.BOQ"} {
			_, err := tryCommand(l.Program, "forget", queue)
			assert.Error(t, err, queue)
		}
		assert.ElementsMatch(t, []string{rig.BOQ, "LIVE.BOQ"}, queuesInStatus(l.Program))

		daemon.Stop()
		l.Run("forget", "LIVE.BOQ")
		assert.Equal(t, []string{rig.BOQ}, queuesInStatus(l.Program))
		assert.Equal(t, tally{Poison: 1}, l.audit())
	})
}
