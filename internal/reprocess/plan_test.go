package reprocess_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"boqd/internal/config"
	"boqd/internal/mq"
	"boqd/internal/mq/sim"
	"boqd/internal/reprocess"
	"boqd/internal/store"
	"boqd/internal/store/storetest"
)

func TestAPlanAgreesWithThePassThatFollows(t *testing.T) {
	t.Parallel()
	db := storetest.SQLite.Open(t)
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, db, func(s *config.Settings) {
			s.BrowseBatchSize, s.RetryCount = rapid.IntRange(1, 6).Draw(t, "batch"), rapid.IntRange(0, 3).Draw(t, "retries")
			s.SleepDurationBetweenRetries = rapid.SampledFrom([]int{0, 90}).Draw(t, "delay")
			s.OutageGuard = config.OutageGuard{Enabled: rapid.Bool().Draw(t, "guard"), MinSample: 3, Probes: 1, MaxHold: 3 * time.Minute}
			s.Rules = []config.Rule{
				{Name: "drop", When: `body contains "A-1<"`, Action: "discard"},
				{Name: "stay", When: `body contains "A-2<" && attempts > 0`, Action: "leave"},
				{Name: "other", When: `md.priority == 2`, Action: "retry", Queue: "OTHER"},
			}[:rapid.IntRange(0, 3).Draw(t, "rules")]
		})
		w.qm.Define("OTHER", sim.QueueSpec{})
		for range 5 {
			w.qm.Define(req, sim.QueueSpec{MaxMessageLength: 1000, MaxDepth: rapid.SampledFrom([]int{5, 100}).Draw(t, "depth")})
			for range rapid.IntRange(0, 8).Draw(t, "arrivals") {
				m := drawMessage(t, rapid.IntRange(0, 12).Draw(t, "order"))
				m.Descriptor.Expiry = rapid.SampledFrom([]int32{-1, -1, 1500}).Draw(t, "expiry")
				w.add(m)
			}
			before, calls, parked := w.status(), w.qm.Counts(), len(w.rows(store.AnyParked))
			var plan reprocess.Plan
			require.NoError(t, w.withSession(func(s *mq.Session) (err error) {
				plan, err = w.worker.Plan(ctx, s, before.Queue, w.now())
				return err
			}))
			require.Equal(t, before, w.status())
			require.Equal(t, calls.Gets+calls.Puts, w.qm.Counts().Gets+w.qm.Counts().Puts)

			// What the plan says, less what then happens, must leave nothing.
			type class struct {
				outcome             reprocess.Outcome
				rule, reason, queue string
			}
			left := map[class]int{}
			for _, line := range plan.Lines {
				if line.Outcome == reprocess.Wait || line.Outcome == reprocess.Retry {
					line.Rule, line.Reason = "", ""
				}
				left[class{line.Outcome, line.Rule, line.Reason, line.Queue}] += line.Messages
			}
			result := w.pass()
			w.advance(-time.Minute) // before anything that it moved can expire
			left[class{outcome: reprocess.Wait}] -= len(w.qm.Messages(w.boq))
			left[class{outcome: reprocess.Retry, queue: "OTHER"}] -= len(w.qm.Drain("OTHER"))
			left[class{outcome: reprocess.Retry}] -= len(w.bounce())
			for _, row := range w.rows(store.AnyParked)[parked:] {
				left[class{reprocess.Outcome(row.State), row.Rule, row.Reason, ""}]--
			}
			for c, n := range left {
				require.Zero(t, n, "%+v", c)
			}
			w.advance(time.Minute)
			require.Equal(t, plan.Blocked == nil, result.Blocked == nil)
		}
	})
}
