//go:build ibmmq && !containers

package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"boqd/internal/message"
	"boqd/internal/mq/sim"
	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

func TestMain(m *testing.M) { storetest.Main(m) }

// site is boqd with a migrated database and queues that are deep enough for anything.
type site struct {
	*rig.Rig
	b *testing.B
}

func newSite(b *testing.B, engine storetest.Engine, settings rig.Settings) site {
	s := site{rig.New(b, engine.URL(b), settings), b}
	s.MQ.Configure(sim.ManagerSpec{MaxMessageLength: message.MaxSize, ChannelMaxMessageLength: message.MaxSize})
	for _, queue := range []string{rig.BOQ, rig.REQ} {
		s.MQ.Define(queue, sim.QueueSpec{MaxDepth: 10_000_000, MaxMessageLength: message.MaxSize})
	}
	s.Run("run", "--once")
	b.ReportMetric(0, "ns/op")
	return s
}

func (s site) fill(count int, build shape) {
	for n := range count {
		s.MQ.Add(rig.BOQ, build(n))
	}
}

// cost is a whole command's, from its start to its exit.
type cost struct {
	seconds, megabytes float64
}

func (s site) time(program rig.Program, args ...string) cost {
	return s.await(program.Start(args...))
}

// await times a process that has just been started.
func (s site) await(process *rig.Process) cost {
	started := time.Now()
	require.NoError(s.b, process.Wait(), process.Log())
	return cost{time.Since(started).Seconds(), float64(process.PeakMemory()) / 1e6}
}

// retry, park and replay each check that all count messages arrived, and leave both queues empty.
func (s site) retry(count int) cost {
	defer s.expectSent(count)
	return s.time(s.Program, "run", "--once")
}

func (s site) park() cost {
	defer s.expectSent(0)
	return s.time(s.With(rig.Settings{"RetryCount": "0"}), "run", "--once")
}

func (s site) replay(count int) (record, send cost) {
	defer s.expectSent(count)
	return s.time(s.Program, "replay", "--all", "--state", "poison"), s.time(s.Program, "run", "--once")
}

func (s site) expectSent(count int) {
	require.Equal(s.b, count, len(s.MQ.Drain(rig.REQ))) // Len would print them all
	require.Zero(s.b, s.MQ.Depth(rig.BOQ))
}

func (s site) report(name string, count int, c cost) {
	s.b.ReportMetric(float64(count)/c.seconds, name+"/s")
	s.b.ReportMetric(c.megabytes, name+"-MB")
}

func onEach(b *testing.B, sizes []int, run func(b *testing.B, engine storetest.Engine, size int)) {
	for _, engine := range storetest.Engines {
		for _, size := range sizes {
			b.Run(fmt.Sprintf("%s/%d", engine, size), func(b *testing.B) { run(b, engine, size) })
		}
	}
}
