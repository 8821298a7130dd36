package sim

import (
	"testing"

	"boqd/internal/message"
	"boqd/internal/mq/mqi"

	"github.com/stretchr/testify/require"
)

// What a real queue manager can show too is tested in test/contract.

var take = mqi.GetRequest{Options: mqi.GetSyncpoint}

func text(body string) message.Message {
	return message.Message{Descriptor: message.NewDescriptor(), Data: []byte(body)}
}

func bodies(messages []message.Message) []string {
	found := []string{}
	for _, m := range messages {
		found = append(found, string(m.Data))
	}
	return found
}

func reasonOf[T any](_ T, err error) mqi.Reason { return mqi.ReasonOf(err) }

// open opens the queue Q for everything, on a new connection.
func open(t require.TestingT, qm *QueueManager) (mqi.Conn, mqi.Handle) {
	c, err := qm.Connect(mqi.ConnectOptions{ApplName: "test"})
	require.NoError(t, err)
	h, err := c.Open(mqi.Object{Queue: "Q"}, mqi.OpenInputExclusive|mqi.OpenBrowse|mqi.OpenOutput|mqi.OpenSetAllContext)
	require.NoError(t, err)
	return c, h
}

// pending returns a connection that has taken the only message, and not yet committed.
func pending(t *testing.T) (*QueueManager, mqi.Conn, mqi.Handle) {
	qm := New("QM1")
	qm.Add("Q", text("m"))
	c, h := open(t, qm)
	require.Equal(t, mqi.None, reasonOf(c.Get(h, take, make([]byte, 1))))
	return qm, c, h
}

func TestFaultsAtCommit(t *testing.T) {
	for name, c := range map[string]struct {
		fault            Fault
		want             mqi.Error
		depth, openUnits int
	}{
		"cut before": {Fault{Cut: CutBefore}, mqi.Error{Reason: mqi.ConnectionBroken}, 1, 0},
		"cut after":  {Fault{Cut: CutAfter}, mqi.Error{Reason: mqi.ConnectionBroken}, 0, 0},
		"2009":       {Fault{Reason: mqi.ConnectionBroken}, mqi.Error{Reason: mqi.ConnectionBroken}, 1, 0},
		"orphan":     {Fault{Cut: CutBefore, Orphan: true}, mqi.Error{Reason: mqi.ConnectionBroken}, 0, 1},
		"backed out": {Fault{Reason: mqi.BackedOut}, mqi.Error{Reason: mqi.BackedOut, Warning: true}, 1, 0},
		"other":      {Fault{Reason: mqi.ResourceProblem}, mqi.Error{Reason: mqi.ResourceProblem}, 0, 1},
	} {
		t.Run(name, func(t *testing.T) {
			qm, conn, _ := pending(t)
			depthBeforeReply := -1
			c.fault.After = func() { depthBeforeReply = qm.Depth("Q") }
			qm.Intercept(func(Call) Fault { return c.fault })
			c.want.Verb = "MQCMIT"
			require.Equal(t, &c.want, conn.Commit())
			require.Equal(t, c.depth, depthBeforeReply)
			require.Equal(t, c.openUnits, qm.OpenUnits())
		})
	}
}

func TestSideDoorsAndAnOrphansMessage(t *testing.T) {
	qm, c, _ := pending(t)
	qm.KeepOrphans(true)
	qm.CutAll()
	require.Equal(t, mqi.ConnectionBroken, mqi.ReasonOf(c.Disconnect()))
	require.Equal(t, []string{"m"}, bodies(qm.Messages("Q")))
	require.Empty(t, qm.Drain("Q"))
	qm.ReleaseOrphans()
	require.Equal(t, []string{"m"}, bodies(qm.Drain("Q")))
	require.Empty(t, qm.Messages("Q"))
}

func TestHookAndCountsDescribeEachCall(t *testing.T) {
	qm, c, h := pending(t)
	var calls []Call
	qm.Intercept(func(call Call) Fault {
		calls = append(calls, call)
		require.Equal(t, mqi.CallInProgress, mqi.ReasonOf(c.Back()))
		return Fault{Reason: mqi.QFull}
	})
	require.Equal(t, mqi.QFull, reasonOf(c.Get(h, mqi.GetRequest{Options: mqi.GetBrowseFirst}, nil)))
	require.NoError(t, c.Put(h, mqi.PutRequest{Options: mqi.PutAsyncResponse}, text("m")))
	require.Equal(t, []Call{
		{Conn: 1, ApplName: "test", Verb: "MQGET", Queue: "Q", Options: int32(mqi.GetBrowseFirst | getForceRFH2), Browse: true},
		{Conn: 1, ApplName: "test", Verb: "MQPUT", Queue: "Q", Options: int32(mqi.PutAsyncResponse), Async: true},
	}, calls)

	qm.Intercept(nil)
	status, err := c.Stat()
	require.NoError(t, err)
	require.Equal(t, mqi.AsyncStatus{Failed: 1, Reason: mqi.QFull}, status)
	require.Equal(t, Counts{Connects: 1, Opens: 1, Browses: 1, Gets: 1, Puts: 1, AsyncPuts: 1, Stats: 1, RoundTrips: 5}, qm.Counts())
}

func TestRestart(t *testing.T) {
	for soft, backouts := range map[bool]int32{false: 1, true: 0} {
		qm, fleeting := New("QM1"), text("f")
		qm.Configure(ManagerSpec{SoftBackoutCount: soft})
		fleeting.Descriptor.Persistence = message.NotPersistent
		qm.Add("Q", text("m"))
		qm.Add("Q", fleeting)
		c, h := open(t, qm)
		got, err := c.Get(h, take, make([]byte, 1))
		require.NoError(t, err)

		qm.Stop()
		require.Equal(t, mqi.ConnectionBroken, mqi.ReasonOf(c.Commit()))
		require.Equal(t, mqi.QMgrNotAvailable, reasonOf(qm.Connect(mqi.ConnectOptions{})))
		qm.Start()
		c, h = open(t, qm)
		require.Equal(t, mqi.NoMsgAvailable, reasonOf(c.Get(h, mqi.GetRequest{Token: got.Token}, nil)))
		require.Equal(t, []string{"m"}, bodies(qm.Messages("Q")))
		require.Equal(t, backouts, qm.Messages("Q")[0].Descriptor.BackoutCount)
	}
}

func TestRefusedConnections(t *testing.T) {
	qm := New("QM1")
	qm.Configure(ManagerSpec{Channel: "C", User: "app", Password: "right", Token: "jwt"})
	for options, want := range map[mqi.ConnectOptions]mqi.Reason{
		{Channel: "C", User: "app", Password: "right"}: mqi.None,
		{Channel: "C", Token: "jwt"}:                   mqi.None,
		{Channel: "C", User: "app", Password: "wrong"}: mqi.NotAuthorized,
		{Channel: "C"}:                                    mqi.NotAuthorized,
		{Channel: "D", Token: "jwt"}:                      mqi.UnknownChannelName,
		{Channel: "C", Token: "jwt", QueueManager: "QM2"}: mqi.QMgrNameError,
	} {
		require.Equal(t, want, reasonOf(qm.Connect(options)), "%+v", options)
		require.Equal(t, options, qm.LastConnect())
	}
}
