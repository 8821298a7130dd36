package dashboard

import (
	"testing"
	"time"

	"boqd/internal/config"
	"boqd/internal/fault"
	"boqd/internal/message"
	"boqd/internal/store"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOverviewSaysWhatIsWrongAndWhatToDo(t *testing.T) {
	s := newSite(t)
	ctx := t.Context()
	assert.Contains(t, s.read("/dashboard"), "No boqd instance is serving ORDERS.BOQ.")
	require.NoError(t, s.Heartbeat(ctx, map[int64]store.Instance{s.queue.QueueID: {ID: "one"}}))
	assert.Contains(t, s.read("/dashboard"), "All is well.")

	s.Now = func() time.Time { return time.Now().AddDate(0, 0, -26) }
	s.park("The event has no timestamp; see MessageKeyStrategy", orders(1, 2)...)
	s.Now = time.Now
	full := fault.New(fault.QueueFull, "ORDERS.REQ", nil)
	full.Reason = 2053
	lease, err := s.Acquire(ctx, s.queue.QueueID, "one")
	require.NoError(t, err)
	err = lease.EndPass(ctx, store.PassEnd{
		Pass: store.PassSummary{At: s.Now(), Depth: 12345}, Fault: full,
		Guard:   store.Guard{State: store.GuardHolding, Since: s.Now(), Sample: 60, Returned: 57},
		Notices: []*fault.Fault{fault.New(fault.ContextNotKept, "ORDERS.REQ", nil)},
	})
	require.NoError(t, err)

	page := s.read("/dashboard")
	assert.NotContains(t, page, "All is well.")
	for _, want := range []string{
		"Queue ORDERS.REQ is full. Check that its consumer is running.", "MQRC_Q_FULL (2053)", "12,345", "57 of the last 60 retries came back",
		"get boqd's context", "2 unhandled messages of ORDERS.BOQ expire within a week.", "The event has no timestamp; see MessageKeyStrategy 2",
	} {
		assert.Contains(t, page, want)
	}
	page = s.read("/dashboard?lang=es")
	for _, want := range []string{"La cola ORDERS.REQ está llena.", "12.345", "El evento no tiene timestamp; consulte MessageKeyStrategy"} {
		assert.Contains(t, page, want)
	}
}

func TestQueueIsPausedResumedAndAskedForAPass(t *testing.T) {
	s := newSite(t)
	control := func(action string) string {
		return s.post("/dashboard/queues", "queue", "ORDERS.BOQ@QM1", "action", action).text()
	}
	assert.Contains(t, control("pause"), "ORDERS.BOQ is paused.")
	assert.NotContains(t, control("resume"), "is paused")
	assert.Contains(t, control("pass"), "Pass requested")
	assert.Regexp(t, "Pass requested local .*Queue resumed local .*Queue paused local", s.read("/dashboard/audit"))
}

func TestOverviewAccountsForTheWholeDepth(t *testing.T) {
	s := newServedSite(t, func(settings *config.Settings) { settings.SleepDurationBetweenRetries = 3600 })
	commit := s.backOutUncommitted(orders(1, 7)...)
	s.pass()
	page := s.read("/dashboard")
	assert.NotContains(t, page, "All is well")
	assert.Contains(t, page, "7 messages on ORDERS.BOQ cannot be seen.")
	assert.Contains(t, page, "Queue depth7 none waiting uncommitted: 7 ")

	s.backOut(orders(8, 2)...)
	s.pass()
	assert.Contains(t, s.read("/dashboard"), "Queue depth9 waiting: 2 uncommitted: 7 oldest: ")

	require.NoError(t, commit())
	s.pass()
	page = s.read("/dashboard")
	assert.Regexp(t, "All is well.*Queue depth9 waiting: 9 ", page)
	assert.NotContains(t, page, "uncommitted")
}

func TestOverviewCountsWhatAPassDidNotReach(t *testing.T) {
	s := newSite(t)
	lease, err := s.Acquire(t.Context(), s.queue.QueueID, "one")
	require.NoError(t, err)
	require.NoError(t, lease.EndPass(t.Context(), store.PassEnd{Pass: store.PassSummary{At: s.Now(), Depth: 40, Unseen: 40}}))
	assert.Regexp(t, "Queue depth40 none waiting not looked at yet: 40 .*cut short", s.read("/dashboard"))
}

func TestOverviewCountsRecoveriesByAttempts(t *testing.T) {
	s := newServedSite(t, nil)
	s.pass()
	assert.Contains(t, s.read("/dashboard"), "Recovered in the last 30 days No message has recovered.")

	s.backOut(orders(1, 6)...)
	for _, failing := range [][]message.Message{orders(1, 3), orders(1, 1), orders(1, 1)} {
		s.pass()
		s.consume(requestQueue, failing...)
	}
	s.pass()
	assert.Contains(t, s.read("/dashboard"), "5 recovered · 6 first seen after 1 retry 3 after 2 retries 2 Top reasons")

	s.post(s.confirmation("action=replay"))
	s.runJobs()
	s.consume(requestQueue)
	s.pass()
	assert.Contains(t, s.read("/dashboard"), "6 recovered · 6 first seen after 1 retry 3 after 2 retries 2 after a replay 1")
}

func TestChartFitsItsWindowToTheActivity(t *testing.T) {
	s := newServedSite(t, parkAtOnce)
	assert.Contains(t, s.read("/dashboard"), "Last 24 hours Retried 0 Parked 0")
	s.backOut(orders(1, 1)...)
	s.pass()
	assert.Contains(t, s.read("/dashboard"), "Last 10 minutes Retried 0 Parked 1")
	for i, step := range []struct {
		later time.Duration
		want  string
	}{
		{30 * time.Minute, "Last hour Retried 0 Parked 2"},
		{5 * time.Hour, "Last 24 hours Retried 0 Parked 3"},
		{72 * time.Hour, "Last 10 minutes Retried 0 Parked 1"},
	} {
		s.advance(step.later)
		s.backOut(orders(2+i, 1)...)
		s.pass()
		assert.Contains(t, s.read("/dashboard"), step.want)
	}
	assert.Contains(t, s.read("/dashboard?window=7d"), "Last 7 days Retried 0 Parked 4")
}
