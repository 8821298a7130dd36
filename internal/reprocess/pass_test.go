package reprocess_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/config"
	"boqd/internal/message"
	"boqd/internal/message/compose"
	"boqd/internal/message/messagetest"
	"boqd/internal/mq/mqi"
	"boqd/internal/mq/sim"
	"boqd/internal/reprocess"
	"boqd/internal/store"
	"boqd/internal/store/storetest"
)

func smallBatches(s *config.Settings) { s.BrowseBatchSize = 3 }

func TestFailingEventsAreRetriedInOrderAndThenParked(t *testing.T) {
	onEach(t, nil, func(t *testing.T, w *world) {
		w.add(events(0, 250)...)
		for range 3 {
			assert.Equal(t, 250, w.pass().Retried)
			require.Equal(t, events(0, 250), w.bounce())
			w.restart()
		}
		assert.Equal(t, 250, w.pass().Poison)
		rows := w.rows(store.Poison)
		require.Len(t, rows, 250)
		assert.Equal(t, "A-0", rows[0].OrderNumber)
		assert.Equal(t, 3, rows[0].Attempts)
		assert.Len(t, rows[0].RetryTimes, 3)
		assert.False(t, rows[249].Unconfirmed)
		assert.Zero(t, w.qm.Depth(w.boq))

		w.add(event(0))
		assert.Equal(t, 1, w.pass().Retried, "parking ends the budget")
	})
}

func TestWaitingMessagesAreLeftAloneUntilTheirDelayHasPassed(t *testing.T) {
	for delay, passes := range map[int]int{60: 1, 61: 2, 90: 2, 120: 2} {
		t.Run((time.Duration(delay) * time.Second).String(), func(t *testing.T) {
			w := onSQLite(t, func(s *config.Settings) { s.SleepDurationBetweenRetries = delay })
			w.add(event(1))
			for range 2 { // since it was first seen, and since it was retried
				before := w.qm.Counts()
				for range passes - min(before.Puts, 1) {
					assert.Equal(t, 1, w.pass().Waiting)
					assert.Len(t, w.rows(store.Waiting), 1)
				}
				assert.Equal(t, before.Gets, w.qm.Counts().Gets)
				assert.Equal(t, before.Puts, w.qm.Counts().Puts)
				assert.Equal(t, 1, w.pass().Retried)
				assert.Empty(t, w.rows(store.Waiting))
				w.bounce()
			}
		})
	}
}

func TestWaitingMessagesAtTheHeadHideNoDueOnes(t *testing.T) {
	w := onSQLite(t, func(s *config.Settings) { s.BrowseBatchSize, s.SleepDurationBetweenRetries = 3, 60 })
	w.add(event(0))
	w.pass()
	for _, m := range events(1, 10) {
		m.Descriptor.Priority = 9
		w.add(m)
	}
	result := w.pass()
	assert.Equal(t, 9, result.Waiting)
	assert.Equal(t, events(0, 1), w.qm.Drain(req))
}

func TestAPassDoesNotChaseItsOwnRetries(t *testing.T) {
	onEach(t, smallBatches, func(t *testing.T, w *world) {
		for n, m := range events(0, 20) {
			m.Descriptor.Priority = int32(1 - n/10) // so that bounces land ahead of messages not yet met
			w.add(m)
		}
		w.qm.Intercept(func(call sim.Call) sim.Fault {
			if call.Verb == "MQCMIT" {
				return sim.Fault{After: func() { w.bounce() }}
			}
			return sim.Fault{}
		})
		for range 3 {
			assert.Equal(t, 20, w.pass().Retried)
		}
		assert.Equal(t, 20, w.pass().Poison)
	})
}

func TestTwinsAreSentInOnePassHoweverManyBatchesLieBetween(t *testing.T) {
	onEach(t, func(s *config.Settings) { s.BrowseBatchSize = 1 }, func(t *testing.T, w *world) {
		bodiesOfOneKey := []message.Message{event(0), padded(event(0), 500)}
		sent := slices.Concat(bodiesOfOneKey, events(1, 5), bodiesOfOneKey)
		w.add(sent...)
		assert.Equal(t, 8, w.pass().Retried)
		assert.Equal(t, sent, w.qm.Drain(req))
	})
}

func TestMessagesOfOneKeyKeepTheirCountsAcrossBatches(t *testing.T) {
	onEach(t, func(s *config.Settings) { s.BrowseBatchSize, s.RetryCount = 1, 2 }, func(t *testing.T, w *world) {
		for size := range 6 {
			w.add(padded(event(1), 400+size))
		}
		for range 2 {
			assert.Equal(t, 6, w.pass().Retried)
			w.bounce()
		}
		assert.Equal(t, 6, w.pass().Poison)
		assert.Len(t, w.rows(store.Poison), 6)
	})
}

func TestADeadLetterDoesNotReviveABudgetThatHasEnded(t *testing.T) {
	w := onSQLite(t, func(s *config.Settings) { s.BrowseBatchSize, s.RetryCount = 1, 1 })
	w.qm.Define(req, sim.QueueSpec{MaxMessageLength: 1000})
	w.add(event(1))
	w.pass()
	w.bounce()
	require.Equal(t, 1, w.pass().Poison)
	w.add(padded(event(1), 2000), event(2), event(3), event(1))
	assert.Equal(t, 3, w.pass().Retried)
}

func TestRetryCountZeroParksWithoutARetry(t *testing.T) {
	w := onSQLite(t, func(s *config.Settings) { s.RetryCount, s.UseKeyAsIt = 0, true })
	w.add(event(1), event(1))
	assert.Equal(t, 2, w.pass().Poison)
	assert.Equal(t, "2027-01-02T10:00:00|A-1", w.rows(store.Poison)[1].Key)
}

func TestAMessageThatCannotBeProcessedIsADeadLetterThatSaysWhy(t *testing.T) {
	w := onSQLite(t, func(s *config.Settings) { s.MessageKeyStrategy = []string{"business-event"} })
	badHeader := withBadHeader(event(2))
	w.add(messagetest.Event("", "A-1"), badHeader, event(3))
	assert.Equal(t, 1, w.pass().Retried)
	rows := w.rows(store.DeadLetter)
	require.Len(t, rows, 2)
	assert.Regexp(t, "timestamp.*MessageKeyStrategy", rows[0].Reason)
	assert.Equal(t, message.ReasonBadHeader, rows[1].Reason)
	assert.Equal(t, badHeader, storetest.Message(t, w.store, rows[1].ID))
}

func TestADeadLetterHeaderIsStoredButNotSent(t *testing.T) {
	w := onSQLite(t, func(s *config.Settings) { s.RetryCount = 1 })
	wrapped := compose.WithDLH(event(1), compose.BigEndian, 500, message.DLH{Reason: 2053, DestQName: req})
	w.add(wrapped)
	w.pass()
	assert.Equal(t, events(1, 2), w.qm.Drain(req))
	w.add(wrapped)
	w.pass()
	assert.Equal(t, wrapped, storetest.Message(t, w.store, w.rows(store.Poison)[0].ID))
}

func TestAMessageThatWouldExpireWhileItStaysIsRescued(t *testing.T) {
	for cause, arrange := range map[string]func(*world){
		reprocess.ReasonDelay:  func(w *world) { w.settings.SleepDurationBetweenRetries = 600 },
		reprocess.ReasonNoRoom: func(w *world) { w.qm.Define(req, sim.QueueSpec{InhibitPut: true}) },
		reprocess.ReasonPaused: func(w *world) { require.NoError(w.t, w.store.SetPaused(ctx, w.boq, true, store.Actor{})) },
	} {
		t.Run(cause, func(t *testing.T) {
			w := onSQLite(t, nil)
			arrange(w)
			m := event(1)
			m.Descriptor.Expiry = 1500 // 150 s: it outlives the pass after next once, but not twice
			w.add(m, event(2))
			assert.Equal(t, 2, w.pass().Waiting)
			assert.Equal(t, 1, w.pass().Waiting)
			rows := w.rows(store.DeadLetter)
			require.Len(t, rows, 1)
			assert.Equal(t, []string{reprocess.ReasonExpiring, cause}, []string{rows[0].Reason, rows[0].Detail})
			assert.True(t, rows[0].HasExpiry)
		})
	}
}

func TestABatchEndsAtMaxBatchBytes(t *testing.T) {
	w := onSQLite(t, func(s *config.Settings) { s.MaxBatchBytes = 2500 })
	sent := []message.Message{padded(event(1), 1000), padded(event(2), 1000), padded(event(3), 50_000), padded(event(4), 1000)}
	w.add(sent...)
	w.pass()
	assert.Equal(t, 3, w.qm.Counts().Commits)
	assert.Equal(t, sent, w.qm.Drain(req))
}

func TestAPassOverKnownWaitingMessagesCostsOneRoundTripEach(t *testing.T) {
	w := onSQLite(t, func(s *config.Settings) { s.SleepDurationBetweenRetries = 3600 })
	w.add(events(0, 500)...)
	w.pass()
	few := w.qm.Counts().RoundTrips
	w.pass()
	cost := w.qm.Counts().RoundTrips - few
	w.add(events(500, 1000)...)
	before := w.qm.Counts().RoundTrips
	w.pass()
	assert.Equal(t, 500, w.qm.Counts().RoundTrips-before-cost)
}

func TestAPassWritesNothingForWaitingMessagesThatItKnows(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		url := engine.URL(t)
		w := newWorld(t, storetest.Open(t, url), func(s *config.Settings) { s.SleepDurationBetweenRetries = 3600 })
		w.add(append(events(0, 250), event(0), withBody(event(1), "no event"))...)
		w.pass()
		// Every write of a record stamps it with the queue's revision.
		lastWrite := func() (revision int64) {
			require.NoError(t, storetest.SQL(t, url).QueryRow(`SELECT max(revision) FROM message`).Scan(&revision))
			return revision
		}
		before := lastWrite()
		w.restart()
		assert.Equal(t, 252, w.pass().Waiting)
		assert.Equal(t, before, lastWrite())
		w.add(event(999))
		w.pass()
		assert.Greater(t, lastWrite(), before)
	})
}

func TestEntriesExpireOnlyOnceTheirMessagesHaveGone(t *testing.T) {
	onEach(t, func(s *config.Settings) { s.RetryDelays = []time.Duration{0, 1000 * time.Hour} }, func(t *testing.T, w *world) {
		expire := func() int {
			expired, err := w.store.Expire(ctx, w.queueID)
			require.NoError(t, err)
			return expired.Entries
		}
		w.add(events(0, 2)...)
		w.pass()
		w.add(w.qm.Drain(req)[0])
		w.advance(72 * time.Hour)
		assert.Zero(t, expire(), "no pass has shown which messages are still there")
		w.pass()
		assert.Zero(t, expire(), "one has only now been found to have recovered")
		w.advance(25 * time.Hour)
		w.pass()
		assert.Equal(t, 1, expire())
		assert.Equal(t, 1, w.rows(store.Waiting)[0].Attempts)
	})
}

func TestAMessageClearedByHandLeavesTheWaitingList(t *testing.T) {
	w := onSQLite(t, func(s *config.Settings) { s.SleepDurationBetweenRetries = 3600 })
	w.add(events(0, 3)...)
	w.pass()
	w.add(w.qm.Drain(w.boq)[0])
	w.pass()
	w.pass()
	assert.Len(t, w.rows(store.Waiting), 1)
	w.qm.Drain(w.boq)
	w.pass()
	assert.Empty(t, w.rows(store.Waiting))
	assert.Len(t, w.rows(store.Gone), 3)
}

func TestEachWaitingMessageHasARowWithItsNextAttempt(t *testing.T) {
	w := onSQLite(t, func(s *config.Settings) { s.SleepDurationBetweenRetries = 3600 })
	due := w.now().Add(time.Hour)
	w.add(event(1), event(1), withBody(event(2), "no event"))
	w.pass()
	rows := w.rows(store.Waiting)
	require.Len(t, rows, 3)
	for _, row := range rows {
		assert.Equal(t, due, row.NextAttemptAt)
	}
}

func TestAPassExplainsTheDepthThatItCannotSee(t *testing.T) {
	w := onSQLite(t, func(s *config.Settings) { s.SleepDurationBetweenRetries = 3600 })
	w.add(events(0, 2)...)
	sender, err := w.qm.Connect(mqi.ConnectOptions{QueueManager: "QM1"})
	require.NoError(t, err)
	queue, err := sender.Open(mqi.Object{Queue: w.boq}, mqi.OpenOutput)
	require.NoError(t, err)
	for _, m := range events(2, 9) {
		require.NoError(t, sender.Put(queue, mqi.PutRequest{Options: mqi.PutSyncpoint}, m))
	}
	result := w.pass()
	assert.Equal(t, []int{9, 2, 7, 0}, []int{result.Depth, result.Waiting, result.Hidden, result.Unseen})
}
