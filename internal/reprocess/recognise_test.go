package reprocess_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"boqd/internal/config"
	"boqd/internal/message"
	"boqd/internal/message/messagetest"
	"boqd/internal/mq/sim"
	"boqd/internal/store"
	"boqd/internal/store/storetest"
)

func withMsgID(m message.Message, n int) message.Message {
	m.Descriptor.MsgID = message.ID{}
	copy(m.Descriptor.MsgID[:], fmt.Sprint("own id ", n))
	return m
}

// drainWithGoodConsumer makes passes until the queue is empty, and returns what was delivered.
func (w *world) drainWithGoodConsumer() (delivered []message.Message) {
	for passes := 0; w.qm.Depth(w.boq) > 0; passes++ {
		require.Less(w.t, passes, 100)
		w.pass()
		delivered = append(delivered, w.qm.Drain(req)...)
	}
	return delivered
}

func TestMessagesOfOneKeyAreAllSentToAConsumerThatFailsNone(t *testing.T) {
	equalBodies := func(n int) message.Message { return withMsgID(event(1), n) }
	twins := func(int) message.Message { return event(1) }
	oneKey := func(n int) message.Message {
		return withBody(equalBodies(n), fmt.Sprintf("%s<!--%d-->", event(1).Data, n))
	}
	for name, c := range map[string]struct {
		build    func(int) message.Message
		maxDepth int
	}{
		"equal bodies": {equalBodies, 5000}, "twins": {twins, 5000},
		"one key and a small queue": {oneKey, 100}, "twins and a small queue": {twins, 100},
	} {
		t.Run(name, func(t *testing.T) {
			onEach(t, nil, func(t *testing.T, w *world) {
				w.qm.Define(req, sim.QueueSpec{MaxDepth: c.maxDepth})
				var sent []message.Message
				for n := range 1000 {
					sent = append(sent, c.build(n))
				}
				w.add(sent...)
				delivered := w.drainWithGoodConsumer()
				assert.Empty(t, w.rows(store.AnyParked))
				assert.True(t, assert.ObjectsAreEqual(sent, delivered), "%d were delivered", len(delivered))
			})
		})
	}
}

func TestARateLimitSpendsNoAttemptOfTheMessagesThatItHoldsBack(t *testing.T) {
	w := onSQLite(t, func(s *config.Settings) {
		s.MaxRetriesPerSecond = 200
		s.Schedule, _ = config.ParseSchedule("@every 100ms")
	})
	for n := range 100 {
		w.add(withMsgID(event(1), n))
	}
	require.Less(t, w.pass().Retried, 25)
	assert.Len(t, append(w.qm.Drain(req), w.drainWithGoodConsumer()...), 100)
}

func TestAnotherEventOfAnOrderStartsAtNoAttempts(t *testing.T) {
	w := onSQLite(t, nil)
	root := w.describe(event(1)).Type
	for n, kind := range []string{"Created", "Paid", "Packed", "Shipped"} {
		m := withMsgID(messagetest.Event("2027-01-02", "A-1"), n)
		m.Data = bytes.ReplaceAll(m.Data, []byte(root), []byte(kind))
		w.add(m)
		assert.Equal(t, 1, w.pass().Retried, kind)
		w.qm.Drain(req)
	}
	rows := w.rows(store.AllStates)
	require.Len(t, rows, 4)
	for _, row := range rows {
		assert.Equal(t, 1, row.Attempts)
		assert.Equal(t, rows[0].Key, row.Key)
	}
}

func TestTwinsEachGetAllTheirRetries(t *testing.T) {
	onEach(t, nil, func(t *testing.T, w *world) {
		w.add(slices.Repeat(events(0, 1), 150)...)
		for range 3 {
			w.pass()
			assert.Len(t, w.bounce(), 150)
		}
		assert.Equal(t, 150, w.pass().Poison)
	})
}

func TestEachMessageIsDeliveredExactlyRetryCountTimesToAConsumerThatFailsAll(t *testing.T) {
	t.Parallel()
	db := storetest.SQLite.Open(t)
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, db, func(s *config.Settings) {
			s.BrowseBatchSize = rapid.SampledFrom([]int{1, 2, 5, 100}).Draw(t, "batch")
			s.RetryCount = rapid.IntRange(1, 3).Draw(t, "retries")
			s.SleepDurationBetweenRetries = rapid.SampledFrom([]int{0, 90}).Draw(t, "delay")
		})
		w.qm.Define(req, sim.QueueSpec{MaxDepth: rapid.SampledFrom([]int{5, 1000}).Draw(t, "depth")})
		account := newLedger()
		for range rapid.IntRange(1, 12).Draw(t, "messages") {
			order := rapid.IntRange(0, 2).Draw(t, "order")
			m := account.name(padded(event(order), rapid.SampledFrom([]int{0, 500}).Draw(t, "size")), order)
			m.Descriptor.Priority = rapid.Int32Range(0, 2).Draw(t, "priority")
			for range rapid.IntRange(1, 3).Draw(t, "twins") {
				account.noteArrival(m)
				w.add(m)
			}
		}
		habit := drawHabit(t)
		consume := func() {
			delivered := w.qm.Drain(req)
			account.noteDeliveries(nil, delivered)
			for _, m := range delivered {
				w.add(habit.requeue(m))
			}
		}
		if rapid.Bool().Draw(t, "fails during the pass") {
			w.qm.Intercept(func(call sim.Call) sim.Fault {
				if call.Verb == "MQCMIT" {
					return sim.Fault{After: consume}
				}
				return sim.Fault{}
			})
		}
		for passes := 0; w.qm.Depth(w.boq) > 0; passes++ {
			require.Less(t, passes, 200, "something loops")
			w.pass()
			consume()
		}
		for name, life := range account.lives {
			require.Equal(t, life.copies*w.settings.RetryCount, life.deliveries, name)
		}
	})
}

func (w *world) describe(m message.Message) store.Facts {
	return w.worker.Describer.Prepare(m, nil).Facts
}

func (w *world) history(row store.Row) (kinds []string) {
	steps, err := w.store.History(ctx, row)
	require.NoError(w.t, err)
	for _, step := range steps {
		kinds = append(kinds, string(step.Kind)+string(step.RecognisedBy))
	}
	return kinds
}

func TestAMessageKeepsOneRecordThroughRetriesAParkAndAReplay(t *testing.T) {
	onEach(t, nil, func(t *testing.T, w *world) {
		w.add(event(1))
		for _, h := range []habit{{}, {newMsgID: true}, {newMsgID: true, newBody: true}} {
			w.pass()
			w.add(h.requeue(w.qm.Drain(req)[0]))
		}
		require.Equal(t, 1, w.pass().Poison)
		jobs, err := w.store.CreateJobs(ctx, store.JobRequest{Kind: store.Replay})
		require.NoError(t, err)
		require.True(t, w.run(jobs[0].ID).Ended())
		w.bounce()
		assert.Equal(t, 1, w.pass().Retried, "a replay starts its attempts afresh")
		assert.Equal(t, 1, w.job(jobs[0].ID).CameBack, "the job has ended, and still learns of it")
		w.qm.Drain(req)
		w.pass()

		rows := w.rows(store.AllStates)
		require.Len(t, rows, 1)
		assert.Equal(t, store.Recovered, rows[0].State)
		back := string(store.CameBack)
		assert.Equal(t, []string{
			string(store.FirstSeen), "attempt", back + string(store.ByMsgID), "attempt", back + string(store.ByBody),
			"attempt", back + string(store.ByMessageType), "parked", "replay", back + string(store.ByMsgID), "attempt", "recovered",
		}, w.history(rows[0]))

		reports, err := w.store.Reports(ctx, w.now().AddDate(0, 0, -1), time.Time{})
		require.NoError(t, err)
		assert.Equal(t, store.Report{
			QueueRef: rows[0].QueueRef, FirstSeen: 1, Retries: 4, Poison: 1, Replayed: 1, ReplayCameBack: 1,
			Recovered: 1, RecoveredAfter: []store.Recovery{{Attempts: 1, Messages: 1}},
		}, reports[0])
	})
}

func TestAMessageHasRecoveredOnlyOnceItsDestinationHasBeenRead(t *testing.T) {
	onEach(t, nil, func(t *testing.T, w *world) {
		w.add(events(0, 2)...)
		w.pass()
		w.advance(5 * time.Hour)
		w.pass()
		assert.Len(t, w.rows(store.Retried), 2, "nobody reads the request queue")

		delivered := w.qm.Drain(req)
		w.pass()
		assert.Len(t, w.rows(store.Recovered), 2)

		w.add(delivered[0])
		w.pass()
		require.Len(t, w.rows(store.Retried), 1, "it can still come back")
		assert.Equal(t, 2, w.rows(store.Retried)[0].Attempts)
		reports, err := w.store.Reports(ctx, w.now().AddDate(0, 0, -1), time.Time{})
		require.NoError(t, err)
		assert.Equal(t, 1, reports[0].Recovered)
	})
}
