//go:build ibmmq && !containers

package e2e

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/archive"
	"boqd/internal/message"
	"boqd/internal/message/compose"
	mt "boqd/internal/message/messagetest"
	"boqd/internal/mq/sim"
	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

// specimen is a message as it is found on the BOQ.
type specimen struct {
	name string
	message.Message
	order string           // of its business event, if the key must come from that
	put   *message.Message // what must reach the REQ, if that is not the message itself
}

func plain(name string, m message.Message) specimen {
	return specimen{name: name, Message: sent(name, m)}
}

// keyed is an event whose order number is its name, in some wrapping.
func keyed(name string, wrap func(message.Message) message.Message) specimen {
	return specimen{name: name, Message: wrap(event(name)), order: name}
}

func (s specimen) behindDLH(encoding, ccsid int32) specimen {
	s.put = new(s.Message)
	s.Message = compose.WithDLH(s.Message, encoding, ccsid, message.DLH{Reason: 2053, DestQName: rig.REQ, DestQMgrName: rig.Manager, PutApplName: "mover"})
	return s
}

func changed(name string, change func(*message.Descriptor)) specimen {
	s := specimen{name: name, Message: event(name), order: name}
	change(&s.Descriptor)
	return s
}

func headerChains() (specimens []specimen) {
	properties := []message.Property{
		{Folder: "mcd", Name: "Msd", Value: "jms_text"},
		{Folder: "jms", Name: "Dst", Value: "queue:///ORDERS.REQ"},
		{Name: "amount", Type: "i4", Value: "42"},
		{Name: "note", Value: "año <&>"},
	}
	for _, encoding := range []int32{compose.BigEndian, compose.LittleEndian} {
		for _, ccsid := range []int32{1208, 500} {
			jms := func(m message.Message) message.Message { return compose.WithRFH2(m, encoding, ccsid, properties...) }
			chain := func(m message.Message) message.Message {
				m = jms(compose.WithRFH2(compose.Recode(m, encoding, ccsid), compose.BigEndian, 819, properties[2]))
				return compose.WithMDE(m, encoding, ccsid, message.MDE{GroupID: message.ID{7}, MsgSeqNumber: 1, OriginalLength: -1})
			}
			specimens = append(specimens,
				keyed(fmt.Sprint("JMS ", encoding, ccsid), jms),
				keyed(fmt.Sprint("DLH MDE RFH2 RFH2 ", encoding, ccsid), chain).behindDLH(encoding, ccsid))
		}
	}
	return specimens
}

func codePages() (specimens []specimen) {
	for _, ccsid := range []int32{1208, 1200, 819, 850, 437, 1252, 37, 273, 284, 500, 1047, 1140, 1141, 1145, 1148} {
		specimens = append(specimens, keyed(fmt.Sprint("AÑO [ü]! ", ccsid), func(m message.Message) message.Message { return compose.Recode(m, compose.BigEndian, ccsid) }))
	}
	unknown := plain("unknown CCSID", compose.Text("\x0e\x45\x41\x0f"))
	unknown.Descriptor.CodedCharSetID = 930
	return append(specimens, unknown, keyed("AÑO UTF-16LE", func(m message.Message) message.Message { return compose.Recode(m, compose.LittleEndian, 1200) }))
}

func oddities() []specimen {
	const lastInGroup, lastSegment = 0x10 | 0x8, 0x4 | 0x2
	return []specimen{
		plain("empty", compose.Text("")),
		plain("NULs and invalid UTF-8 in the body", compose.Text("\x00a\xff\xfe\x00\xc3(")),
		plain("a NUL in the key", compose.Text(`{"timestamp": "1", "numeroDeOrden": "a\u0000b"}`)),
		plain("invalid UTF-8 in the key", compose.Text("<e><timestamp>1</timestamp><numeroDeOrden>a\xff\x00b</numeroDeOrden></e>")),
		plain("deep XML", compose.Text(strings.Repeat("<a>", 100_000))),
		plain("deep JSON", compose.Text(strings.Repeat(`{"a":[`, 100_000))),
		changed("invalid UTF-8 in the descriptor", func(d *message.Descriptor) { d.PutApplName, d.ApplIdentityData = "caf\xe9", "\xff\x01\xfe" }),
		changed("equal MsgId 1", func(d *message.Descriptor) { d.MsgID = message.ID{1} }),
		changed("equal MsgId 2", func(d *message.Descriptor) { d.MsgID = message.ID{1} }),
		changed("non-persistent", func(d *message.Descriptor) { d.Persistence = message.NotPersistent }),
		changed("a segment in a group", func(d *message.Descriptor) {
			d.GroupID, d.MsgSeqNumber, d.Offset, d.MsgFlags, d.OriginalLength = message.ID{9}, 3, 4096, lastInGroup|lastSegment, 5000
		}),
	}
}

func TestMessagesAsTheyReallyAre(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		retryAndPark(t, engine, slices.Concat(headerChains(), codePages(), oddities()))
	})
}

func TestLargeMessages(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		var specimens []specimen
		for _, size := range []int{4<<20 + 1, message.MaxSize} {
			m := message.Message{Descriptor: message.NewDescriptor(), Data: bytes.Repeat([]byte("0123456789\x00\xff\n"), size/13+1)[:size]}
			specimens = append(specimens, plain(fmt.Sprint(size, " bytes"), m))
		}
		retryAndPark(t, engine, specimens)
	})
}

func TestMessagesFromOtherPrograms(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		var specimens []specimen
		for _, name := range []string{"single_rfh2.dat", "multiple_rfh2.dat", "pcf_with_cfsf.dat"} {
			s := plain(name, compose.Text(string(mt.Sample(t, "public/"+name))))
			if s.Descriptor.Format = "MQEVENT"; strings.Contains(name, "rfh2") {
				s.Descriptor.Format, s.Descriptor.Encoding = message.FormatRFH2, compose.BigEndian
			}
			specimens = append(specimens, s)
		}
		dump, err := archive.NewReader(bytes.NewReader(mt.Sample(t, "dumps/hex.txt")))
		require.NoError(t, err)
		for {
			item, err := dump.Next()
			if errors.Is(err, io.EOF) {
				break
			}
			require.NoError(t, errors.Join(err, item.Err))
			s := specimen{name: fmt.Sprint("line ", item.Line, " of the dump"), Message: item.Message}
			// MQ itself changes these, or orders the queue by them.
			d := &s.Descriptor
			d.Expiry, d.BackoutCount, d.ReplyToQMgr, d.Priority = message.NoExpiry, 0, cmp.Or(d.ReplyToQMgr, rig.Manager), 4
			if s.Descriptor.Format == message.FormatDLH {
				inner, err := s.WithoutDeadLetterHeader()
				require.NoError(t, err)
				require.Equal(t, s.Data[dlhSize:], inner.Data)
				s.put = &inner
			}
			specimens = append(specimens, s)
		}
		require.Len(t, specimens, 9)
		retryAndPark(t, engine, specimens)
	})
}

const dlhSize = 172

func newSpecimenRig(t *testing.T, databaseURL string) *rig.Rig {
	r := rig.New(t, databaseURL, rig.Settings{"RetryCount": "1", "MessageKeyStrategy": "[business-event, body]", "UseKeyAsIt": "true"})
	r.MQ.Configure(sim.ManagerSpec{MaxMessageLength: message.MaxSize, ChannelMaxMessageLength: message.MaxSize})
	for _, queue := range []string{rig.BOQ, rig.REQ} {
		r.MQ.Define(queue, sim.QueueSpec{MaxMessageLength: message.MaxSize, Properties: sim.PropertiesNone})
	}
	return r
}

// retryAndPark requires each message to reach the REQ intact, and then to be parked and shown intact.
func retryAndPark(t *testing.T, engine storetest.Engine, specimens []specimen) {
	url := engine.URL(t)
	r, db := newSpecimenRig(t, url), storetest.SQL(t, url)
	pass := func() {
		for _, s := range specimens {
			r.MQ.Add(rig.BOQ, s.Message)
		}
		r.Run("run", "--once")
		require.Zero(t, r.MQ.Depth(rig.BOQ))
	}
	pass()
	require.Empty(t, rig.JSON[row](r.Program, "list"))
	delivered := r.MQ.Drain(rig.REQ)
	require.Len(t, delivered, len(specimens))
	for i, s := range specimens {
		want := cmp.Or(s.put, &s.Message)
		assert.Equal(t, want.Descriptor, delivered[i].Descriptor, s.name)
		assert.True(t, bytes.Equal(want.Data, delivered[i].Data), "%s was altered on its way to the REQ", s.name)
	}

	pass()
	rows := rig.JSON[row](r.Program, "list", "--state", "poison", "--oldest-first")
	require.Len(t, rows, len(specimens))
	for i, s := range specimens {
		var mqmd []byte
		require.NoError(t, db.QueryRow("SELECT descriptor FROM poison_message WHERE id = $1", rows[i].ID).Scan(&mqmd))
		assert.Equal(t, s.Descriptor.MQMD(), mqmd, s.name)
		assert.True(t, string(s.Data) == r.Run("show", fmt.Sprint(rows[i].ID), "--raw"), "%s was altered by parking", s.name)
		assert.Equal(t, hashOf(s.Data), rows[i].SHA256, s.name)
		if s.order != "" {
			assert.Equal(t, timestamp+"|"+s.order, rows[i].Key)
		}
	}
}

// The binding ends descriptor text at its first NUL. A move is not affected, since MQ itself passes the context on.
func TestNULInDescriptorText(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		url := engine.URL(t)
		r, m := newSpecimenRig(t, url), event("A-1")
		m.Descriptor.PutApplName = "mover\x00\x00junk"
		r.MQ.Add(rig.BOQ, m)
		r.Run("run", "--once")
		require.Equal(t, []message.Message{m}, r.MQ.Drain(rig.REQ))
		r.MQ.Add(rig.BOQ, m)
		r.Run("run", "--once")
		m.Descriptor.PutApplName = "mover"
		assert.Equal(t, []message.Message{m}, stored(t, storetest.SQL(t, url), "poison_message"))
	})
}

func TestUnreadableBodiesWithoutAFallbackKey(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		l, unknown := newLedger(t, engine.URL(t), 1, nil), sent("unknown", compose.Text("\x0e\x45\x41\x0f"))
		unknown.Descriptor.CodedCharSetID = 930
		l.send(sent("XML", compose.Text(strings.Repeat("<a>", 100_000))), sent("JSON", compose.Text(strings.Repeat(`{"a":[`, 100_000))), unknown)
		l.Run("run", "--once")
		require.Equal(t, tally{DeadLetter: 3}, l.audit())
		rows := rig.JSON[row](l.Program, "list", "--oldest-first")
		for i, reason := range []string{"nested more than 256 levels", "nested more than 256 levels", "CCSID is not supported"} {
			assert.Contains(t, rows[i].Reason, reason)
		}
		assert.Contains(t, l.Run("show", fmt.Sprint(rows[2].ID)), "0e 45 41 0f")
	})
}
