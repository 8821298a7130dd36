//go:build ibmmq && !containers

package contract

import (
	"strings"
	"sync"
	"testing"

	"boqd/internal/message"
	"boqd/internal/mq/ibm"
	"boqd/internal/mq/mqi"
	"boqd/internal/mq/sim"
	"boqd/test/rig"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func init() { backends["standin"] = func(t *testing.T) backend { return standIn(t) } }

// standIn serves a simulator to the binding.
func standIn(t testing.TB) simulated {
	qm := sim.New("QM1")
	return simulated{t, qm, ibm.Connect, mqi.ConnectOptions{QueueManager: "QM1", Channel: "APP.SVRCONN", ConnectionName: rig.Serve(t, qm)}}
}

// The stand-in reads a field only where the structure's version covers it, by IBM's own headers,
// and takes variable ones by pointer or offset, and length.
func TestOptionsReachMQCONNX(t *testing.T) {
	const clientBinding, reconnectDisabled, sharedHandles = 0x800, 0x2000000, 0x80
	const byPassword, byToken = 1, 2
	for name, c := range map[string]struct {
		set  func(*mqi.ConnectOptions)
		want sim.Structures
	}{
		"plain":       {func(*mqi.ConnectOptions) {}, sim.Structures{CNOVersion: 2, CDVersion: 11}},
		"application": {func(o *mqi.ConnectOptions) { o.ApplName = strings.Repeat("a", 28) }, sim.Structures{CNOVersion: 7, CDVersion: 11}},
		"password": {
			func(o *mqi.ConnectOptions) { o.User, o.Password = "a.long.user@example.com", " contraseña " },
			sim.Structures{CNOVersion: 5, CDVersion: 11, CSPVersion: 1, AuthenticationType: byPassword},
		},
		"token": {
			func(o *mqi.ConnectOptions) { o.Token = strings.Repeat("t", 8192) },
			sim.Structures{CNOVersion: 5, CDVersion: 11, CSPVersion: 3, AuthenticationType: byToken},
		},
		"TLS": {
			func(o *mqi.ConnectOptions) {
				o.CipherSpec, o.PeerName, o.CertificateLabel = "ANY_TLS12_OR_HIGHER", "CN=qm1,O=Example", "client"
				o.KeyRepository, o.KeyRepositoryPassword = "/keys/client.p12", "secret"
			},
			sim.Structures{CNOVersion: 4, CDVersion: 11, SCOVersion: 6},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := standIn(t)
			c.set(&s.options)
			env{t, require.New(t), s}.client()
			c.want.Options, c.want.MaxMessageLength = clientBinding|reconnectDisabled|sharedHandles, message.MaxSize
			assert.Equal(t, s.options, s.qm.LastConnect())
			assert.Equal(t, c.want, s.qm.LastStructures())
		})
	}
}

func TestCCDTReplacesTheChannelDefinition(t *testing.T) {
	s := standIn(t)
	t.Setenv("MQSERVER", "APP.SVRCONN/TCP/"+s.options.ConnectionName)
	s.options.CCDTURL, s.options.KeyRepository, s.options.CipherSpec = "file:///etc/mq/ccdt.json", "/keys/client.p12", "ANY"
	env{t, require.New(t), s}.client()
	assert.Equal(t, mqi.ConnectOptions{QueueManager: "QM1", CCDTURL: s.options.CCDTURL, KeyRepository: "/keys/client.p12"}, s.qm.LastConnect())
	assert.EqualValues(t, 6, s.qm.LastStructures().CNOVersion)
	assert.Zero(t, s.qm.LastStructures().CDVersion)
}

func TestConnectionListIsTriedInOrder(t *testing.T) {
	stopped, running := standIn(t), standIn(t)
	e := env{t, require.New(t), &running}
	stopped.qm.Stop()
	e.fails(mqi.QMgrNotAvailable, errorOf(stopped.connect()))
	running.options.ConnectionName = stopped.options.ConnectionName + ", " + running.options.ConnectionName
	e.client()
	e.Equal(2, stopped.qm.Counts().Connects)
	e.Equal(1, running.qm.Counts().Connects)

	var gone simulated
	t.Run("a server that then ends", func(t *testing.T) { gone = standIn(t) })
	e.fails(mqi.HostNotAvailable, errorOf(gone.connect()))
}

func TestConnectionsRunInParallel(t *testing.T) {
	s := standIn(t)
	e := env{t, require.New(t), s}
	q, a, b := e.queue(sim.QueueSpec{}, "m"), e.client(), e.client()
	ha, hb := a.open(q, mqi.OpenBrowse), b.open(q, mqi.OpenBrowse)

	var arrived, calls sync.WaitGroup
	arrived.Add(2)
	s.qm.Intercept(func(sim.Call) sim.Fault { // neither get returns before both are in progress
		arrived.Done()
		arrived.Wait()
		return sim.Fault{}
	})
	calls.Go(func() { assert.NoError(t, errorOf(a.try(ha, mqi.GetRequest{Options: mqi.GetBrowseFirst}))) })
	calls.Go(func() { assert.NoError(t, errorOf(b.try(hb, mqi.GetRequest{Options: mqi.GetBrowseFirst}))) })
	calls.Wait()
	s.qm.Intercept(nil)
}

func TestClosedSocketBacksOut(t *testing.T) {
	var (
		s simulated
		q string
	)
	t.Run("the server ends with a get pending", func(t *testing.T) {
		s = standIn(t)
		conn, err := s.connect()
		require.NoError(t, err)
		c := client{conn, env{t, require.New(t), s}}
		q = c.e.queue(sim.QueueSpec{}, "m")
		c.get(c.open(q, mqi.OpenInputShared), mqi.GetSyncpoint)
		require.Equal(t, 1, s.qm.OpenUnits())
	})
	require.Zero(t, s.qm.OpenUnits())
	require.EqualValues(t, 1, s.qm.Messages(q)[0].Descriptor.BackoutCount)
}

// BenchmarkMove is the ceiling that the binding, the stand-in and the simulator set for one connection.
func BenchmarkMove(b *testing.B) {
	s, buffer := standIn(b), make([]byte, 1024)
	s.qm.Add("Q", text(string(buffer)))
	c, err := s.connect()
	require.NoError(b, err)
	h, err := c.Open(mqi.Object{Queue: "Q"}, mqi.OpenInputShared|mqi.OpenOutput|mqi.OpenSetAllContext)
	require.NoError(b, err)
	for range 199 {
		s.qm.Add("Q", text(string(buffer)))
	}
	put := mqi.PutRequest{Options: mqi.PutSyncpoint | mqi.PutAsyncResponse | mqi.PutSetAllContext}
	b.ReportAllocs()
	for moves := 1; b.Loop(); moves++ {
		got, err := c.Get(h, mqi.GetRequest{Options: mqi.GetSyncpoint}, buffer)
		require.NoError(b, err)
		require.NoError(b, c.Put(h, put, message.Message{Descriptor: got.Descriptor, Data: buffer}))
		if moves%200 == 0 {
			require.NoError(b, c.Commit())
		}
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "moves/s")
}
