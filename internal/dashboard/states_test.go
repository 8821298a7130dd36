package dashboard

import (
	"net/http"
	"regexp"
	"testing"
	"time"

	"boqd/internal/config"
	"boqd/internal/message/compose"
	"boqd/internal/message/messagetest"
	"boqd/internal/store"
	"boqd/internal/store/storetest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const day = 24 * time.Hour

var actionLink = regexp.MustCompile(`confirm\?action=(\w+)|id="(edit)"`)

// actionsOffered lists the buttons of a message's page.
func actionsOffered(page answer) (actions []string) {
	for _, match := range actionLink.FindAllStringSubmatch(page.html, -1) {
		actions = append(actions, match[1]+match[2])
	}
	return actions
}

func (s *servedSite) expireAfter(d time.Duration) {
	s.advance(d)
	_, err := s.Expire(s.t.Context(), s.queue.QueueID)
	require.NoError(s.t, err)
}

// siteWithEveryState has message N, of order A-N, in each state. It returns their orders by state.
func siteWithEveryState(t *testing.T) (*servedSite, map[store.State][]string) {
	s := newServedSite(t, func(settings *config.Settings) {
		settings.Rules = []config.Rule{{Name: "stay", When: `body contains "A-8" || body contains "A-9"`, Action: config.ActionLeave}}
	})
	s.park("failed", orders(1, 1)...)
	s.expireAfter(31 * day)
	s.park("failed", orders(2, 4)...)
	storetest.Park(t, s.Store, s.queue, store.DeadLetter, "unreadable", orders(6, 1)...)
	s.backOut(orders(7, 2)...)
	s.pass()
	s.consume(requestQueue)
	s.qm.Drain(backoutQueue)
	s.pass()
	s.backOut(orders(9, 2)...)
	s.pass()
	s.post(s.confirmation("action=discard&id=3"))
	s.post(s.confirmation("action=replay&id=4"))
	s.post("/dashboard/messages/5/edit", "step", "send", "body", string(orders(11, 1)[0].Data))
	s.runJobs()
	return s, map[store.State][]string{
		store.Expired: {"A-1"}, store.Poison: {"A-2"}, store.Discarded: {"A-3"}, store.Replayed: {"A-4", "A-11"}, store.Superseded: {"A-5"},
		store.DeadLetter: {"A-6"}, store.Recovered: {"A-7"}, store.Gone: {"A-8"}, store.Waiting: {"A-9"}, store.Retried: {"A-10"},
	}
}

func TestEveryStateHasAListThatCanBeReached(t *testing.T) {
	s, ordersByState := siteWithEveryState(t)
	var links string
	for _, state := range store.States {
		list := s.get("/dashboard/" + string(state))
		require.NotEmpty(t, ordersByState[state], state)
		assert.ElementsMatch(t, ordersByState[state], ordersOn(list), state)
		assert.ElementsMatch(t, ordersByState[state], ordersOn(s.get("/dashboard/search?state="+string(state))), state)
		assert.NotContains(t, s.read("/dashboard/"+string(state)+"?group=type"), "No messages here", state)
		assert.Contains(t, s.post(s.confirmation("action=export&state="+string(state)), "format", "csv").html, ordersByState[state][0], state)
		assert.Regexp(t, `<a [^>]*aria-current="page"`, list.html, "%s has no place in the menu", state)
		links += list.html
	}
	for _, state := range store.States {
		assert.Contains(t, links, `href="/dashboard/`+string(state)+`"`)
	}
	assert.Len(t, ordersOn(s.get("/dashboard/search?state=all")), 11)
}

func TestAMessageOffersOnlyWhatItsStateAllows(t *testing.T) {
	s, _ := siteWithEveryState(t)
	for id, want := range map[string][]string{
		"1":  {"restore", "export", "hold"},
		"2":  {"replay", "edit", "discard", "export", "hold"},
		"3":  {"restore", "export", "hold"},
		"4":  {"export", "hold"},
		"5":  {"export", "hold"},
		"7":  nil,
		"8":  nil,
		"9":  nil,
		"10": nil,
	} {
		for _, language := range []string{"es", "en"} {
			s.header.Set("Accept-Language", language)
			page := s.get("/dashboard/messages/" + id)
			require.Equal(t, http.StatusOK, page.status, id)
			assert.Equal(t, want, actionsOffered(page), id)
			assert.NotContains(t, page.html, "%!", id)
		}
	}
}

func TestAHoldCanBeReleasedAfterTheMessageHasRecovered(t *testing.T) {
	s := newServedSite(t, nil)
	s.park("failed", orders(1, 1)...)
	s.post(s.confirmation("action=hold&id=1"))
	s.post(s.confirmation("action=replay&id=1"))
	s.runJobs()
	s.consume(requestQueue)
	s.pass()
	page := s.get("/dashboard/messages/1")
	assert.Contains(t, page.text(), "Order A-1 Recovered On hold")
	assert.Contains(t, s.read("/dashboard/recovered"), "Replayed after it was parked as: Failed")
	assert.Contains(t, actionsOffered(page), "release")
	assert.Contains(t, s.post(s.confirmation("action=release&id=1")).text(), "Release #3 Completed")
	assert.NotContains(t, s.read("/dashboard/messages/1"), "On hold")
}

func TestWaitingListHasARowForEachMessageWithItsNextAttempt(t *testing.T) {
	s := newServedSite(t, func(settings *config.Settings) {
		settings.SleepDurationBetweenRetries = 600
		settings.MessageKeyStrategy = []string{"business-event"}
		settings.Rules = []config.Rule{{Name: "slow-lane", When: `body contains "keyless"`, Action: config.ActionLeave}}
	})
	twin := messagetest.Event("2027-01-02", "A-1")
	s.backOut(twin, twin, compose.Text("keyless"))
	s.pass()
	s.backOut(orders(2, 1)...)
	s.pass()

	page := s.get("/dashboard/waiting?order=oldest")
	assert.Equal(t, []string{"A-1", "A-1", "A-2"}, ordersOn(page))
	assert.Regexp(t, "Waiting 4 .*A-1 .*Its delay has not passed .*12:10:00 UTC A-1 .*12:10:00 UTC "+
		"Message 3 .*A rule leaves it on the queue slow-lane .*Not set A-2 .*12:11:00 UTC", page.text())
	assert.Contains(t, s.read("/dashboard/search?search=A-1"), "2 matching messages are not parked.")
	assert.Regexp(t, "Stays until.*2027-01-02 12:11:00 UTC", s.read("/dashboard/waiting"))
	assert.Contains(t, s.read("/dashboard/messages/4"), "Stays on the backout queue until 2027-01-02 12:11:00 UTC")
	assert.Contains(t, s.read("/dashboard/confirm?action=export&state=waiting"), "Export 4 messages")
}

func TestASupersededOriginalCannotBeSent(t *testing.T) {
	s := newSite(t)
	s.park("failed", orders(1, 1)...)
	s.post("/dashboard/messages/1/edit", "step", "send", "body", "mended")

	original := s.get("/dashboard/messages/1")
	assert.Regexp(t, "Superseded .*can never be sent.*Edited into message 2", original.text())
	assert.NotRegexp(t, `(action=|value=")(replay|restore|discard)`, original.html+s.get("/dashboard/superseded").html)
	editor := s.get("/dashboard/messages/1/edit")
	assert.NotContains(t, editor.html, "<textarea")
	assert.NotContains(t, editor.text(), "export it")
	for _, action := range []string{"restore", "replay"} {
		assert.NotContains(t, s.get("/dashboard/confirm?id=1&action="+action).html, `id="confirm"`, action)
	}
	assert.Contains(t, s.read("/dashboard/confirm?action=restore"), "Nothing to do")
	assert.Len(t, s.allJobs(), 1)
}

func TestExpiredMessagesAreKeptAndRestored(t *testing.T) {
	s := newServedSite(t, nil)
	s.park("failed", orders(1, 2)...)
	s.expireAfter(31 * day)
	assert.Empty(t, ordersOn(s.get("/dashboard/poison")))
	assert.Contains(t, s.read("/dashboard/audit"), "2 kept as expired")
	assert.Contains(t, s.read("/dashboard/search?search=A-1"), "A-1 Expired")
	overview := s.get("/dashboard")
	assert.Contains(t, overview.text(), "2 messages of ORDERS.BOQ expired with nobody handling them.")

	list := s.get(s.find(overview, `href="([^"]+)">See them`))
	s.post(s.find(s.get(s.find(list, `href="([^"]+)">Restore all`)), confirmationForm))
	assert.Equal(t, []string{"A-2", "A-1"}, ordersOn(s.get("/dashboard/poison")))
	assert.NotContains(t, s.read("/dashboard"), "expired with nobody")
}
