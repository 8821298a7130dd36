package webhook

import (
	"testing"
	"time"

	"boqd/internal/fault"
	"boqd/internal/message/compose"
	"boqd/internal/store"
	"boqd/internal/store/storetest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var operator = store.Actor{Name: "<!here>", Note: "<!channel>"}

func (f *fixture) act(kind store.JobKind, ids []int64) store.Job {
	jobs, err := f.store.CreateJobs(f.t.Context(), store.JobRequest{Kind: kind, Filter: store.Filter{IDs: ids}, By: operator})
	require.NoError(f.t, err)
	return jobs[0]
}

func (f *fixture) parkOne() []int64 {
	return storetest.Park(f.t, f.store, f.queue, store.Poison, "kept failing", compose.Text("failing"))
}

func TestEventsAreWordedAndSentInOrder(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		f := setUp(t, engine)
		f.add(store.MessagesParked, store.EventData{Messages: 1})
		f.add(store.QueuePaused, store.EventData{})
		f.add(store.JobFinished, store.EventData{Kind: store.Replay, State: store.Completed, Messages: 3, Succeeded: 2, Failed: 1})
		f.add(store.QueueBlocked, store.EventData{Fault: fault.New(fault.QueueMissing, "<!channel>", nil)})
		f.add(store.QueueRecovered, store.EventData{})
		f.add(store.RowsExpiring, store.EventData{Messages: 4})

		got := f.after(time.Second)
		require.Len(t, got, 5)
		for i, text := range []string{"1 message parked.", "2 of 3 messages succeeded, 1 failed", "Queue (!channel) does not exist", "no longer", "4 messages will expire"} {
			assert.Contains(t, got[i].Text, text)
		}
		assert.JSONEq(t, `{"type": "messages.parked", "timestamp": "2027-01-02T10:00:00Z",
			"text": "A.BOQ on QM1: 1 message parked. https://ops.example/dashboard",
			"data": {"queue_manager": "QM1", "queue": "A.BOQ", "messages": 1, "dashboard": "https://ops.example/dashboard"}}`, got[0].body)
		assert.Empty(t, f.after(time.Hour))
	})
}

func TestARestoreIsAnnouncedWithTheJobsThatItPaused(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		f := setUp(t, engine)
		job := f.act(store.Replay, f.parkOne())
		// The backup is of another database, and older than the webhook.
		_, err := storetest.SQL(t, f.databaseURL).Exec(`UPDATE queue SET database_id = 'another'; DELETE FROM webhook_cursor`)
		require.NoError(t, err)
		f.now = f.now.Add(time.Hour)
		f.start()

		got := append(f.after(time.Second), f.after(time.Second)...)
		require.Len(t, got, 2)
		assert.Equal(t, store.DatabaseRestored, got[0].Type)
		assert.Contains(t, got[0].Text, "1 job paused")
		assert.Equal(t, store.JobPaused, got[1].Type)
		assert.Equal(t, job.ID, got[1].Data.JobID)
		assert.Equal(t, store.StatusRestored, got[1].Data.Status)
	})
}

func TestATrialsPauseIsAnnouncedAndAnOperatorsIsNot(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		f := setUp(t, engine)
		job := f.act(store.Replay, f.parkOne())
		require.NoError(t, f.store.PauseJob(t.Context(), job.ID, operator))
		require.NoError(t, f.store.ResumeJob(t.Context(), job.ID, operator))
		require.Empty(t, f.after(0))

		lease, err := f.store.Acquire(t.Context(), f.queue.QueueID, "")
		require.NoError(t, err)
		require.NoError(t, lease.EndTrial(t.Context(), job.ID, store.StatusTrialFailed))
		f.useChat("slack")
		got := f.after(0)
		require.Len(t, got, 1)
		assert.Contains(t, got[0].Text, "replay job 1 is paused: messages of its trial came back. Mend")
		assert.Contains(t, got[0].body, "<https://ops.example/dashboard/jobs/1|")
	})
}

func TestExpiryIsAnnouncedOnlyOfUnhandledMessages(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		f := setUp(t, engine)
		f.settings.PublicURL = ""
		f.settings.Webhooks[0].Events = []string{"rows.expired", "messages.deleted"}
		expire := func() []string {
			f.now = f.now.AddDate(0, 0, 31)
			done, err := f.store.Expire(t.Context(), f.queue.QueueID)
			require.NoError(t, err)
			require.NotZero(t, done)
			return texts(f.after(0))
		}
		require.NoError(t, f.store.CoordinateJob(t.Context(), f.act(store.Discard, f.parkOne()).ID))
		assert.Empty(t, expire())

		f.parkOne()
		assert.Equal(t, []string{"A.BOQ on QM1: 1 message expired unhandled."}, expire())

		f.parkOne()
		profile := f.queue.Profile
		profile.DeletesPoison = true
		_, err := f.store.Register(t.Context(), "QM1", "A.BOQ", profile, true)
		require.NoError(t, err)
		assert.Equal(t, []string{"A.BOQ on QM1: 2 unhandled messages deleted for good, as the retention settings ask."}, expire())
	})
}
