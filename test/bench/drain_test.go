//go:build ibmmq && !containers

package bench

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"boqd/internal/message"
	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

const drained = 20_000

// medians runs three rounds, each on a new database, and reports the median of every figure.
// A round holds its own baselines, so that a spell of noise spoils one ratio and not all.
func medians(b *testing.B, round func(site) map[string]float64) {
	figures := map[string][]float64{}
	for range 3 {
		for name, value := range round(newSite(b, storetest.Postgres, nil)) {
			figures[name] = append(figures[name], value)
		}
	}
	for name, values := range figures {
		slices.Sort(values)
		b.ReportMetric(values[1], name)
	}
}

func BenchmarkDrainOverANetwork(b *testing.B) {
	medians(b, func(s site) map[string]float64 {
		s.MQ.SetLatency(500*time.Microsecond, 2*time.Millisecond)
		oneAtATime, bare := s.oneAtATime(500), s.bareCalls(4000)
		s.fill(drained, event)
		retry := drained / s.retry(drained).seconds
		loop := s.getPut(4000)
		s.fill(drained, func(n int) message.Message { return event(drained + n) })
		park := drained / s.park().seconds
		_, sending := s.replay(drained)
		replay, puts := drained/sending.seconds, s.putLoop(4000)
		figures := map[string]float64{
			"get+put/s": loop, "one-at-a-time/s": oneAtATime, "bare-calls/s": bare, "put-loop/s": puts,
			"retry/s": retry, "retry:get+put": retry / loop, "retry:one-at-a-time": retry / oneAtATime,
			"park/s": park, "park:get+put": park / loop, "replay/s": replay, "replay:put-loop": replay / puts,
		}
		if program := os.Getenv("QLOAD"); program != "" {
			figures["qload/s"] = s.qload(program, 4000)
			figures["retry:qload"] = retry / figures["qload/s"]
		}
		return figures
	})
}

func BenchmarkDrainWithNoLatency(b *testing.B) {
	medians(b, func(s site) map[string]float64 {
		loop, bare := s.getPut(drained), s.bareCalls(drained)
		s.fill(drained, event)
		retry := drained / s.retry(drained).seconds
		return map[string]float64{"get+put/s": loop, "bare-calls/s": bare, "retry/s": retry, "retry:bare-calls": retry / bare}
	})
}

func BenchmarkWaiting(b *testing.B) {
	const waiting = 100_000
	s := newSite(b, storetest.Postgres, rig.Settings{"SleepDurationBetweenRetries": "3600"})
	database := storetest.SQL(b, s.Settings["DatabaseUrl"])
	newestVersion := func() (transaction int64) {
		require.NoError(b, database.QueryRow(`SELECT max(xmin::text::bigint) FROM entry`).Scan(&transaction))
		return transaction
	}
	s.fill(waiting, event)
	s.Run("run", "--once")
	before, written := s.MQ.Counts(), newestVersion()
	s.report("pass", waiting, s.time(s.Program, "run", "--once"))
	after := s.MQ.Counts()
	b.ReportMetric(float64(after.RoundTrips-before.RoundTrips)/waiting, "round-trips/message")
	require.Zero(b, after.Puts+after.Gets+after.Commits)
	require.Equal(b, written, newestVersion(), "an entry was written")
}

func BenchmarkDeepQueue(b *testing.B) {
	onEach(b, []int{1_000_000}, func(b *testing.B, engine storetest.Engine, depth int) {
		var seconds []float64
		for _, depth := range []int{depth / 10, depth} {
			s := newSite(b, engine, nil)
			s.fill(depth, event)
			c := s.retry(depth)
			seconds = append(seconds, c.seconds)
			s.report("retry", depth, c)
		}
		b.ReportMetric(seconds[1]/seconds[0], "time:tenth")
	})
}

func BenchmarkLargestMessage(b *testing.B) {
	onEach(b, []int{message.MaxSize}, func(b *testing.B, engine storetest.Engine, size int) {
		s := newSite(b, engine, nil)
		s.Stdout = io.Discard
		s.fill(1, xmlOf(size))
		s.report("retry", 1, s.retry(1))
		s.fill(1, xmlOf(size))
		s.report("park", 1, s.park())
		s.report("show", 1, s.time(s.Program, "show", "1", "--raw"))
		s.report("export", 1, s.time(s.Program, "export", "--format", "jsonl", "1"))
		_, sending := s.replay(1)
		s.report("replay", 1, sending)
	})
}

func BenchmarkIdle(b *testing.B) {
	onEach(b, []int{0}, func(b *testing.B, engine storetest.Engine, _ int) {
		s := newSite(b, engine, nil)
		started := time.Now()
		daemon := s.Daemon()
		rig.Await(b, "it is ready", func() bool {
			status, _ := daemon.Get("/readyz")
			return status == http.StatusOK
		})
		b.ReportMetric(time.Since(started).Seconds(), "s-to-ready")
		time.Sleep(65 * time.Second) // through a scheduled pass
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", daemon.PID()))
		require.NoError(b, err)
		for field, unit := range map[string]string{"VmRSS:": "resident-MB", "RssAnon:": "private-MB"} {
			_, rest, _ := strings.Cut(string(status), field)
			var kibibytes float64
			_, err := fmt.Sscan(rest, &kibibytes)
			require.NoError(b, err)
			b.ReportMetric(kibibytes*1024/1e6, unit)
		}
	})
}
