package contract

import (
	"testing"
	"time"

	"boqd/internal/message"
	"boqd/internal/mq/mqi"
	"boqd/internal/mq/sim"
)

func TestHowAMoveEnds(t *testing.T) {
	endings := map[string]struct {
		end   func(client)
		moved bool
	}{
		"commit":     {func(c client) { c.e.NoError(c.Commit()) }, true},
		"disconnect": {func(c client) { c.e.NoError(c.Disconnect()) }, true},
		"back":       {func(c client) { c.e.NoError(c.Back()) }, false},
		"cut": {func(c client) {
			c.e.cutAll()
			c.e.Error(c.Commit())
		}, false},
	}
	for name, ending := range endings {
		t.Run(name, func(t *testing.T) {
			each(t, func(e env) {
				from, to, c := e.queue(sim.QueueSpec{}, "m"), e.queue(sim.QueueSpec{}), e.client()
				got := c.get(c.open(from, mqi.OpenInputShared), mqi.GetSyncpoint)
				e.NoError(c.put(c.open(to, mqi.OpenOutput), mqi.PutSyncpoint, got.Message))
				e.holds(from)
				e.holds(to)

				ending.end(c)
				if ending.moved {
					e.holds(from)
					e.holds(to, "m")
					return
				}
				e.eventually(func() bool { return len(e.browse(from)) == 1 })
				e.Equal(int32(1), e.browse(from)[0].Descriptor.BackoutCount)
				e.holds(to)
			})
		})
	}
}

// eventually polls on the test's own goroutine, so that the condition may fail the test.
func (e env) eventually(condition func() bool) {
	e.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !condition(); time.Sleep(100 * time.Millisecond) {
		e.True(time.Now().Before(deadline), "gave up waiting")
	}
}

func TestUnitOfWorkHasALimit(t *testing.T) {
	each(t, func(e env) {
		e.configure(sim.ManagerSpec{MaxUncommitted: 2})
		q, c := e.queue(sim.QueueSpec{}, "a", "b", "c"), e.client()
		h := c.open(q, mqi.OpenInputShared)
		c.get(h, mqi.GetSyncpoint)
		c.get(h, mqi.GetSyncpoint)
		e.fails(mqi.SyncpointLimitReached, errorOf(c.try(h, mqi.GetRequest{Options: mqi.GetSyncpoint})))
		e.NoError(c.Commit())
		e.holds(q, "c")
	})
}

func TestExclusiveInputAllowsBrowsingAndPutting(t *testing.T) {
	each(t, func(e env) {
		q, holder, other := e.queue(sim.QueueSpec{}), e.client(), e.client()
		h := holder.open(q, mqi.OpenInputExclusive)
		e.fails(mqi.ObjectInUse, errorOf(other.Open(mqi.Object{Queue: q}, mqi.OpenInputShared)))
		e.send(q, text("m"))
		e.holds(q, "m")

		holder.get(h, mqi.GetSyncpoint)
		e.NoError(holder.Close(h))
		e.fails(mqi.HobjError, holder.Close(h))
		other.open(q, mqi.OpenInputShared)
		e.fails(mqi.ObjectInUse, errorOf(holder.Open(mqi.Object{Queue: q}, mqi.OpenInputExclusive)))
		e.holds(q)
		e.NoError(holder.Back())
		e.holds(q, "m") // closing did not end the unit of work
	})
}

func TestFailedAsynchronousPut(t *testing.T) {
	for name, persistence := range map[string]int32{"persistent": message.Persistent, "not persistent": message.NotPersistent} {
		t.Run(name, func(t *testing.T) {
			each(t, func(e env) {
				q, c, m := e.queue(sim.QueueSpec{MaxDepth: 1}), e.client(), text("m")
				m.Descriptor.Persistence = persistence
				h := c.open(q, mqi.OpenOutput)
				for range 2 {
					e.NoError(c.put(h, mqi.PutSyncpoint|mqi.PutAsyncResponse, m))
				}
				for _, want := range []mqi.AsyncStatus{{Succeeded: 1, Failed: 1, Reason: mqi.QFull}, {}} {
					status, err := c.Stat()
					e.NoError(err)
					e.Equal(want, status)
				}
				if persistence == message.Persistent {
					e.Equal(mqi.BackedOut, mqi.ReasonOf(c.Commit()))
					e.holds(q)
				} else {
					e.NoError(c.Commit())
					e.holds(q, "m")
				}
			})
		})
	}
}

func TestReportsJoinTheUnitOfWork(t *testing.T) {
	each(t, func(e env) {
		const onArrivalAndDelivery, arrived, delivered = 0x100 | 0x800, 259, 260
		q, replies, c, m := e.queue(sim.QueueSpec{}), e.queue(sim.QueueSpec{}), e.client(), text("m")
		m.Descriptor.Report, m.Descriptor.ReplyToQ = onArrivalAndDelivery, replies
		e.NoError(c.put(c.open(q, mqi.OpenOutput), mqi.PutNoSyncpoint, m))
		h := c.open(q, mqi.OpenInputShared)
		c.get(h, mqi.GetSyncpoint)
		e.NoError(c.Back())
		got := c.get(h, mqi.GetSyncpoint)
		e.NoError(c.Commit())

		var feedback []int32
		for _, report := range e.browse(replies) {
			e.Equal(got.Descriptor.MsgID, report.Descriptor.CorrelID)
			feedback = append(feedback, report.Descriptor.Feedback)
		}
		e.Equal([]int32{arrived, delivered}, feedback)
	})
}
