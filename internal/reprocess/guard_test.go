package reprocess_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/config"
	"boqd/internal/mq/sim"
	"boqd/internal/store"
)

func guarded(s *config.Settings) { s.OutageGuard.Enabled = true }

// outage runs a consumer that backs everything out for 30 minutes, and after that only bad messages.
func outage(w *world, good, bad int) (goodParked, badParked int) {
	for n := range good + bad {
		m := event(n)
		if n%((good+bad)/bad) == 0 && n/((good+bad)/bad) < bad {
			m.Data = bytes.Replace(m.Data, []byte("A-"), []byte("BAD-"), 1)
		}
		w.add(m)
	}
	for minute := 0; minute < 60 && w.qm.Depth(w.boq) > 0; minute++ {
		w.pass()
		for _, m := range w.qm.Drain(req) {
			if minute < 30 || bytes.Contains(m.Data, []byte("BAD-")) {
				w.add(m)
			}
		}
	}
	for _, row := range w.rows(store.Poison) {
		if strings.HasPrefix(row.OrderNumber, "BAD-") {
			badParked++
		} else {
			goodParked++
		}
	}
	return goodParked, badParked
}

func TestTheGuardKeepsGoodMessagesFromBeingParkedInAnOutage(t *testing.T) {
	good := 10_000
	if testing.Short() {
		good = 1000
	}
	t.Run("with it", func(t *testing.T) {
		w := onSQLite(t, guarded)
		goodParked, badParked := outage(w, good, 20)
		t.Logf("%d good and %d bad messages were parked", goodParked, badParked)
		assert.LessOrEqual(t, goodParked, good/100)
		assert.Equal(t, 20, badParked)
		assert.Zero(t, w.qm.Depth(w.boq))
	})
	t.Run("without it", func(t *testing.T) {
		goodParked, badParked := outage(onSQLite(t, nil), good, 20)
		assert.Equal(t, []int{good, 20}, []int{goodParked, badParked})
	})
}

func TestProbesGoToTheMessagesWithTheFewestAttempts(t *testing.T) {
	onEach(t, guarded, func(t *testing.T, w *world) {
		w.add(events(0, 60)...)
		w.pass()
		w.bounce()
		w.add(events(100, 103)...)
		w.pass()
		assert.Equal(t, append(events(0, 2), events(100, 103)...), w.bounce())
		guard := w.status().Guard
		assert.Equal(t, store.GuardHolding, guard.State)
		assert.Equal(t, w.now().Add(-time.Minute), guard.Since)
		assert.Equal(t, []int{60, 60}, []int{guard.Sample, guard.Returned})
	})
}

func TestTheGuardNeedsAFairSample(t *testing.T) {
	w := onSQLite(t, guarded)
	w.add(events(0, 2)...)
	for range 3 {
		assert.Equal(t, 2, w.pass().Retried)
		w.bounce()
	}
	assert.Equal(t, 2, w.pass().Poison)
}

func TestTheGuardWorksOnAQuietQueue(t *testing.T) {
	for _, perMinute := range []int{1, 3, 10} {
		t.Run(fmt.Sprint(perMinute, " a minute"), func(t *testing.T) {
			w := onSQLite(t, guarded)
			for minute := range 20 {
				w.add(events(minute*perMinute, (minute+1)*perMinute)...)
				w.pass()
				w.bounce()
			}
			w.drainWithGoodConsumer()
			parked := len(w.rows(store.Poison))
			t.Logf("%d of %d were parked", parked, 20*perMinute)
			assert.LessOrEqual(t, parked, 6)
		})
	}
}

func TestTheGuardLetsGoBeforeTheBackoutQueueFills(t *testing.T) {
	w := onSQLite(t, guarded)
	w.qm.Define(w.boq, sim.QueueSpec{MaxDepth: 300})
	hasHeld := false
	for minute := range 30 {
		w.add(events(minute*20, minute*20+20)...)
		require.Less(t, w.qm.Depth(w.boq), 300)
		w.pass()
		w.bounce()
		hasHeld = hasHeld || w.status().Guard.State == store.GuardHolding
	}
	assert.True(t, hasHeld)
}

func TestTheGuardLetsGoOfTrulyBadMessages(t *testing.T) {
	w := onSQLite(t, func(s *config.Settings) { s.OutageGuard.Enabled, s.OutageGuard.MaxHold = true, 10*time.Minute })
	w.add(events(0, 200)...)
	for minute := range 14 {
		if w.pass(); minute == 10 {
			assert.Empty(t, w.rows(store.Poison))
		}
		w.bounce()
	}
	assert.Len(t, w.rows(store.Poison), 200)
	w.pass()
	assert.Equal(t, store.GuardWatching, w.status().Guard.State)
}
