//go:build ibmmq && !containers

package e2e

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

// moment is the side of a verb or a commit on which something happens.
type moment string

const (
	before moment = "before"
	after  moment = "after"
)

// commitWatcher shows a program's database commits to a hook, with no help from the program.
type commitWatcher interface {
	watch(rig.Program) rig.Program
	// onCommit sets the hook, which holds the commit up. It reports whether the process is still alive.
	onCommit(hook func(moment) (alive bool))
}

func isSQLite(databaseURL string) bool { return strings.HasPrefix(databaseURL, "sqlite:") }

func newCommitWatcher(t *testing.T, databaseURL string) commitWatcher {
	if isSQLite(databaseURL) {
		return newWALTracer(t)
	}
	return newPostgresProxy(t, databaseURL)
}

type commits struct {
	hook atomic.Pointer[func(moment) bool]
}

func (c *commits) onCommit(hook func(moment) bool) { c.hook.Store(&hook) }

func (c *commits) reach(m moment) bool {
	hook := c.hook.Load()
	return hook == nil || (*hook)(m)
}

// victim lets a hook, which must be set first, kill a process that is started afterwards.
type victim struct {
	started chan struct{}
	process *rig.Process
	killed  atomic.Bool
}

func newVictim() *victim { return &victim{started: make(chan struct{})} }

func (v *victim) run(boqd rig.Program, args ...string) error {
	v.process = boqd.Start(args...)
	close(v.started)
	return v.process.Wait()
}

func (v *victim) kill() {
	<-v.started
	v.killed.Store(true)
	v.process.Kill()
}

// The crash tests are worth no more than this: a kill before a commit loses it, and one after it does not.
func TestCommitWatchersTellBeforeFromAfter(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		url := engine.URL(t)
		l, watcher := newLedger(t, url, 0, nil), newCommitWatcher(t, url)
		createDatabase(l.Program)
		var total atomic.Int32
		watcher.onCommit(func(m moment) bool {
			if m == after {
				total.Add(1)
			}
			return true
		})
		watcher.watch(l.Program).Run("pause")
		l.Run("resume")

		for paused, when := range []moment{before, after} {
			var seen atomic.Int32
			v := newVictim()
			watcher.onCommit(func(m moment) bool {
				if m == when && seen.Add(1) == total.Load() {
					v.kill()
				}
				return !v.killed.Load()
			})
			require.EqualError(t, v.run(watcher.watch(l.Program), "pause"), "signal: killed")
			assert.Equal(t, paused, count(t, l.db, "queue WHERE paused"), when)
		}
	})
}
