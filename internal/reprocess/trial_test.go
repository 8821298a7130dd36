package reprocess_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/fault"
	"boqd/internal/mq/sim"
	"boqd/internal/store"
)

// runFor gives a job a turn each minute.
func (w *world) runFor(minutes int, id int64) store.Job {
	for range minutes {
		w.run(id)
		w.advance(time.Minute)
	}
	return w.run(id)
}

func TestATrialPausesItsJobIfMessagesComeBack(t *testing.T) {
	for name, consume := range map[string]func(*world){
		"unseen by a pass":  func(w *world) { w.bounce() },
		"and retried since": func(w *world) { w.bounce(); w.pass() },
		"changed":           func(w *world) { w.add(habit{true, true}.requeue(w.qm.Drain(req)[0])) },
	} {
		t.Run(name, func(t *testing.T) {
			onEach(t, nil, func(t *testing.T, w *world) {
				id := w.replay(t, store.JobOptions{Trial: 2, TrialWaitSeconds: 90}, events(0, 10)...)
				w.run(id)
				consume(w)
				job := w.runFor(2, id)
				assert.Equal(t, tally{store.JobIsPaused, 2, 0, 0}, tallyOf(job))
				assert.Equal(t, store.StatusTrialFailed, job.Status)
				require.NoError(t, w.store.ResumeJob(ctx, id, store.Actor{}))
				assert.Equal(t, tally{store.Completed, 10, 0, 0}, tallyOf(w.runFor(1, id)))
			})
		})
	}
}

func TestATrialPassesOnlyOnceItsMessagesHaveLeftAndStayedAway(t *testing.T) {
	onEach(t, nil, func(t *testing.T, w *world) {
		id := w.replay(t, store.JobOptions{Trial: 2, TrialWaitSeconds: 150, TimeoutSeconds: 3600}, events(0, 10)...)
		job := w.runFor(10, id)
		assert.Equal(t, tally{store.Running, 2, 0, 0}, tallyOf(job), "no consumer is running")
		assert.EqualValues(t, fault.TrialUnread, job.Status)

		w.qm.Drain(req)
		assert.Equal(t, store.StatusTrialWaiting, w.runFor(2, id).Status)
		assert.Equal(t, tally{store.Completed, 10, 0, 0}, tallyOf(w.runFor(2, id)))
	})
}

func TestATrialThatCannotBeWatchedAsks(t *testing.T) {
	w := onSQLite(t, nil)
	w.qm.Define(req, sim.QueueSpec{Deny: sim.AuthInquire})
	job := w.runFor(3, w.replay(t, store.JobOptions{Trial: 2}, events(0, 10)...))
	assert.Equal(t, tally{store.JobIsPaused, 2, 0, 0}, tallyOf(job))
	assert.Equal(t, store.StatusTrialUnverified, job.Status)
}
