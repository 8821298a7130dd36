package reprocess_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/config"
	"boqd/internal/fault"
	"boqd/internal/message"
	"boqd/internal/mq"
	"boqd/internal/mq/mqi"
	"boqd/internal/mq/sim"
	"boqd/internal/store"
	"boqd/internal/store/storetest"
)

func parkAtOnce(s *config.Settings) { s.RetryCount = 0 }

func TestAMessageThatCannotBeStoredStaysAndBlocksNothing(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		url := engine.URL(t)
		w := newWorld(t, storetest.Open(t, url), parkAtOnce)
		_, err := storetest.SQL(t, url).Exec(map[storetest.Engine]string{
			storetest.Postgres: `ALTER TABLE message_data ADD CHECK (length(data) < 1000)`,
			storetest.SQLite:   `CREATE TRIGGER big BEFORE INSERT ON message_data WHEN length(new.data) >= 1000 BEGIN SELECT raise(ABORT, 'big'); END`,
		}[engine])
		require.NoError(t, err)
		big := padded(event(99), 1000)
		w.add(slices.Concat(events(0, 5), []message.Message{big}, events(5, 9))...)
		assert.Equal(t, 9, w.pass().Poison)
		assert.Len(t, w.rows(store.Poison), 9)
		assert.Equal(t, []message.Message{big}, asSent(w.qm.Messages(w.boq)))
		assert.Equal(t, fault.MessageUnstorable, w.status().Notices[0].Kind)
	})
}

func TestAnInterruptedParkLeavesOneRowForEachTwin(t *testing.T) {
	for name, interrupt := range map[string]sim.Fault{
		"backed out": {Cut: sim.CutBefore}, "committed": {Cut: sim.CutAfter}, "refused": {Reason: mqi.ResourceProblem},
	} {
		t.Run(name, func(t *testing.T) {
			onEach(t, func(s *config.Settings) { s.RetryCount, s.BrowseBatchSize = 0, 2 }, func(t *testing.T, w *world) {
				w.add(event(1), event(1), event(1))
				w.failOnce(1, verb("MQCMIT"), interrupt)
				_, err := w.tryPass()
				require.True(t, mq.InDoubt(err))
				rows := w.rows(store.Poison)
				require.Len(t, rows, 2)
				assert.True(t, rows[0].Unconfirmed)
				_, err = w.store.CreateJobs(ctx, store.JobRequest{Kind: store.Replay, Filter: store.Filter{IDs: []int64{rows[0].ID}}})
				assert.ErrorContains(t, err, "not yet confirmed")

				w.qm.Stop() // which changes every token
				w.qm.Start()
				w.settings.RetryCount = 3
				assert.Equal(t, 1, w.pass().Retried, "the table now says retry, but only for the twin that has no row")
				rows = w.rows(store.Poison)
				require.Len(t, rows, 2)
				assert.False(t, rows[0].Unconfirmed || rows[1].Unconfirmed)
				assert.Zero(t, w.qm.Depth(w.boq))
			})
		})
	}
}

func TestATwinThatWasBackedOutOnItsOwnTakesNoRowOver(t *testing.T) {
	for name, restart := range map[string]bool{"same tokens": false, "new tokens": true} {
		t.Run(name, func(t *testing.T) {
			w := onSQLite(t, func(s *config.Settings) { s.RetryCount, s.BrowseBatchSize, s.SleepDurationBetweenRetries = 0, 1, 60 })
			backedOut := event(1)
			backedOut.Descriptor.BackoutCount = 2
			w.add(event(1), event(2), event(3), backedOut)
			w.pass()
			w.failOnce(1, verb("MQCMIT"), sim.Fault{Cut: sim.CutAfter})
			_, err := w.tryPass()
			require.Error(t, err)
			if restart {
				w.qm.Stop()
				w.qm.Start()
			}
			w.pass()
			w.pass()
			assert.Len(t, w.rows(store.Poison), 4)
		})
	}
}

func TestARowStaysUnconfirmedWhileItsMessageMayBeOneThatCannotBeRead(t *testing.T) {
	w := onSQLite(t, parkAtOnce)
	w.add(padded(event(1), 5000))
	w.failOnce(1, verb("MQCMIT"), sim.Fault{Cut: sim.CutBefore})
	_, err := w.tryPass()
	require.Error(t, err)

	w.qm.Configure(sim.ManagerSpec{ChannelMaxMessageLength: 2000})
	w.pass()
	require.Equal(t, 1, w.qm.Depth(w.boq))
	assert.True(t, w.rows(store.Poison)[0].Unconfirmed, "a replay now would double it")

	w.qm.Configure(sim.ManagerSpec{})
	w.qm.CutAll()
	_, _ = w.tryPass() // finds its connections cut
	w.pass()
	rows := w.rows(store.Poison)
	require.Len(t, rows, 1)
	assert.False(t, rows[0].Unconfirmed)
	assert.Zero(t, w.qm.Depth(w.boq))
}

// SQLite has one writer, so there an open transaction would hold up every other queue too.
func TestNoTransactionIsOpenDuringAnMQCall(t *testing.T) {
	onEach(t, func(s *config.Settings) { s.RetryCount, s.BrowseBatchSize = 0, 30 }, func(t *testing.T, w *world) {
		id := w.replay(t, store.JobOptions{}, event(99))
		w.add(events(0, 40)...)
		w.qm.Intercept(func(call sim.Call) sim.Fault {
			patient, cancel := context.WithTimeout(ctx, 10*time.Second)
			defer cancel()
			if !assert.NoError(t, w.store.RequestPass(patient, w.boq, store.Actor{}), "the queue is locked during %s", call.Verb) {
				return sim.Fault{Cut: sim.CutBefore}
			}
			return sim.Fault{}
		})
		assert.Equal(t, 40, w.pass().Poison)
		assert.Equal(t, store.Completed, w.run(id).State)
	})
}
