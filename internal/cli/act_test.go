package cli

import (
	"os/user"
	"testing"
	"time"

	"boqd/internal/message/compose"
	"boqd/internal/store"
	"boqd/internal/store/storetest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// during runs a command, and plays the daemon's part once the command's job is running.
func (c *console) during(work func(*store.Lease, store.Job) error, args ...string) outcome {
	done := make(chan outcome, 1)
	go func() { done <- c.run(args...) }()
	var jobs []store.Job
	require.Eventually(c.t, func() bool {
		jobs, _ = c.store.LiveJobs(c.t.Context())
		return len(jobs) == 1 && jobs[0].State == store.Running
	}, time.Minute, 10*time.Millisecond)
	lease, err := c.store.Acquire(c.t.Context(), c.queue.QueueID, "test")
	require.NoError(c.t, err)
	require.NoError(c.t, work(lease, jobs[0]))
	return <-done
}

func (c *console) settleAs(state store.MemberState) func(*store.Lease, store.Job) error {
	return func(lease *store.Lease, job store.Job) error {
		batch := store.ReplayBatch{JobID: job.ID, FirstID: 1, LastID: 1000}
		require.NoError(c.t, lease.BeginBatch(c.t.Context(), batch, nil))
		return lease.SettleBatch(c.t.Context(), batch, state)
	}
}

func TestNothingActsOnEverythingByAccident(t *testing.T) {
	c := newConsole(t, storetest.SQLite)
	c.park(store.Poison, "A-1", "A-2")
	c.fails("--all and --state", "replay")
	c.fails("--all and --state", "discard", "--all")
	c.fails("--all and --state", "discard", "--state", "poison", "--all-queues")
	c.fails("key cannot be empty", "discard", "--key", "", "--since", "1d")
	c.fails("id cannot be empty", "discard", "", "--since", "1d")
	c.fails("message 9: not found", "replay", "1", "9")
	c.fails("AllowedQueues", "replay", "1", "--to", "PAYROLL")
	c.fails("above zero", "replay", "1", "--timeout", "-5s")
	assert.Equal(t, "Would replay 2 of 2 matching messages. Destinations: 2 to the request queue.\n", c.ok("replay", "--state", "poison", "--dry-run"))
	assert.Empty(t, jsonLines[store.Job](c, "jobs"))
}

func TestAReplayRecordsItsOptionsAndCanBeControlled(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		c := newConsole(t, engine)
		expiring := compose.Text("offer")
		expiring.Descriptor.Expiry = 600
		storetest.Park(t, c.store, c.queue, store.Poison, "kept failing", expiring)

		got := c.run("replay", "1", "--rate", "5", "--trial", "1", "--trial-wait", "2m", "--timeout", "90", "--no-expiry", "--note", "fixed")
		require.Zero(t, got.status, got.stderr)
		assert.Contains(t, got.stderr, "Senders set an expiry on 1")
		assert.Contains(t, got.stderr, "No daemon is running")
		job := jsonLines[store.Job](c, "jobs")[0]
		assert.Equal(t, store.JobOptions{Rate: 5, Trial: 1, TrialWaitSeconds: 120, TimeoutSeconds: 90, NoExpiry: true}, job.Options)
		me, err := user.Current()
		require.NoError(t, err)
		assert.Equal(t, store.Actor{Name: me.Username, Note: "fixed"}, job.Actor)

		c.fails("another job", "replay", "1")
		assert.Contains(t, c.ok("jobs", "pause", "1"), "is paused")
		assert.Contains(t, c.ok("jobs", "resume", "1"), "is running")
		assert.Contains(t, c.ok("jobs", "cancel", "1", "--note", "wrong day"), "is cancelled")
		assert.Regexp(t, `job.cancelled +note: wrong day`, c.ok("audit"))
	})
}

func TestWaitSucceedsOnlyIfEveryMessageDid(t *testing.T) {
	start := func(t *testing.T) *console {
		t.Parallel()
		c := newConsole(t, storetest.SQLite)
		c.park(store.Poison, "A-1", "A-2")
		return c
	}
	t.Run("sent", func(t *testing.T) {
		c := start(t)
		got := c.during(c.settleAs(store.Succeeded), "replay", "1", "2", "--wait")
		assert.Zero(t, got.status, got.stderr)
		assert.Contains(t, got.stdout, "completed: 2 of 2 succeeded")
		assert.NotContains(t, got.stderr, "\r", "a progress bar is for terminals")
	})
	t.Run("one failed", func(t *testing.T) {
		c := start(t)
		got := c.during(func(lease *store.Lease, job store.Job) error {
			require.NoError(t, lease.FailMembers(t.Context(), job, 2, 2, "too big"))
			return c.settleAs(store.Succeeded)(lease, job)
		}, "replay", "1", "2", "--wait", "--json")
		assert.Equal(t, 1, got.status)
		assert.Contains(t, got.stdout, `"succeeded":1,"failed":1`)
		assert.Regexp(t, `message 2 +failed +too big`, c.ok("jobs", "show", "1"))
	})
	t.Run("paused", func(t *testing.T) {
		c := start(t)
		got := c.during(func(_ *store.Lease, job store.Job) error { return c.store.PauseJob(t.Context(), job.ID, store.Actor{}) }, "replay", "1", "--wait")
		assert.Equal(t, 1, got.status)
		assert.Contains(t, got.stderr, "boqd jobs resume 1")
	})
	t.Run("in doubt", func(t *testing.T) {
		c := start(t)
		got := c.during(c.settleAs(store.InDoubt), "replay", "1", "--wait")
		assert.Equal(t, 1, got.status)
		assert.Contains(t, got.stderr, "boqd jobs resolve 1")
		c.fails("either --sent or --not-sent", "jobs", "resolve", "1")
		c.ok("jobs", "resolve", "1", "--sent")
		assert.Equal(t, []string{"A-1"}, c.orders("--state", "replayed"))
	})
	t.Run("no daemon", func(t *testing.T) {
		assert.Contains(t, start(t).fails("did not succeed", "replay", "1", "--wait", "--timeout", "1s").stdout, "timed-out")
	})
}

func TestDiscardsAndHoldsCanBeUndone(t *testing.T) {
	c := newConsole(t, storetest.SQLite)
	c.park(store.Poison, "A-1", "A-2")
	c.ok("discard", "--key", "A-1")
	assert.Equal(t, []string{"A-2"}, c.orders())
	c.ok("restore", "--all", "--state", "discarded", "--wait")
	assert.Equal(t, []string{"A-2", "A-1"}, c.orders())
	c.ok("hold", "2")
	assert.Equal(t, []string{"A-2"}, c.orders("--held"))
	c.ok("release", "--held")
	assert.Empty(t, c.orders("--held"))
}

func TestEditLeavesOutAnEditorsBOM(t *testing.T) {
	c := newConsole(t, storetest.SQLite)
	c.park(store.Poison, "A-1", "A-2")
	c.ok("edit", "1", "--body", c.file("\ufeff<e/>"))
	assert.Equal(t, "<e/>", c.ok("show", "3", "--raw"))
	c.stdin = "\xff\xfe<\x00f\x00/\x00>\x00"
	c.ok("edit", "2", "--body", "-")
	assert.Equal(t, "<f/>", c.ok("show", "4", "--raw"))
}

func TestQueueControls(t *testing.T) {
	c := newConsole(t, storetest.SQLite)
	assert.True(t, jsonLines[store.Queue](c, "pause")[0].Paused)
	assert.Contains(t, c.ok("status"), "The queue is paused.")
	assert.False(t, jsonLines[store.Queue](c, "resume", "--queue", "A.BOQ@QM1")[0].Paused)
	assert.True(t, jsonLines[store.Queue](c, "pass")[0].PassRequested)
	assert.Len(t, jsonLines[store.Event](c, "audit"), 3)
}
