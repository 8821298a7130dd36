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
			assert.ErrorContains(t, err, "another job")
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
		jobs, err := f.CreateJobs(ctx, store.JobRequest{Kind: store.Replay, By: operator})
		require.NoError(t, err)
		require.Len(t, jobs, 2, "one for each queue")
		late := f.park(store.Poison, events(3, 4)...)
		assert.Equal(t, 1, f.act(store.Discard, late...).Succeeded, "the replay has no claim on it")
		assert.Equal(t, 3, f.job(jobs[0].ID).Total)
	})
}

func TestAJobEndsWithEveryMemberCounted(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		job := f.act(store.Discard, f.park(store.Poison, events(0, 2001)...)...)
		assert.Equal(t, store.Completed, job.State)
		assert.Equal(t, []int{2001, 2001, 0}, []int{job.Total, job.Succeeded, job.Pending()})
		events, err := f.Audit(ctx, 0, 1)
		require.NoError(t, err)
		assert.Equal(t, store.JobFinished, events[0].Type)
		assert.Equal(t, 2001, events[0].Data.Succeeded)
	})
}

func TestAnInterruptedCancelIsFinishedByAnyInstance(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		for _, messages := range []int{3, 1500} {
			ids := f.park(store.Poison, events(0, messages)...)
			id := f.act(store.Replay, ids...).ID
			// This is all that a cancel's first transaction does to the job.
			_, err := storetest.SQL(t, f.url).Exec(`UPDATE job SET state = 'stopping', ending_as = 'cancelled' WHERE finished_at = 0`)
			require.NoError(t, err)
			job := f.job(id)
			assert.Equal(t, store.Cancelled, job.State)
			assert.Equal(t, messages, job.Cancelled)
		}
	})
}

func TestAJobTakesNothingThatItsPreviewDidNotCount(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		ids := f.park(store.Poison, events(0, 10)...)
		other := f.act(store.Replay, ids[:5]...)
		f.act(store.Discard, ids[5:7]...)
		request := store.JobRequest{Kind: store.Replay}
		preview, err := f.Preview(ctx, request)
		require.NoError(t, err)
		require.Equal(t, 3, preview.Eligible)

		require.NoError(t, f.CancelJob(ctx, other.ID, operator))
		f.act(store.Restore, ids[5:7]...)
		f.park(store.Poison, events(10, 12)...)
		request.Filter.MaxID, request.Confirmed = preview.MaxID, preview.Eligible
		jobs, err := f.CreateJobs(ctx, request)
		require.NoError(t, err)
		members, err := f.Members(ctx, jobs[0], store.Pending, 0, 100)
		require.NoError(t, err)
		require.Len(t, members, 3)
		assert.Equal(t, ids[7], members[0].MessageID)
	})
}

func TestAPreviewSaysWhenAnEarlierMessageOfAnOrderStaysParked(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		created := f.park(store.Poison, events(0, 2)...)
		paid := f.park(store.DeadLetter, events(0, 3)...)
		for name, c := range map[string]struct {
			filter store.Filter
			want   int
		}{
			"the later ones by id":    {store.Filter{IDs: paid}, 2},
			"the later ones by state": {store.Filter{State: store.DeadLetter}, 2},
			"the earlier ones":        {store.Filter{IDs: created}, 0},
			"one whole order":         {store.Filter{Search: "A-1"}, 0},
			"everything":              {store.Filter{}, 0},
		} {
			preview, err := f.Preview(ctx, store.JobRequest{Kind: store.Replay, Filter: c.filter})
			require.NoError(t, err)
			assert.Equal(t, c.want, preview.OutOfOrder, name)
		}
	})
}

func TestPauseResumeAndCancel(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		ids := f.park(store.DeadLetter, events(0, 1500)...)
		id := f.act(store.Replay, ids...).ID
		require.NoError(t, f.PauseJob(ctx, id, operator))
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
		f.act(store.Discard, id)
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
