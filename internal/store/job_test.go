package store_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"boqd/internal/store"
	"boqd/internal/store/storetest"
)

func (f *fixture) job(id int64) store.Job {
	require.NoError(f.t, f.Coordinate(ctx))
	job, err := f.Job(ctx, id)
	require.NoError(f.t, err)
	return job
}

func TestADoubleClickPutsEachRowInOneJob(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.park(store.Poison, events(0, 2500)...)
		var clicks errgroup.Group
		for range 3 {
			clicks.Go(func() error {
				_, err := f.CreateJobs(ctx, store.JobRequest{Kind: store.Replay})
				return err
			})
		}
		if err := clicks.Wait(); err != nil {
			assert.ErrorContains(t, err, "in another job")
		}
		jobs, err := f.LiveJobs(ctx)
		require.NoError(t, err)
		members := 0
		for _, job := range jobs {
			members += job.Total
		}
		assert.Equal(t, 2500, members)
	})
}

func TestMembersAreFixedWhenAJobIsCreated(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.park(store.Poison, events(0, 3)...)
		storetest.Park(t, f.Store, storetest.Queue(t, f.Store, "OTHER.BOQ"), store.Poison, "a reason", events(0, 2)...)
		jobs, err := f.CreateJobs(ctx, store.JobRequest{Kind: store.Discard, By: operator})
		require.NoError(t, err)
		require.Len(t, jobs, 2, "one for each queue")
		late := f.park(store.Poison, events(3, 4)...)
		for _, job := range jobs {
			require.NoError(t, f.ApplyJob(ctx, job.ID))
		}
		assert.Equal(t, late, f.ids(store.Filter{}))
		done := f.job(jobs[0].ID)
		assert.Equal(t, store.Completed, done.State)
		assert.Equal(t, []int{3, 3}, []int{done.Total, done.Succeeded})
	})
}

func TestPauseResumeAndCancel(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		ids := f.park(store.DeadLetter, events(0, 1500)...)
		id := f.act(store.Discard, ids...).ID
		require.NoError(t, f.PauseJob(ctx, id, operator))
		require.NoError(t, f.ApplyJob(ctx, id))
		f.now = f.now.Add(day)
		assert.Equal(t, store.JobIsPaused, f.job(id).State, "a pause does not time out")
		require.NoError(t, f.ResumeJob(ctx, id, operator))
		require.NoError(t, f.CancelJob(ctx, id, operator))

		assert.Equal(t, 1500, f.job(id).Cancelled)
		assert.Equal(t, ids, f.ids(store.Filter{}))
		assert.ErrorContains(t, f.ResumeJob(ctx, id, operator), "is cancelled")
		assert.Equal(t, []store.EventType{store.JobCreated, store.JobPaused, store.JobResumed, store.JobCancelled, store.JobFinished}, f.audit())
		assert.Equal(t, 1500, f.act(store.Replay, ids...).Total, "its rows are free again")
	})
}

func TestAJobWithNoWorkerTimesOut(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		ids := f.park(store.Poison, events(0, 2)...)
		id := f.act(store.Replay, ids...).ID
		f.now = f.now.Add(store.DefaultJobTimeout * time.Second)
		assert.Equal(t, store.Running, f.job(id).State)
		f.now = f.now.Add(time.Second)
		assert.Equal(t, store.TimedOut, f.job(id).State)
		assert.Equal(t, ids, f.ids(store.Filter{State: store.Poison}))
	})
}

func TestRequestsThatCannotBeMet(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		ids := f.park(store.Poison, events(0, 1002)...)
		f.act(store.Replay, ids[0])
		for want, request := range map[string]store.JobRequest{
			"add it to AllowedQueues": {Options: store.JobOptions{To: "SYSTEM.ADMIN.COMMAND.QUEUE"}},
			"at most 1000 messages":   {Options: store.JobOptions{AllOrNone: true}},
			"so none will be":         {Options: store.JobOptions{AllOrNone: true}, Filter: store.Filter{IDs: ids[:2]}},
			"cannot be negative":      {Options: store.JobOptions{Rate: -1}},
			"cannot send them there":  {Options: store.JobOptions{Trial: 1, To: "ORDERS.BOQ"}},
			"still on the queue":      {Filter: store.Filter{State: store.Waiting}},
			"no message matches":      {Filter: store.Filter{Search: "nothing"}},
			"message 9999: not found": {Filter: store.Filter{IDs: []int64{ids[1], 9999}}},
		} {
			request.Kind = store.Replay
			_, err := f.CreateJobs(ctx, request)
			assert.ErrorContains(t, err, want)
		}
	})
}

func TestHistoryNamesWhoActed(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		id := f.park(store.DeadLetter, events(0, 1)...)[0]
		require.NoError(t, f.ApplyJob(ctx, f.act(store.Discard, id).ID))
		f.act(store.Restore, id)
		row, err := f.Row(ctx, id)
		require.NoError(t, err)
		assert.Equal(t, store.DeadLetter, row.State)
		steps, err := f.History(ctx, row)
		require.NoError(t, err)
		require.Len(t, steps, 3)
		assert.Equal(t, store.Step{At: f.now, Kind: "restore", Actor: operator, JobID: 2, Outcome: store.Succeeded}, steps[2])
	})
}
