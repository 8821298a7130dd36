//go:build ibmmq && !containers

package bench

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"boqd/internal/message"
	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

func BenchmarkWaiting(b *testing.B) {
	const waiting = 100_000
	s := newSite(b, storetest.Postgres, rig.Settings{"SleepDurationBetweenRetries": "3600"})
	database := storetest.SQL(b, s.Settings["DatabaseUrl"])
	newestVersion := func() (transaction int64) {
		require.NoError(b, database.QueryRow(`SELECT max(xmin::text::bigint) FROM message`).Scan(&transaction))
		return transaction
	}
	s.fill(waiting, event)
	s.Run("run", "--once")
	before, written := s.MQ.Counts(), newestVersion()
	s.report("pass", waiting, s.time(s.Program, "run", "--once"))
	after := s.MQ.Counts()
	b.ReportMetric(float64(after.RoundTrips-before.RoundTrips)/waiting, "round-trips/message")
	require.Zero(b, after.Puts+after.Gets+after.Commits)
	require.Equal(b, written, newestVersion(), "a record was written")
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
		s.fill(1, xmlOf(size)) // it has come back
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

func BenchmarkMillionMessageFiles(b *testing.B) {
	onEach(b, []int{1_000_000}, func(b *testing.B, engine storetest.Engine, count int) {
		s := newSite(b, engine, nil)
		s.Stdout = io.Discard
		s.report("import", count, s.time(s.Program, "import", s.writeDump(count)))
		s.report("export", count, s.time(s.Program, "export", "--format", "jsonl"))
		s.report("record-job", count, s.time(s.Program, "replay", "--all", "--state", "dead-letter"))
		s.report("replay", count, s.retry(count))
	})
}
