package metrics_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"boqd/internal/fault"
	"boqd/internal/message/compose"
	"boqd/internal/metrics"
	"boqd/internal/store"
	"boqd/internal/store/storetest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) { storetest.Main(m) }

// scrape returns boqd's own samples, without the two labels that each must have.
func scrape(t *testing.T, m *metrics.Metrics) (samples []string) {
	response := httptest.NewRecorder()
	m.Handler().ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	require.Equal(t, http.StatusOK, response.Code)
	require.Contains(t, response.Body.String(), "go_goroutines")
	const labels = `queue="A.BOQ",queue_manager="QM1"`
	short := strings.NewReplacer("{"+labels+"}", "", labels+",", "", ","+labels, "", "\n", "")
	for line := range strings.Lines(response.Body.String()) {
		if strings.HasPrefix(line, "boqd_") {
			isOfInstance := strings.HasPrefix(line, "boqd_settings_refused ") || strings.HasPrefix(line, "boqd_restart_needed ")
			require.True(t, isOfInstance || strings.Contains(line, labels), line)
			samples = append(samples, short.Replace(line))
		}
	}
	return samples
}

func TestAScrapeShowsItsOwnQueue(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		s, ctx, now := engine.Open(t), t.Context(), time.Unix(1_800_000_000, 0)
		s.Now = func() time.Time { return now }
		served := store.QueueRef{QueueManager: "QM1", Queue: "A.BOQ"}
		m := metrics.New(s, func() []store.QueueRef { return []store.QueueRef{served} })
		assert.Contains(t, scrape(t, m), "boqd_database_up 1", "before the queue is registered")
		own, other := storetest.Queue(t, s, "A.BOQ"), storetest.Queue(t, s, "B.BOQ")
		served = own.QueueRef
		assert.Subset(t, scrape(t, m), []string{
			`boqd_messages_total{outcome="replayed"} 0`, "boqd_oldest_waiting_seconds 0", "boqd_last_good_pass_timestamp_seconds 0",
			"boqd_blocked 0", "boqd_paused 0", "boqd_guard_holding 0",
		})

		order := compose.Text("order")
		storetest.Park(t, s, own, store.DeadLetter, "no key", order)
		now = now.AddDate(0, 0, 25)
		storetest.Park(t, s, own, store.Poison, "kept failing", order, order)
		storetest.Park(t, s, other, store.Poison, "kept failing", order)
		_, err := s.CreateJobs(ctx, store.JobRequest{Kind: store.Replay})
		require.NoError(t, err)
		lease, err := s.Acquire(ctx, own.QueueID, "one")
		require.NoError(t, err)
		pass := store.PassSummary{
			At: now, Complete: true, Seconds: 1.5, Retried: 4, Poison: 2, DeadLetter: 1, Discarded: 3, Depth: 7, OldestWaiting: now.Add(-90 * time.Second),
		}
		err = lease.EndPass(ctx, store.PassEnd{Pass: pass, Guard: store.Guard{State: store.GuardHolding}})
		require.NoError(t, err)
		require.NoError(t, s.SetFault(ctx, own.QueueID, fault.New(fault.InUse, "A.BOQ", nil)))
		require.NoError(t, s.SetPaused(ctx, "A.BOQ", true, store.Actor{}))
		m.ObservePass(served, pass)
		m.ObserveReplay(served, 5)

		assert.Subset(t, scrape(t, m), []string{
			`boqd_messages_total{outcome="retried"} 4`, `boqd_messages_total{outcome="poison"} 2`, `boqd_messages_total{outcome="dead_letter"} 1`,
			`boqd_messages_total{outcome="discarded"} 3`, `boqd_messages_total{outcome="replayed"} 5`, "boqd_pass_duration_seconds_sum 1.5",
			"boqd_expired_messages 0", "boqd_queue_depth 7", "boqd_oldest_waiting_seconds 90", "boqd_expiring_messages 1", "boqd_last_good_pass_timestamp_seconds 1.80216e+09",
			`boqd_parked_messages{state="poison"} 2`, `boqd_parked_messages{state="dead-letter"} 1`,
			"boqd_blocked 1", "boqd_paused 1", "boqd_guard_holding 1", "boqd_database_up 1",
			`boqd_jobs{state="running"} 1`, `boqd_jobs{state="preparing"} 0`, `boqd_jobs{state="paused"} 0`,
			`boqd_jobs{state="stopping"} 0`, `boqd_jobs{state="in-doubt"} 0`,
		})

		require.NoError(t, s.Close())
		down := scrape(t, m)
		assert.Subset(t, down, []string{"boqd_database_up 0", `boqd_messages_total{outcome="retried"} 4`})
		assert.NotContains(t, strings.Join(down, "\n"), "boqd_queue_depth")
	})
}
