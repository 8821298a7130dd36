package reprocess_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"boqd/internal/config"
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

func TestProbesGoToTheKeysWithTheFewestAttempts(t *testing.T) {
	onEach(t, guarded, func(t *testing.T, w *world) {
		w.add(events(0, 60)...)
		w.pass()
		w.bounce()
		w.add(events(100, 103)...)
		w.pass()
		assert.Equal(t, append(events(0, 2), events(100, 103)...), w.bounce())
		assert.Equal(t, store.Guard{State: store.GuardHolding, Since: w.now().Add(-time.Minute), Sample: 60, Returned: 60}, w.status().Guard)
	})
}

func TestTheGuardNeedsAFairSample(t *testing.T) {
	w := onSQLite(t, guarded)
	w.add(events(0, 49)...)
	for range 3 {
		assert.Equal(t, 49, w.pass().Retried)
		w.bounce()
	}
	assert.Equal(t, 49, w.pass().Poison)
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
