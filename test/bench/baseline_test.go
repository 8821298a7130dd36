//go:build ibmmq && !containers

package bench

import (
	"os"
	"os/exec"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"boqd/internal/message"
	"boqd/internal/mq/ibm"
	"boqd/internal/mq/mqi"
	"boqd/test/rig"
)

// The baselines go through the same binding, stand-in and simulator as boqd. Each returns messages a second.

func (s site) connect(options mqi.OpenOptions) (conn mqi.Conn, from, to mqi.Handle) {
	conn, err := ibm.Connect(mqi.ConnectOptions{QueueManager: rig.Manager, Channel: "APP", ConnectionName: s.Settings["ConnectionInfo"]})
	require.NoError(s.b, err)
	from, err = conn.Open(mqi.Object{Queue: rig.BOQ}, options)
	require.NoError(s.b, err)
	to, err = conn.Open(mqi.Object{Queue: rig.REQ}, mqi.OpenOutput|mqi.OpenSetAllContext)
	require.NoError(s.b, err)
	return conn, from, to
}

func (s site) rate(count int, work func()) float64 {
	started := time.Now()
	work()
	defer s.expectSent(count)
	return float64(count) / time.Since(started).Seconds()
}

// loop puts what next gives it, with a commit after each unit.
func (s site) loop(count, unit int, response mqi.PutOptions, next func(mqi.Conn, mqi.Handle) message.Message) float64 {
	conn, from, to := s.connect(mqi.OpenInputShared | mqi.OpenBrowse)
	defer func() { require.NoError(s.b, conn.Disconnect()) }()
	return s.rate(count, func() {
		for n := 1; n <= count; n++ {
			require.NoError(s.b, conn.Put(to, mqi.PutRequest{Options: mqi.PutSyncpoint | mqi.PutSetAllContext | response}, next(conn, from)))
			if n%unit == 0 && response == mqi.PutAsyncResponse {
				_, err := conn.Stat()
				require.NoError(s.b, err)
			}
			if n%unit == 0 {
				require.NoError(s.b, conn.Commit())
			}
		}
	})
}

func (s site) take(token func(mqi.Conn, mqi.Handle) mqi.Token) func(mqi.Conn, mqi.Handle) message.Message {
	buffer := make([]byte, 4096)
	return func(conn mqi.Conn, from mqi.Handle) message.Message {
		got, err := conn.Get(from, mqi.GetRequest{Options: mqi.GetSyncpoint, Token: token(conn, from)}, buffer)
		require.NoError(s.b, err)
		return message.Message{Descriptor: got.Descriptor, Data: buffer[:got.Length]}
	}
}

// getPut is what dmpmqmsg does.
func (s site) getPut(count int) float64 {
	s.fill(count, event)
	return s.loop(count, 200, mqi.PutSyncResponse, s.take(func(mqi.Conn, mqi.Handle) mqi.Token { return mqi.Token{} }))
}

// oneAtATime is the .NET library's way: it browses a message, takes it, puts it and commits.
func (s site) oneAtATime(count int) float64 {
	s.fill(count, event)
	buffer := make([]byte, 4096)
	return s.loop(count, 1, mqi.PutSyncResponse, s.take(func(conn mqi.Conn, from mqi.Handle) mqi.Token {
		got, err := conn.Get(from, mqi.GetRequest{Options: mqi.GetBrowseNext | mqi.GetNoSyncpoint}, buffer)
		require.NoError(s.b, err)
		return got.Token
	}))
}

func (s site) putLoop(count int) float64 {
	m := event(0)
	return s.loop(count, 200, mqi.PutSyncResponse, func(mqi.Conn, mqi.Handle) message.Message { return m })
}

// bareCalls makes the MQI calls of a pass, on its two connections, and does nothing else.
func (s site) bareCalls(count int) float64 {
	s.fill(count, event)
	conn, from, _ := s.connect(mqi.OpenBrowse)
	tokens := make(chan mqi.Token, 200)
	var browsing errgroup.Group
	browsing.Go(func() error {
		defer close(tokens)
		buffer := make([]byte, 4096)
		for range count {
			got, err := conn.Get(from, mqi.GetRequest{Options: mqi.GetBrowseNext | mqi.GetNoSyncpoint}, buffer)
			if err != nil {
				return err
			}
			tokens <- got.Token
		}
		return conn.Disconnect()
	})
	defer func() { require.NoError(s.b, browsing.Wait()) }()
	return s.loop(count, 100, mqi.PutAsyncResponse, s.take(func(mqi.Conn, mqi.Handle) mqi.Token { return <-tokens }))
}

func (s site) qload(program string, count int) float64 {
	s.fill(count, event)
	cmd := exec.Command(program, "-m", rig.Manager, "-I", rig.BOQ, "-o", rig.REQ)
	cmd.Env = append(os.Environ(), "MQSERVER=APP/TCP/"+s.Settings["ConnectionInfo"])
	return s.rate(count, func() {
		output, err := cmd.CombinedOutput()
		require.NoError(s.b, err, "%s", output)
	})
}
