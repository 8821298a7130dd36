//go:build ibmmq && !containers

package bench

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"boqd/internal/message"
	"boqd/internal/store/storetest"
)

const drained = 20_000

// medians runs five rounds, each on a new database, and reports the median of every figure.
// A round holds its own baselines, so that a spell of noise spoils one ratio and not all.
func medians(b *testing.B, round func(site) map[string]float64) {
	figures := map[string][]float64{}
	for range 5 {
		s := newSite(b, storetest.Postgres, nil)
		started, stolen := time.Now(), stolenTime(b)
		found := round(s)
		found["stolen-%"] = 100 * (stolenTime(b) - stolen).Seconds() / time.Since(started).Seconds()
		for name, value := range found {
			figures[name] = append(figures[name], value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(figures)) {
		values := figures[name]
		fmt.Printf("%-20s %.4g\n", name, values) // by round
		slices.Sort(values)
		b.ReportMetric(values[len(values)/2], name)
	}
}

// stolenTime is how long a virtual machine's cores have waited for their host. It tells a noisy round from a slow one.
func stolenTime(b *testing.B) time.Duration {
	stat, err := os.ReadFile("/proc/stat")
	require.NoError(b, err)
	hundredths, err := strconv.Atoi(strings.Fields(string(stat))[8])
	require.NoError(b, err)
	return time.Duration(hundredths) * 10 * time.Millisecond
}

// BenchmarkDrainOverANetwork runs each baseline next to the work that is compared with it.
func BenchmarkDrainOverANetwork(b *testing.B) {
	medians(b, func(s site) map[string]float64 {
		s.MQ.SetLatency(500*time.Microsecond, 2*time.Millisecond)
		figures := map[string]float64{"bare-calls/s": s.bareCalls(4000)}
		if program := os.Getenv("QLOAD"); program != "" {
			figures["qload/s"] = s.qload(program, 4000)
		}
		figures["one-at-a-time/s"] = s.oneAtATime(500)
		s.fill(drained, event)
		figures["retry/s"] = drained / s.retry(drained).seconds
		figures["get+put/s"] = s.getPut(4000)
		s.fill(drained, func(n int) message.Message { return event(drained + n) })
		figures["park/s"] = drained / s.park().seconds
		_, sending := s.replay(drained)
		figures["replay/s"], figures["put-loop/s"] = drained/sending.seconds, s.putLoop(4000)
		return withRatios(figures, "retry:get+put", "retry:qload", "retry:one-at-a-time", "retry:bare-calls", "bare-calls:one-at-a-time",
			"park:get+put", "park:one-at-a-time", "replay:put-loop")
	})
}

func withRatios(figures map[string]float64, ratios ...string) map[string]float64 {
	for _, ratio := range ratios {
		if work, baseline, _ := strings.Cut(ratio, ":"); figures[baseline+"/s"] > 0 {
			figures[ratio] = figures[work+"/s"] / figures[baseline+"/s"]
		}
	}
	return figures
}

func BenchmarkDrainWithNoLatency(b *testing.B) {
	medians(b, func(s site) map[string]float64 {
		figures := map[string]float64{"get+put/s": s.getPut(drained), "bare-calls/s": s.bareCalls(drained)}
		s.fill(drained, event)
		figures["retry/s"] = drained / s.retry(drained).seconds
		return withRatios(figures, "retry:bare-calls")
	})
}
