//go:build ibmmq && !containers

package e2e

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

const replayConfirmation = "/dashboard/confirm?action=replay&state=poison"

type jobPreview struct {
	Eligible     int
	Mark         json.RawMessage `json:"max_id"`
	Destinations []destinationCount
}

func previewReplay(t *testing.T, daemon *rig.Daemon) jobPreview {
	t.Helper()
	status, body := daemon.Post("/api/v1/jobs/preview?state=poison", "application/json", `{"kind": "replay", "all": true}`)
	require.Equal(t, http.StatusOK, status, body)
	return rig.Decode[jobPreview](t, body)[0]
}

// confirm posts the job that was previewed. The mark is opaque, so it may be a number or a string.
func (p jobPreview) confirm(daemon *rig.Daemon, request string) (status int, body string) {
	mark := url.QueryEscape(strings.Trim(string(p.Mark), `"`))
	return daemon.Post("/api/v1/jobs?state=poison&max_id="+mark, "application/json", request)
}

func submitConfirmation(t *testing.T, daemon *rig.Daemon, page string) (status int, body string) {
	t.Helper()
	form := confirmationForm.FindStringSubmatch(page)
	require.NotNil(t, form)
	return daemon.Post(html.UnescapeString(form[1]), "application/x-www-form-urlencoded", "note=checked")
}

// newPausedQueue returns poison messages with their ids, oldest first, and a daemon that replays nothing yet.
func newPausedQueue(t *testing.T, engine storetest.Engine, messages int) (l *ledger, daemon *rig.Daemon, ids []string) {
	l = newParked(t, engine, events(messages))
	l.Run("pause")
	for _, r := range rig.JSON[row](l.Program, "list", "--oldest-first") {
		ids = append(ids, fmt.Sprint(r.ID))
	}
	return l, l.Daemon(), ids
}

// finishJobs returns the orders that the jobs of a paused queue send.
func (l *ledger) finishJobs(daemon *rig.Daemon) []string {
	daemon.Stop()
	l.Run("resume")
	l.Run("run", "--once")
	return ordersIn(l.receive())
}

func TestConfirmationTakesOnlyWhatItCounted(t *testing.T) {
	// Each shows a count of three, and returns the way to confirm it.
	ways := map[string]func(*testing.T, *rig.Daemon) (confirm func() (int, string)){
		"dashboard": func(t *testing.T, daemon *rig.Daemon) func() (int, string) {
			page := fetch(t, daemon, replayConfirmation)
			require.Contains(t, page, "Replay 3 messages")
			return func() (int, string) { return submitConfirmation(t, daemon, page) }
		},
		"API": func(t *testing.T, daemon *rig.Daemon) func() (int, string) {
			preview := previewReplay(t, daemon)
			require.Equal(t, 3, preview.Eligible)
			return func() (int, string) { return preview.confirm(daemon, `{"kind": "replay", "all": true}`) }
		},
	}
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		for name, show := range ways {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				l, daemon, ids := newPausedQueue(t, engine, 8)
				otherJob := startJob(l.Program, "replay", ids[0], ids[1], ids[2])
				l.Run("discard", ids[3], ids[4], "--wait")
				confirm := show(t, daemon)

				l.Run("jobs", "cancel", otherJob)
				rig.Await(t, "the other job has let its rows go", func() bool { return reportOf(l.Program, otherJob).State == "cancelled" })
				l.Run("restore", ids[3], ids[4], "--wait")
				status, body := confirm()
				require.Less(t, status, http.StatusMultipleChoices, body)
				assert.Equal(t, ordersIn(events(8)[5:]), l.finishJobs(daemon))
			})
		}
	})
}

// Such a message may have had its id since it was first seen, before those that were counted.
func TestConfirmationLeavesOutAMessageThatWasStillInRetry(t *testing.T) {
	t.Parallel()
	l := newLedger(t, storetest.SQLite.URL(t), 0, nil)
	l.send(event("LATE"))
	l.With(rig.Settings{"RetryCount": "1"}).Run("run", "--once")
	withConsumer := l.receive()
	l.send(events(2)...)
	daemon := l.Daemon()
	rig.Await(t, "its pass has ended", func() bool { return len(daemon.Logged("pass")) > 0 })
	page := fetch(t, daemon, replayConfirmation)
	require.Contains(t, page, "Replay 2 messages")

	l.backOut(withConsumer...)
	l.Run("pass")
	rig.Await(t, "it is parked too", func() bool { return len(daemon.Logged("pass")) > 1 })
	l.Run("pause")
	status, body := submitConfirmation(t, daemon, page)
	require.Equal(t, http.StatusOK, status, body)
	assert.Equal(t, ordersIn(events(2)), l.finishJobs(daemon))
}

func TestDashboardAsksAgainWhenFewerAreLeft(t *testing.T) {
	t.Parallel()
	l, daemon, ids := newPausedQueue(t, storetest.SQLite, 3)
	page := fetch(t, daemon, replayConfirmation)
	l.Run("discard", ids[0], "--wait")

	status, page := submitConfirmation(t, daemon, page)
	require.Equal(t, http.StatusBadRequest, status, "three were confirmed, and two are left")
	require.Contains(t, page, "Replay 2 messages")
	assert.Zero(t, count(t, l.db, "job WHERE kind = 'replay' AND finished_at = 0"))

	status, page = submitConfirmation(t, daemon, page)
	require.Equal(t, http.StatusOK, status, page)
	assert.Equal(t, ordersIn(events(3)[1:]), l.finishJobs(daemon))
}

func TestAPIRefusesAConfirmedCountThatNoLongerHolds(t *testing.T) {
	t.Parallel()
	l, daemon, ids := newPausedQueue(t, storetest.SQLite, 3)
	preview := previewReplay(t, daemon)
	l.Run("discard", ids[0], "--wait")

	status, body := preview.confirm(daemon, `{"kind": "replay", "all": true, "confirmed": 3}`)
	require.Equal(t, http.StatusUnprocessableEntity, status, body)
	assert.Zero(t, count(t, l.db, "job WHERE kind = 'replay' AND finished_at = 0"))

	status, body = previewReplay(t, daemon).confirm(daemon, `{"kind": "replay", "all": true, "confirmed": 2}`)
	require.Equal(t, http.StatusCreated, status, body)
	assert.Equal(t, ordersIn(events(3)[1:]), l.finishJobs(daemon))
}
