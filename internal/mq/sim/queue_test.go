package sim

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"boqd/internal/message"
	"boqd/internal/mq/mqi"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestQueueAgreesWithASortedList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		qm := New("QM1")
		qm.Define("Q", QueueSpec{})
		c, h := open(t, qm)
		var available, taken, put []message.Message
		arrivals := 0
		reveal := func(messages []message.Message) {
			available, taken, put = append(available, messages...), nil, nil
			slices.SortFunc(available, func(a, b message.Message) int {
				return cmp.Or(cmp.Compare(b.Descriptor.Priority, a.Descriptor.Priority), slices.Compare(a.Data, b.Data))
			})
		}
		correlID := rapid.Map(rapid.ByteMax(2), func(b byte) message.ID { return message.ID{b} })
		t.Repeat(map[string]func(*rapid.T){
			"put": func(t *rapid.T) {
				arrivals++
				m := text(fmt.Sprintf("%04d", arrivals))
				m.Descriptor.Priority, m.Descriptor.CorrelID = rapid.Int32Range(0, 9).Draw(t, "priority"), correlID.Draw(t, "id")
				require.NoError(t, c.Put(h, mqi.PutRequest{Options: mqi.PutSyncpoint}, m))
				put = append(put, m)
			},
			"get": func(t *rapid.T) {
				id, buffer := correlID.Draw(t, "id"), make([]byte, 4)
				_, err := c.Get(h, mqi.GetRequest{Options: mqi.GetSyncpoint, CorrelID: id}, buffer)
				i := slices.IndexFunc(available, func(m message.Message) bool { return id[0] == 0 || m.Descriptor.CorrelID == id })
				if i < 0 {
					require.Equal(t, mqi.NoMsgAvailable, mqi.ReasonOf(err))
					return
				}
				require.Equal(t, available[i].Data, buffer)
				taken = append(taken, available[i])
				available = slices.Delete(available, i, i+1)
			},
			"commit": func(t *rapid.T) { require.NoError(t, c.Commit()); reveal(put) },
			"back":   func(t *rapid.T) { require.NoError(t, c.Back()); reveal(taken) },
			"":       func(t *rapid.T) { require.Equal(t, len(available)+len(put), qm.Depth("Q")) },
		})
		require.Equal(t, bodies(available), bodies(qm.Drain("Q")))
	})
}

func TestExpiryFollowsTheClock(t *testing.T) {
	qm, now, m := New("QM1"), time.Unix(0, 0), text("m")
	qm.SetClock(func() time.Time { return now })
	qm.Define("REPLIES", QueueSpec{})
	m.Descriptor.Expiry, m.Descriptor.Report, m.Descriptor.ReplyToQ = 100, 0x200000, "REPLIES"
	qm.Add("Q", m)
	now = now.Add(9 * time.Second)
	require.EqualValues(t, 10, qm.Messages("Q")[0].Descriptor.Expiry)

	now = now.Add(time.Second)
	require.Equal(t, 1, qm.Depth("Q"))
	c, h := open(t, qm)
	require.Equal(t, mqi.NoMsgAvailable, reasonOf(c.Get(h, take, nil)))
	require.Zero(t, qm.Depth("Q"))
	require.Equal(t, onExpiry.feedback, qm.Messages("REPLIES")[0].Descriptor.Feedback)
}

func TestRemoteQueueByItsQueueManagersName(t *testing.T) {
	qm, c, _ := pending(t)
	qm.Define("FAR", QueueSpec{Remote: true, RemoteManager: "QM2"})
	require.Equal(t, mqi.UnknownRemoteQMgr, reasonOf(c.Open(mqi.Object{Queue: "FAR", QueueManager: "QM3"}, mqi.OpenOutput)))
	h, err := c.Open(mqi.Object{Queue: "FAR", QueueManager: "QM2"}, mqi.OpenOutput)
	require.NoError(t, err)
	require.NoError(t, c.Put(h, mqi.PutRequest{}, text("sent")))
	require.Equal(t, []string{"sent"}, bodies(qm.Messages("FAR")))

	qm.Delete("FAR")
	require.Equal(t, mqi.QDeleted, mqi.ReasonOf(c.Put(h, mqi.PutRequest{}, text("m"))))
}

func TestQueueDefaultsCatchCallersThatNameNoOption(t *testing.T) {
	qm, c, h := pending(t)
	qm.Define("Q", QueueSpec{InhibitPut: true, DefaultAsync: true, DefaultReadAhead: true})
	require.NoError(t, c.Put(h, mqi.PutRequest{}, text("m")))
	require.Equal(t, mqi.PutInhibited, mqi.ReasonOf(c.Put(h, mqi.PutRequest{Options: mqi.PutSyncResponse}, text("m"))))
	require.Equal(t, mqi.OptionsError, reasonOf(c.Get(h, take, nil)))
}

func BenchmarkGetByTokenAndCorrelID(b *testing.B) {
	for _, depth := range []int{1000, 1_000_000} {
		b.Run(strconv.Itoa(depth), func(b *testing.B) {
			qm, m := New("QM1"), text("")
			for i := range depth {
				binary.BigEndian.PutUint32(m.Descriptor.CorrelID[:], uint32(i+1))
				qm.Add("Q", m)
			}
			c, h := open(b, qm)
			for b.Loop() {
				last, err := c.Get(h, mqi.GetRequest{Options: mqi.GetBrowseFirst, CorrelID: m.Descriptor.CorrelID}, nil)
				require.NoError(b, err)
				require.Equal(b, mqi.None, reasonOf(c.Get(h, mqi.GetRequest{Options: mqi.GetSyncpoint, Token: last.Token}, nil)))
				require.NoError(b, c.Back())
			}
		})
	}
}
