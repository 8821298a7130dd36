package dashboard

import (
	"net/http"
	"testing"

	"boqd/internal/message/messagetest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestConfirmationNamesEachDestination(t *testing.T) {
	s := newServedSite(t, routePayments)
	s.backOut(orders(1, 3)...)
	s.backOut(orders(90, 2)...)
	s.pass()
	assert.Contains(t, s.read("/dashboard/confirm?action=replay"), "3 → ORDERS.REQ 2 → PAY.REQ")
	assert.NotContains(t, s.read("/dashboard/confirm?action=discard"), "→")

	job := s.post(s.confirmation("action=replay"), "to", paymentQueue).text()
	assert.Contains(t, job, "5 → PAY.REQ")
	assert.NotContains(t, job, requestQueue)
}

func TestConfirmationWarnsOfAnEarlierMessageThatStaysParked(t *testing.T) {
	s := newSite(t)
	s.park("failed", messagetest.Event("10:00", "A-1"), messagetest.Event("10:05", "A-1"), messagetest.Event("10:10", "A-2"))
	for ids, warns := range map[string]bool{"id=2": true, "id=2&id=3": true, "id=1": false, "id=3": false, "id=1&id=2": false} {
		page := s.read("/dashboard/confirm?action=replay&" + ids)
		if warns {
			assert.Contains(t, page, "1 message would overtake an earlier one of the same order that stays parked.", ids)
		} else {
			assert.NotContains(t, page, "stays parked", ids)
		}
	}
}

func TestConfirmationAsksAgainWhenItsMessagesHaveChanged(t *testing.T) {
	s := newSite(t)
	s.park("failed", orders(1, 3)...)
	submit := s.confirmation("action=replay&state=poison")
	s.post(s.confirmation("action=discard&id=2"))

	again := s.post(submit, "note", "fixed in 2.1")
	assert.Equal(t, http.StatusBadRequest, again.status)
	assert.Regexp(t, "Replay 2 messages.*Nothing was done: you confirmed 3 messages", again.text())
	assert.Contains(t, again.html, `value="fixed in 2.1"`)
	require.Len(t, s.allJobs(), 1, "only the discard")

	s.post(s.find(again, confirmationForm))
	assert.Equal(t, 2, s.allJobs()[0].Total)
}

func TestConfirmationTakesNoMessagesThatOtherJobsHaveFreed(t *testing.T) {
	for name, change := range map[string]struct {
		claim string
		free  func(*site)
	}{
		"cancelled": {"replay", func(s *site) { s.post("/dashboard/jobs/1", "action", "cancel") }},
		"restored":  {"discard", func(s *site) { s.post(s.confirmation("action=restore")) }},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.park("other", orders(1, 5)...)
			s.park("failed", orders(6, 3)...)
			s.post(s.confirmation("reason=other&action=" + change.claim))
			submit := s.confirmation("action=replay")
			change.free(s)
			require.Contains(t, s.read("/dashboard/confirm?action=replay"), "Replay 8 messages")

			// Either is safe: to do what was confirmed, or to ask again.
			if answer := s.post(submit); answer.status == http.StatusOK {
				assert.Equal(t, 3, s.allJobs()[0].Total)
			} else {
				assert.Regexp(t, "Replay 8 messages.*Nothing was done", answer.text())
			}
		})
	}
}

func TestASecondClickAfterTheReplayHasEndedSendsNothing(t *testing.T) {
	s := newServedSite(t, parkAtOnce)
	failing := orders(1, 2)
	s.backOut(failing...)
	s.pass()
	submit := s.confirmation("action=replay")
	s.post(submit)
	s.runJobs()
	s.consume(requestQueue, failing...)
	s.pass()

	// The same two are poison again, so the count alone would not tell.
	assert.Regexp(t, "Nothing was done.*See the jobs", s.post(submit).text())
	assert.Len(t, s.allJobs(), 1)
}
