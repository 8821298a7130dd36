package contract

import (
	"testing"

	"boqd/internal/mq/mqi"
	"boqd/internal/mq/sim"
)

func TestRefusedOpens(t *testing.T) {
	each(t, func(e env) {
		c, limited := e.client(), e.queue(sim.QueueSpec{Deny: sim.AuthPassAll | sim.AuthSetAll})
		open := func(queue string, options mqi.OpenOptions) error {
			return errorOf(c.Open(mqi.Object{Queue: queue}, options))
		}
		e.fails(mqi.UnknownObjectName, open("DEV.MISSING", mqi.OpenOutput))
		e.fails(mqi.UnknownAliasBaseQ, open(e.queue(sim.QueueSpec{AliasOf: "DEV.MISSING"}), mqi.OpenOutput))
		e.fails(mqi.OptionNotValidForType, open(e.queue(sim.QueueSpec{Remote: true}), mqi.OpenBrowse))
		e.fails(mqi.NotAuthorized, open(limited, mqi.OpenOutput|mqi.OpenPassAllContext))
		e.fails(mqi.NotAuthorized, open(limited, mqi.OpenOutput|mqi.OpenSetAllContext))
		e.NoError(open(limited, mqi.OpenOutput))
		e.NoError(open(e.queue(sim.QueueSpec{AliasOf: limited}), mqi.OpenOutput|mqi.OpenPassAllContext), "the name opened decides")
	})
}

func TestGetInhibitStopsBrowsingToo(t *testing.T) {
	each(t, func(e env) {
		c := e.client()
		h := c.open(e.queue(sim.QueueSpec{InhibitGet: true}, "m"), mqi.OpenBrowse)
		e.fails(mqi.GetInhibited, errorOf(c.try(h, mqi.GetRequest{Options: mqi.GetBrowseFirst})))
	})
}

func TestInquireLocalQueue(t *testing.T) {
	each(t, func(e env) {
		c := e.client()
		h := c.open(e.queue(sim.QueueSpec{BackoutQueue: "DEV.BOQ", BackoutThreshold: 3}, "m"), mqi.OpenInquire|mqi.OpenInputShared)
		got, err := c.Inquire(h, mqi.QueueType, mqi.BackoutQueueName, mqi.BackoutThreshold, mqi.CurrentDepth, mqi.MaxDepth,
			mqi.MaxMessageLength, mqi.OpenInputCount, mqi.InhibitGet, mqi.InhibitPut)
		e.NoError(err)
		e.Equal(map[mqi.Selector]string{mqi.BackoutQueueName: "DEV.BOQ"}, got.Texts)
		e.Equal(map[mqi.Selector]int{
			mqi.QueueType: mqi.LocalQueue, mqi.BackoutThreshold: 3, mqi.CurrentDepth: 1, mqi.MaxDepth: 5000,
			mqi.MaxMessageLength: 4 << 20, mqi.OpenInputCount: 1, mqi.InhibitGet: 0, mqi.InhibitPut: 0,
		}, got.Numbers)
		e.NoError(errorOf(c.Inquire(h)))
	})
}

func TestInquireQueueManager(t *testing.T) {
	each(t, func(e env) {
		c := e.client()
		got, err := c.Inquire(c.open("", mqi.OpenInquire), mqi.QueueManagerName, mqi.MaxUncommitted, mqi.QueueManagerIdentifier)
		e.NoError(err)
		e.Equal("QM1", got.Texts[mqi.QueueManagerName])
		e.Regexp("^QM1_.+", got.Texts[mqi.QueueManagerIdentifier])
		e.Equal(10000, got.Numbers[mqi.MaxUncommitted])
	})
}

func TestAliasAndRemoteQueuesAnswerForThemselves(t *testing.T) {
	each(t, func(e env) {
		base, c := e.queue(sim.QueueSpec{}), e.client()
		for kind, q := range map[int]string{
			mqi.AliasQueue:  e.queue(sim.QueueSpec{AliasOf: base}, "m"),
			mqi.RemoteQueue: e.queue(sim.QueueSpec{Remote: true}),
		} {
			h := c.open(q, mqi.OpenInquire)
			got, err := c.Inquire(h, mqi.QueueType)
			e.NoError(err)
			e.Equal(kind, got.Numbers[mqi.QueueType])
			e.warns(mqi.SelectorNotForType, errorOf(c.Inquire(h, mqi.QueueType, mqi.CurrentDepth)))
		}
		e.holds(base, "m")
	})
}
