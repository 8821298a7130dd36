package reprocess_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/config"
	"boqd/internal/fault"
	"boqd/internal/message"
	"boqd/internal/mq/sim"
	"boqd/internal/store"
	"boqd/internal/store/storetest"
)

// replay parks messages and records a job for them.
func (w *world) replay(t *testing.T, options store.JobOptions, messages ...message.Message) int64 {
	ids := storetest.Park(t, w.store, w.status().Queue, store.Poison, "test", messages...)
	jobs, err := w.store.CreateJobs(ctx, store.JobRequest{Kind: store.Replay, Filter: store.Filter{IDs: ids}, Options: options})
	require.NoError(t, err)
	return jobs[0].ID
}

func (w *world) job(id int64) store.Job {
	require.NoError(w.t, w.store.Coordinate(ctx))
	job, err := w.store.Job(ctx, id)
	require.NoError(w.t, err)
	return job
}

func (w *world) run(id int64) store.Job {
	require.NoError(w.t, w.tryJobs())
	return w.job(id)
}

// tally is a job's state, and its members that succeeded, failed and were cancelled.
type tally struct {
	state                        store.JobState
	succeeded, failed, cancelled int
}

func tallyOf(j store.Job) tally { return tally{j.State, j.Succeeded, j.Failed, j.Cancelled} }

func TestAReplaySendsEachMessageOnceAndFailsOnlyTheOneRefused(t *testing.T) {
	onEach(t, nil, func(t *testing.T, w *world) {
		w.qm.Define(req, sim.QueueSpec{MaxMessageLength: 1000})
		job := w.run(w.replay(t, store.JobOptions{}, slices.Concat(events(0, 40), []message.Message{padded(event(100), 2000)}, events(40, 3099))...))
		assert.Equal(t, tally{store.Completed, 3099, 1, 0}, tallyOf(job))
		assert.Equal(t, events(0, 3099), w.qm.Drain(req))
		assert.Zero(t, w.qm.Depth(w.boq), "no receipt is left")
		failures, err := w.store.Members(ctx, job, store.Failed, 0, 10)
		require.NoError(t, err)
		assert.Contains(t, failures[0].Reason, "2030")
		assert.Equal(t, w.rows(store.Poison)[0].ID, failures[0].MessageID)
	})
}

func TestAnAllOrNoneReplay(t *testing.T) {
	w := onSQLite(t, nil)
	w.qm.Define(req, sim.QueueSpec{MaxMessageLength: 1000, MaxDepth: 10})
	options := store.JobOptions{AllOrNone: true}
	assert.Equal(t, tally{store.JobFailed, 0, 1, 2}, tallyOf(w.run(w.replay(t, options, event(1), padded(event(2), 2000), event(3)))))
	assert.Equal(t, tally{store.JobFailed, 0, 9, 0}, tallyOf(w.run(w.replay(t, options, events(0, 9)...))), "it could never fit")
	assert.Zero(t, w.qm.Depth(req))

	w.qm.Add(req, event(99))
	id := w.replay(t, options, events(0, 8)...)
	assert.Equal(t, tally{store.Running, 0, 0, 0}, tallyOf(w.run(id)), "it waits until all fit")
	w.qm.Drain(req)
	w.advance(time.Minute)
	assert.Equal(t, tally{store.Completed, 8, 0, 0}, tallyOf(w.run(id)))
}

func TestAReplayRestoresTheExpiryUnlessToldNotTo(t *testing.T) {
	w := onSQLite(t, func(s *config.Settings) { s.AllowedQueues = []string{"OTHER"} })
	w.qm.Define("OTHER", sim.QueueSpec{})
	m := event(1)
	m.Descriptor.Expiry = 9000
	assert.Equal(t, 1, w.run(w.replay(t, store.JobOptions{To: "OTHER"}, m)).WithExpiry)
	assert.Equal(t, []message.Message{m}, w.qm.Drain("OTHER"))
	w.run(w.replay(t, store.JobOptions{To: w.boq, NoExpiry: true}, m))
	assert.Equal(t, events(1, 2), w.qm.Drain(w.boq))
}

func TestABlockedReplayLeavesTheCountsOfItsKeyAlone(t *testing.T) {
	w := onSQLite(t, func(s *config.Settings) { s.AllowedQueues = []string{"OTHER"} })
	w.qm.Define("OTHER", sim.QueueSpec{InhibitPut: true, Deny: sim.AuthInquire})
	id := w.replay(t, store.JobOptions{To: "OTHER", TimeoutSeconds: 3600}, event(7))
	w.add(event(7))
	retries := 0
	for range 10 {
		require.Equal(t, store.Running, w.run(id).State)
		retries += w.pass().Retried
		w.bounce()
	}
	assert.Equal(t, 3, retries)
}

func TestAReplayGoesOutInTheOrderOfFirstSight(t *testing.T) {
	onEach(t, func(s *config.Settings) { s.RetryCount = 1 }, func(t *testing.T, w *world) {
		w.add(events(0, 5)...)
		w.pass()
		for _, m := range slices.Backward(w.qm.Drain(req)) {
			w.add(m)
			require.Equal(t, 1, w.pass().Poison)
		}
		jobs, err := w.store.CreateJobs(ctx, store.JobRequest{Kind: store.Replay})
		require.NoError(t, err)
		w.run(jobs[0].ID)
		assert.Equal(t, events(0, 5), w.qm.Drain(req))
	})
}

func TestARowThatCannotBeDecodedFailsAlone(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		url := engine.URL(t)
		w := newWorld(t, storetest.Open(t, url), nil)
		id := w.replay(t, store.JobOptions{}, events(0, 3)...)
		_, err := storetest.SQL(t, url).Exec(`UPDATE message_data SET descriptor = substr(descriptor, 1, 9) WHERE message_id = 2`)
		require.NoError(t, err)
		w.add(event(9))
		assert.Equal(t, 1, w.pass().Retried)
		assert.Equal(t, tally{store.Completed, 2, 1, 0}, tallyOf(w.run(id)))
		assert.ElementsMatch(t, []message.Message{event(0), event(2), event(9)}, w.qm.Drain(req))
		assert.Nil(t, w.status().Fault)
	})
}

// The receipt of a batch that went out is on the other queue manager.
func TestAnInterruptedBatchIsInDoubtOnAnotherQueueManager(t *testing.T) {
	w := onSQLite(t, nil)
	id := w.replay(t, store.JobOptions{}, event(1))
	w.failOnce(1, verb("MQCMIT"), sim.Fault{Cut: sim.CutAfter})
	require.Error(t, w.tryJobs())
	require.Equal(t, 1, w.qm.Depth(req))

	w.qm = sim.New("QM1")
	w.qm.Define(req, sim.QueueSpec{})
	w.qm.Define(w.boq, sim.QueueSpec{})
	assert.Equal(t, store.JobInDoubt, w.run(id).State)
	assert.Zero(t, w.qm.Depth(req))
}

func TestAnInterruptedBatchIsSettledByItsReceipt(t *testing.T) {
	for name, cut := range map[string]sim.CutPoint{"backed out": sim.CutBefore, "committed": sim.CutAfter} {
		t.Run(name, func(t *testing.T) {
			onEach(t, nil, func(t *testing.T, w *world) {
				id := w.replay(t, store.JobOptions{Rate: 3}, events(0, 5)...)
				w.failOnce(1, verb("MQCMIT"), sim.Fault{Cut: cut})
				require.Error(t, w.tryJobs())

				require.NoError(t, w.store.CancelJob(ctx, id, store.Actor{}))
				assert.Equal(t, tally{store.Stopping, 0, 0, 2}, tallyOf(w.job(id)))
				w.advance(1000 * time.Hour)
				expired, err := w.store.Expire(ctx, w.queueID)
				require.NoError(t, err)
				assert.Zero(t, expired.Deleted)

				result := w.pass()
				assert.Zero(t, result.Depth+result.DeadLetter)
				sent := len(w.qm.Drain(req))
				assert.Equal(t, map[sim.CutPoint]int{sim.CutAfter: 3}[cut], sent)
				assert.Equal(t, tally{store.Cancelled, sent, 0, 5 - sent}, tallyOf(w.job(id)))
			})
		})
	}
}

func TestAnInterruptedBatchWithoutAReceiptIsInDoubt(t *testing.T) {
	onEach(t, nil, func(t *testing.T, w *world) {
		w.qm.Define(w.boq, sim.QueueSpec{Deny: sim.AuthPut})
		for n, sent := range []bool{true, false} {
			id := w.replay(t, store.JobOptions{}, event(n))
			w.failOnce(1, verb("MQCMIT"), sim.Fault{Cut: sim.CutAfter})
			require.Error(t, w.tryJobs())
			assert.Equal(t, store.JobInDoubt, w.run(id).State)
			w.pass()
			assert.Len(t, w.qm.Drain(req), 1, "it is not sent again")
			assert.Equal(t, fault.NoReceipts, w.status().Notices[0].Kind)

			require.NoError(t, w.store.ResolveJob(ctx, id, sent, store.Actor{}))
			assert.Equal(t, tally{store.Completed, 1 - n, n, 0}, tallyOf(w.job(id)))
			assert.Len(t, w.rows(store.Poison), n)
		}
	})
}

func TestOnlyAFullQueueOrAPauseStopsAJobsTimeout(t *testing.T) {
	w := onSQLite(t, nil)
	w.qm.Define(req, sim.QueueSpec{MaxDepth: 5})
	id := w.replay(t, store.JobOptions{TimeoutSeconds: 100}, events(0, 10)...)
	wait := func() (job store.Job) {
		for range 4 {
			job = w.run(id)
			w.advance(time.Minute)
		}
		return job
	}
	assert.Equal(t, tally{store.Running, 4, 0, 0}, tallyOf(wait()))
	assert.EqualValues(t, fault.FillLimit, w.job(id).Status)

	w.qm.Drain(req)
	require.NoError(t, w.store.SetPaused(ctx, w.boq, true, store.Actor{}))
	assert.Equal(t, tally{store.Running, 4, 0, 0}, tallyOf(wait()))

	require.NoError(t, w.store.SetPaused(ctx, w.boq, false, store.Actor{}))
	w.qm.Define(req, sim.QueueSpec{InhibitPut: true})
	assert.Equal(t, tally{store.TimedOut, 4, 0, 6}, tallyOf(wait()))
	assert.Len(t, w.rows(store.Poison), 6)
}

func TestAJobPastItsTimeoutSendsNothingMore(t *testing.T) {
	w := onSQLite(t, nil)
	id := w.replay(t, store.JobOptions{}, event(1))
	w.advance(time.Hour)
	assert.Equal(t, tally{store.TimedOut, 0, 0, 1}, tallyOf(w.run(id)))
	assert.Zero(t, w.qm.Depth(req))
}

func TestJobsTakeTurns(t *testing.T) {
	w := onSQLite(t, func(s *config.Settings) { s.MaxBatchBytes = 1024 })
	big := func(numbers ...int) (messages []message.Message) {
		for _, n := range numbers {
			messages = append(messages, padded(event(n), 1000))
		}
		return messages
	}
	w.replay(t, store.JobOptions{}, big(0, 2, 4)...)
	w.run(w.replay(t, store.JobOptions{}, big(1, 3)...))
	assert.Equal(t, big(0, 1, 2, 3, 4), w.qm.Drain(req))
}
