package contract

import (
	"strconv"
	"testing"
	"time"

	"boqd/internal/message"
	"boqd/internal/mq/mqi"
	"boqd/internal/mq/sim"
)

func TestOrderIsPriorityThenArrival(t *testing.T) {
	each(t, func(e env) {
		q, c := e.queue(sim.QueueSpec{}, "a", "b"), e.client()
		h := c.open(q, mqi.OpenBrowse)
		e.Equal("a", c.get(h, mqi.GetBrowseNext).body())
		urgent := text("urgent")
		urgent.Descriptor.Priority = 9
		e.send(q, urgent)

		e.Equal("b", c.get(h, mqi.GetBrowseNext).body(), "the sweep misses what arrives ahead of it")
		e.fails(mqi.NoMsgAvailable, errorOf(c.try(h, mqi.GetRequest{Options: mqi.GetBrowseNext})))
		e.send(q, text("c"))
		e.Equal("c", c.get(h, mqi.GetBrowseNext).body())
		e.Equal("urgent", c.get(h, mqi.GetBrowseFirst).body())
	})
}

func TestLateCommitsAndBackoutsAppearBehindTheCursor(t *testing.T) {
	each(t, func(e env) {
		q, producer, consumer, c := e.queue(sim.QueueSpec{}, "held"), e.client(), e.client(), e.client()
		consumer.get(consumer.open(q, mqi.OpenInputShared), mqi.GetSyncpoint)
		e.NoError(producer.put(producer.open(q, mqi.OpenOutput), mqi.PutSyncpoint, text("late")))
		e.send(q, text("early"))
		e.Equal(2, c.depth(q), "uncommitted puts count, uncommitted gets do not")

		h := c.open(q, mqi.OpenBrowse)
		e.Equal("early", c.get(h, mqi.GetBrowseFirst).body())
		e.NoError(producer.Commit())
		e.NoError(consumer.Back())
		e.fails(mqi.NoMsgAvailable, errorOf(c.try(h, mqi.GetRequest{Options: mqi.GetBrowseNext})))
		e.holds(q, "held", "late", "early")
	})
}

func TestTokenNamesOneInstanceOnAnyConnection(t *testing.T) {
	each(t, func(e env) {
		q, browser, taker := e.queue(sim.QueueSpec{}), e.client(), e.client()
		for _, body := range []string{"first", "second"} {
			twin := text(body)
			twin.Descriptor.MsgID = message.ID{1}
			e.send(q, twin)
		}
		browsing, in := browser.open(q, mqi.OpenBrowse), taker.open(q, mqi.OpenInputExclusive)
		browser.get(browsing, mqi.GetBrowseFirst)
		second := mqi.GetRequest{Options: mqi.GetSyncpoint, Token: browser.get(browsing, mqi.GetBrowseNext).token}

		for backouts := range int32(2) {
			got, err := taker.try(in, second)
			e.NoError(err)
			e.Equal("second", got.body())
			e.Equal(backouts, got.Descriptor.BackoutCount)
			e.fails(mqi.NoMsgAvailable, errorOf(taker.try(in, second)))
			e.NoError(taker.Back())
		}
		e.Equal("first", taker.get(in, mqi.GetSyncpoint).body(), "no match carries over to the next get")
	})
}

func TestMatchOnCorrelID(t *testing.T) {
	each(t, func(e env) {
		q, c := e.queue(sim.QueueSpec{}, "none"), e.client()
		for i, id := range []byte{7, 8, 7} {
			m := text(strconv.Itoa(i))
			m.Descriptor.CorrelID = message.ID{id}
			e.send(q, m)
		}
		h := c.open(q, mqi.OpenBrowse|mqi.OpenInputShared)
		for _, options := range []mqi.GetOptions{mqi.GetBrowseNext, mqi.GetNoSyncpoint} {
			request := mqi.GetRequest{Options: options, CorrelID: message.ID{7}}
			for _, body := range []string{"0", "2"} {
				got, err := c.try(h, request)
				e.NoError(err)
				e.Equal(body, got.body())
			}
			e.fails(mqi.NoMsgAvailable, errorOf(c.try(h, request)))
		}
		e.holds(q, "none", "1")
	})
}

func TestTruncation(t *testing.T) {
	each(t, func(e env) {
		q, c := e.queue(sim.QueueSpec{}, "a", "longer"), e.client()
		h, short := c.open(q, mqi.OpenBrowse|mqi.OpenInputShared), make([]byte, 4)
		c.get(h, mqi.GetBrowseFirst)

		got, err := c.Get(h, mqi.GetRequest{Options: mqi.GetBrowseNext}, short)
		e.warns(mqi.TruncatedMsgFailed, err)
		e.Equal(6, got.Length)
		e.Equal("a", c.get(h, mqi.GetBrowseUnderCursor).body(), "the cursor stays")

		got, err = c.Get(h, mqi.GetRequest{Options: mqi.GetBrowseNext | mqi.GetAcceptTruncated}, nil)
		e.warns(mqi.TruncatedMsgAccepted, err)
		e.Equal(6, got.Length)
		e.Equal("longer", c.get(h, mqi.GetBrowseUnderCursor).body(), "the cursor moves")

		e.warns(mqi.TruncatedMsgFailed, errorOf(c.Get(h, mqi.GetRequest{Options: mqi.GetNoSyncpoint, Token: got.Token}, short)))
		e.holds(q, "a", "longer")
		lossy := mqi.GetRequest{Options: mqi.GetNoSyncpoint | mqi.GetAcceptTruncated, Token: got.Token}
		e.warns(mqi.TruncatedMsgAccepted, errorOf(c.Get(h, lossy, short)))
		e.Equal("long", string(short))
		e.holds(q, "a")
		e.fails(mqi.NoMsgUnderCursor, errorOf(c.try(h, mqi.GetRequest{Options: mqi.GetBrowseUnderCursor})))
	})
}

func TestExpiredMessagesAreNeverReturned(t *testing.T) {
	each(t, func(e env) {
		q, m := e.queue(sim.QueueSpec{}), text("brief")
		m.Descriptor.Expiry = 1
		e.send(q, m)
		m.Data, m.Descriptor.Expiry = []byte("lasting"), 36000
		e.send(q, m)
		time.Sleep(250 * time.Millisecond) // a real queue manager's clock cannot be set
		e.holds(q, "lasting")
		e.Less(e.browse(q)[0].Descriptor.Expiry, int32(36000))
		e.Equal(1, e.client().depth(q), "the browse discarded it")
	})
}
