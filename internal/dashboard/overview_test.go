package dashboard

import (
	"testing"
	"time"

	"boqd/internal/fault"
	"boqd/internal/store"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOverviewSaysWhatIsWrongAndWhatToDo(t *testing.T) {
	s := newSite(t)
	ctx := t.Context()
	assert.Contains(t, s.read("/dashboard"), "No boqd instance is serving ORDERS.BOQ.")
	require.NoError(t, s.Heartbeat(ctx, s.queue.QueueID, store.Instance{ID: "one"}))
	assert.Contains(t, s.read("/dashboard"), "All is well.")

	s.Now = func() time.Time { return time.Now().AddDate(0, 0, -26) }
	s.park("The event has no timestamp; see MessageKeyStrategy", orders(1, 2)...)
	s.Now = time.Now
	full := fault.New(fault.QueueFull, "ORDERS.REQ", nil)
	full.Reason = 2053
	lease, err := s.Acquire(ctx, s.queue.QueueID, "one")
	require.NoError(t, err)
	_, err = lease.EndPass(ctx, store.PassEnd{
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

func TestChartFitsItsWindowToTheActivity(t *testing.T) {
	s := newSite(t)
	assert.Contains(t, s.read("/dashboard"), "Last 24 hours Retried 0 Parked 0")
	for i, step := range []struct {
		age  time.Duration
		want string
	}{
		{0, "Last 10 minutes Retried 0 Parked 1"},
		{30 * time.Minute, "Last hour Retried 0 Parked 2"},
		{5 * time.Hour, "Last 24 hours Retried 0 Parked 3"},
		{72 * time.Hour, "Last 24 hours Retried 0 Parked 3"},
	} {
		s.Now = func() time.Time { return time.Now().Add(-step.age) }
		s.park("failed", orders(i, 1)...)
		s.Now = time.Now
		assert.Contains(t, s.read("/dashboard"), step.want)
	}
	assert.Contains(t, s.read("/dashboard?window=7d"), "Last 7 days Retried 0 Parked 4")
}
