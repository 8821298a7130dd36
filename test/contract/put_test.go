package contract

import (
	"bytes"
	"strings"
	"testing"

	"boqd/internal/message"
	"boqd/internal/mq/mqi"
	"boqd/internal/mq/sim"
)

// detailed has something other than the default in every field that a put keeps.
func detailed() message.Message {
	return message.Message{Data: []byte("\x00\xff body "), Descriptor: message.Descriptor{
		Report: 0x40, MsgType: 65536, Expiry: message.NoExpiry, Feedback: 65537, Encoding: 273, CodedCharSetID: 500,
		Format: "CUSTOM", Priority: 7, Persistence: message.Persistent, MsgID: message.ID{1, 23: 2}, CorrelID: message.ID{3, 23: 4},
		ReplyToQ: "REPLIES", ReplyToQMgr: "ELSEWHERE", UserIdentifier: "twelve-chars", AccountingToken: [32]byte{5, 31: 6},
		ApplIdentityData: "identity", PutApplType: 28, PutApplName: "sender", PutDate: "20240229", PutTime: "23595999",
		ApplOriginData: "orig", GroupID: message.ID{7, 23: 8}, MsgSeqNumber: 3, Offset: 10, MsgFlags: 0x8 | 0x2, OriginalLength: 8,
	}}
}

func TestSetAllKeepsEveryField(t *testing.T) {
	for name, change := range map[string]func(*message.Message){
		"as it is":   func(*message.Message) {},
		"short date": func(m *message.Message) { m.Descriptor.PutDate, m.Descriptor.PutTime = "2024", "" },
		"no body": func(m *message.Message) {
			m.Data, m.Descriptor.MsgFlags, m.Descriptor.Offset, m.Descriptor.OriginalLength = []byte{}, 0x8, 0, -1
		},
	} {
		t.Run(name, func(t *testing.T) {
			each(t, func(e env) {
				q, m := e.queue(sim.QueueSpec{}), detailed()
				change(&m)
				e.send(q, m)
				e.Equal([]message.Message{m}, e.browse(q))
			})
		})
	}
}

func TestPassAllNeedsTheLastCallToBeAGet(t *testing.T) {
	each(t, func(e env) {
		from, to, c := e.queue(sim.QueueSpec{}), e.queue(sim.QueueSpec{}), e.client()
		e.send(from, detailed())
		e.send(from, text("next"))
		in := c.open(from, mqi.OpenInputShared|mqi.OpenBrowse|mqi.OpenSaveAllContext)
		out := c.open(to, mqi.OpenOutput|mqi.OpenPassAllContext)
		pass := mqi.PutRequest{Options: mqi.PutSyncpoint | mqi.PutSyncResponse | mqi.PutPassAllContext, Context: in}

		m := c.get(in, mqi.GetSyncpoint).Message
		m.Descriptor.UserIdentifier, m.Descriptor.BackoutCount = "ignored", 5
		e.NoError(c.Put(out, pass, m))
		e.fails(mqi.NotOpenForPassAll, c.Put(c.open(to, mqi.OpenOutput), pass, m))
		e.fails(mqi.NotOpenForSetAll, c.put(out, mqi.PutSyncpoint|mqi.PutSetAllContext, m))
		c.get(in, mqi.GetBrowseFirst)
		e.fails(mqi.ContextNotAvailable, c.Put(out, pass, m))
		e.NoError(c.Commit())
		e.Equal([]message.Message{detailed()}, e.browse(to))
	})
}

func TestDefaultPutFillsInContextAndMsgID(t *testing.T) {
	each(t, func(e env) {
		q, c, m := e.queue(sim.QueueSpec{}), e.client(), detailed()
		m.Descriptor.MsgID, m.Descriptor.ReplyToQMgr = message.ID{}, ""
		h := c.open(q, mqi.OpenOutput)
		e.NoError(c.put(h, mqi.PutNoSyncpoint, m))
		e.NoError(c.put(h, mqi.PutNoSyncpoint, m))
		stored := e.browse(q)
		d := stored[0].Descriptor
		e.NotEqual(stored[1].Descriptor.MsgID, d.MsgID)
		e.Equal("QM1", d.ReplyToQMgr)
		e.NotEqual(m.Descriptor.UserIdentifier, d.UserIdentifier)
		e.NotEqual(m.Descriptor.PutDate, d.PutDate)
		e.Empty(d.ApplIdentityData)
	})
}

func TestLargestDefaultMessageRoundTrips(t *testing.T) {
	each(t, func(e env) {
		q, c, m := e.queue(sim.QueueSpec{}), e.client(), text(strings.Repeat("0123456", 1<<20)[:4<<20])
		e.send(q, m)
		buffer := make([]byte, len(m.Data))
		e.NoError(errorOf(c.Get(c.open(q, mqi.OpenInputShared), mqi.GetRequest{Options: mqi.GetNoSyncpoint}, buffer)))
		e.True(bytes.Equal(m.Data, buffer))
	})
}

func TestRefusedPuts(t *testing.T) {
	for reason, c := range map[mqi.Reason]struct {
		spec   sim.QueueSpec
		change func(*message.Message)
	}{
		mqi.PutInhibited:     {sim.QueueSpec{InhibitPut: true}, func(*message.Message) {}},
		mqi.MsgTooBigForQ:    {sim.QueueSpec{MaxMessageLength: 3}, func(*message.Message) {}},
		mqi.DataLengthError:  {change: func(m *message.Message) { m.Data = make([]byte, 5<<20) }},
		mqi.ExpiryError:      {change: func(m *message.Message) { m.Descriptor.Expiry = 0 }},
		mqi.PersistenceError: {change: func(m *message.Message) { m.Descriptor.Persistence = 9 }},
		mqi.MissingReplyToQ:  {change: func(m *message.Message) { m.Descriptor.Report = 0x800 }},
		mqi.HeaderError: {change: func(m *message.Message) {
			m.Descriptor.Format, m.Data = message.FormatDLH, bytes.Repeat([]byte("x"), 200)
		}},
	} {
		t.Run(reason.String(), func(t *testing.T) {
			each(t, func(e env) {
				q, producer, m := e.queue(c.spec), e.client(), text("body")
				c.change(&m)
				e.fails(reason, producer.put(producer.open(q, mqi.OpenOutput), mqi.PutNoSyncpoint, m))
				e.holds(q)
			})
		})
	}
}
