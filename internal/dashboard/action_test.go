package dashboard

import (
	"io"
	"net/http"
	"net/url"
	"testing"
	"time"

	"boqd/internal/store"
	"boqd/internal/store/storetest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestConfirmationStatesTheCountAndKeepsToIt(t *testing.T) {
	s := newSite(t)
	messages := orders(1, 3)
	messages[0].Descriptor.Expiry = 600
	s.park("failed", messages...)
	s.park("other", orders(4, 1)...)
	const query = "action=replay&state=poison&reason=failed"
	page := s.read("/dashboard/confirm?" + query)
	assert.Contains(t, page, "Replay 3 messages")
	assert.Contains(t, page, "The sender set an expiry on 1 message")

	submit := s.confirmation(query)
	s.park("failed", orders(5, 2)...)
	refused := s.post(submit, "rate", "5", "all_or_none", "on", "note", "fixed in 2.1")
	assert.Equal(t, http.StatusBadRequest, refused.status)
	assert.Regexp(t, "Replay 3 messages.*cannot have a rate", refused.text())
	assert.Contains(t, refused.html, `value="fixed in 2.1"`)

	assert.Equal(t, "/dashboard/jobs/1", s.post(submit, "rate", "5", "trial", "1", "no_expiry", "on", "note", "fixed in 2.1").path)
	assert.Contains(t, s.post(submit).text(), "Nothing was done", "a second click")
	jobs := s.allJobs()
	require.Len(t, jobs, 1)
	assert.Equal(t, 3, jobs[0].Total)
	assert.Equal(t, store.Actor{Name: "local", Note: "fixed in 2.1"}, jobs[0].Actor)
	assert.Equal(t, store.JobOptions{
		Rate: 5, Trial: 1, NoExpiry: true, TrialWaitSeconds: store.DefaultTrialWait, TimeoutSeconds: store.DefaultJobTimeout,
	}, jobs[0].Options)
}

func TestNothingIsDoneWithoutTicksOrAConfirmation(t *testing.T) {
	s := newSite(t)
	s.park("failed", orders(1, 3)...)
	assert.Contains(t, s.get("/dashboard/confirm?action=discard&ticked=1&state=poison").text(), "Tick at least one")
	assert.Contains(t, s.post("/dashboard/confirm?action=discard").text(), "Check the count")
	assert.Empty(t, s.allJobs())
}

func TestTickedRowsAreDiscardedRestoredHeldAndReleased(t *testing.T) {
	s := newSite(t)
	s.park("failed", orders(1, 3)...)
	s.post(s.confirmation("action=discard&ticked=1&id=1&id=3"))
	assert.Equal(t, []string{"A-3", "A-1"}, ordersOn(s.get("/dashboard/discarded")))
	s.post(s.confirmation("action=restore&id=1"))
	s.post(s.confirmation("action=hold&state=poison"))
	s.post(s.confirmation("action=release&id=2"))
	assert.Equal(t, []string{"A-1"}, ordersOn(s.get("/dashboard/poison?held=true")))
	assert.Regexp(t, "Parked .*Discard #1 Succeeded .*local .*Restore #2 .*Hold #3", s.read("/dashboard/messages/1"))
}

func TestJobIsPausedResumedResolvedAndCancelled(t *testing.T) {
	s := newSite(t)
	ctx := t.Context()
	s.park("failed", orders(1, 4)...)
	job := s.post(s.confirmation("action=replay")).path
	assert.Contains(t, s.post(job, "action", "pause").text(), "Replay #1 Paused")
	assert.Contains(t, s.read("/dashboard"), "Job 1 is paused.")
	assert.Contains(t, s.post(job, "action", "pause").text(), "That cannot be done Job 1 is paused")
	assert.Contains(t, s.post(job, "action", "resume").text(), "Replay #1 Running")

	lease, err := s.Acquire(ctx, s.queue.QueueID, "")
	require.NoError(t, err)
	for id, answer := range []string{"sent", "not-sent"} {
		batch := store.ReplayBatch{JobID: 1, FirstID: int64(id + 1), LastID: int64(id + 1)}
		require.NoError(t, lease.BeginBatch(ctx, batch, nil))
		require.NoError(t, lease.SettleBatch(ctx, batch, store.InDoubt))
		require.NoError(t, s.Coordinate(ctx))
		assert.Contains(t, s.read("/dashboard"), "1 message of job 1 is in doubt.")
		assert.Contains(t, s.read(job), "It was sent It was not sent")
		s.post(job, "action", answer)
	}
	ended := s.post(job, "action", "cancel")
	assert.Contains(t, ended.text(), "Sent1 Came back0 Not back1 Failed1 Cancelled2 Pending0")
	assert.Contains(t, ended.text(), "A-2An operator found that it was not sent")
	s.Now = func() time.Time { return time.Now().Add(returnsWatched) }
	assert.NotContains(t, s.get(job).html, "data-refresh")
}

func TestAnExportThatBreaksOffDoesNotLookComplete(t *testing.T) {
	s := newSite(t)
	s.park("failed", orders(1, 500)...)
	submit := s.confirmation("action=export")
	// The export's last step, its line in the audit log, comes after the rows have gone out.
	_, err := storetest.SQL(t, s.databaseURL).ExecContext(t.Context(),
		`CREATE TRIGGER refuse BEFORE INSERT ON event BEGIN SELECT RAISE(ABORT, 'disk trouble'); END`)
	require.NoError(t, err)

	response, err := s.server.Client().PostForm(s.server.URL+submit, url.Values{"format": {"jsonl"}})
	require.NoError(t, err)
	defer response.Body.Close()
	_, err = io.ReadAll(response.Body)
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
}
