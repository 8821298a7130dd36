package contract

import (
	"bytes"
	"encoding/binary"
	"strconv"
	"strings"
	"testing"
	"time"

	"boqd/internal/message"
	"boqd/internal/mq/mqi"
	"boqd/internal/mq/sim"
)

// IBM's documentation leaves these points open. Each test asserts what boqd relies on and logs the rest;
// only a run against a real queue manager answers them.

func TestFailedPutLeavesItsGetCommittable(t *testing.T) {
	each(t, func(e env) {
		from, full, c := e.queue(sim.QueueSpec{}, "a", "b"), e.queue(sim.QueueSpec{MaxDepth: 1}, "x"), e.client()
		in, out := c.open(from, mqi.OpenInputShared), c.open(full, mqi.OpenOutput)
		e.fails(mqi.QFull, c.put(out, mqi.PutSyncpoint, c.get(in, mqi.GetSyncpoint).Message))
		e.NoError(c.Back())
		e.holds(from, "a", "b")
		e.fails(mqi.QFull, c.put(out, mqi.PutSyncpoint, c.get(in, mqi.GetSyncpoint).Message))
		e.NoError(c.Commit())
		e.holds(from, "b")
	})
}

func TestCursorHoldsItsPlaceAcrossABackout(t *testing.T) {
	each(t, func(e env) {
		c := e.client()
		h := c.open(e.queue(sim.QueueSpec{}, "a", "b"), mqi.OpenBrowse|mqi.OpenInputShared)
		e.NoError(errorOf(c.try(h, mqi.GetRequest{Options: mqi.GetSyncpoint, Token: c.get(h, mqi.GetBrowseFirst).token})))
		e.NoError(c.Back())
		e.Equal("b", c.get(h, mqi.GetBrowseNext).body())
	})
}

func TestCostOfAGetByTokenOnADeepQueue(t *testing.T) {
	each(t, func(e env) {
		const depth, sample = 5000, 100
		c := e.client()
		h := c.open(e.queue(sim.QueueSpec{}), mqi.OpenOutput|mqi.OpenBrowse|mqi.OpenInputShared)
		for i := range depth {
			e.NoError(c.put(h, mqi.PutSyncpoint|mqi.PutAsyncResponse, text(strconv.Itoa(i))))
		}
		e.NoError(c.Commit())
		tokens := make([]mqi.Token, depth)
		for i := range tokens {
			tokens[i] = c.get(h, mqi.GetBrowseNext).token
		}
		for _, first := range []int{depth - sample, 0} {
			start := time.Now()
			for i := first; i < first+sample; i++ {
				got, err := c.try(h, mqi.GetRequest{Options: mqi.GetSyncpoint, Token: tokens[i]})
				e.NoError(err)
				e.Equal(strconv.Itoa(i), got.body())
			}
			e.Logf("a get by token behind %d messages takes %v", first, time.Since(start)/sample)
		}
	})
}

func TestMessageBeyondTheChannelsLimit(t *testing.T) {
	each(t, func(e env) {
		const limit = 32 << 10
		q := e.queue(sim.QueueSpec{}, strings.Repeat("x", 2*limit), "next")
		e.configure(sim.ManagerSpec{ChannelMaxMessageLength: limit})
		c := e.client()
		h := c.open(q, mqi.OpenBrowse|mqi.OpenInputShared)

		big, err := c.Get(h, mqi.GetRequest{Options: mqi.GetBrowseFirst | mqi.GetAcceptTruncated}, make([]byte, 1024))
		e.warns(mqi.TruncatedMsgAccepted, err)
		e.Equal(2*limit, big.Length)
		for name, request := range map[string]mqi.GetRequest{
			"browse": {Options: mqi.GetBrowseUnderCursor},
			"get":    {Options: mqi.GetSyncpoint, Token: big.Token},
		} {
			_, err = c.Get(h, request, make([]byte, big.Length))
			e.Error(err)
			e.Logf("a %s in full gives %v and leaves a depth of %d", name, err, c.depth(q))
		}
		e.NoError(c.Back())
		e.Equal("next", c.get(h, mqi.GetBrowseNext).body(), "the sweep goes on")
		e.Equal(2, c.depth(q), "nothing is lost")
	})
}

func withProperties(body string) message.Message {
	const folder = `<usr><tries dt="i4">7</tries></usr> `
	numbers := func(n ...int32) string {
		encoded, _ := binary.Append(nil, binary.LittleEndian, n)
		return string(encoded)
	}
	m := text("RFH " + numbers(2, int32(40+len(folder)), 546, 1208) + "MQSTR   " + numbers(0, 1208, int32(len(folder))) + folder + body)
	m.Descriptor.Format = message.FormatRFH2
	return m
}

func TestPropertiesSurviveWhateverTheQueuesDefaults(t *testing.T) {
	each(t, func(e env) {
		spec := sim.QueueSpec{Properties: sim.PropertiesNone, DefaultAsync: true, DefaultReadAhead: true}
		q, c := e.queue(spec), e.client()
		e.send(q, withProperties("body"))
		h := c.open(q, mqi.OpenBrowse|mqi.OpenInputShared|mqi.OpenOutput|mqi.OpenNoReadAhead)
		browsed, taken := c.get(h, mqi.GetBrowseFirst), c.get(h, mqi.GetSyncpoint)
		e.Equal(browsed.Data, taken.Data, "a browse and a get return the same bytes")
		e.NoError(c.put(h, mqi.PutSyncpoint, taken.Message))
		e.NoError(c.Commit())

		again := c.get(h, mqi.GetBrowseFirst)
		e.Equal(message.FormatRFH2, again.Descriptor.Format)
		e.Regexp(`<tries dt=.i4.\s*>7</tries>`, again.body())
		e.True(strings.HasSuffix(again.body(), "body"))
		e.Logf("header bytes are the sender's: %t; unchanged by a second put: %t",
			bytes.Equal(withProperties("body").Data, taken.Data), bytes.Equal(taken.Data, again.Data))
	})
}

func TestOrphanKeepsItsHandleUntilItIsBackedOut(t *testing.T) {
	each(t, func(e env) {
		q := e.queue(sim.QueueSpec{}, "m")
		conn, strand, notice := e.strandable()
		orphan := client{conn, e}
		orphan.get(orphan.open(q, mqi.OpenInputExclusive), mqi.GetSyncpoint)
		strand()
		start, heir := time.Now(), e.client()
		e.fails(mqi.ObjectInUse, errorOf(heir.Open(mqi.Object{Queue: q}, mqi.OpenInputExclusive)))
		e.holds(q)

		notice()
		var h mqi.Handle
		e.eventually(func() bool {
			h, _ = heir.Open(mqi.Object{Queue: q}, mqi.OpenInputExclusive)
			return h != 0
		})
		e.Equal(int32(1), heir.get(h, mqi.GetSyncpoint).Descriptor.BackoutCount, "whoever gets the handle finds nothing in flight")
		e.Logf("the orphan lasted %v", time.Since(start))
	})
}
