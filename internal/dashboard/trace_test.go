package dashboard

import (
	"net/url"
	"testing"

	"boqd/internal/config"
	"boqd/internal/message/messagetest"

	"github.com/stretchr/testify/assert"
)

func TestTraceTellsRecoveredFromUnreadFromUnknown(t *testing.T) {
	s := newServedSite(t, nil)
	s.backOut(orders(1, 1)...)
	s.pass()
	s.consume(requestQueue)
	s.pass()
	s.backOut(orders(2, 1)...)
	s.pass()
	s.pass()

	answers := map[string]string{
		"A-1": "Recovered: it has not come back",
		"A-2": "It may still be on its destination or with its consumer",
		"A-3": "boqd has no record of",
	}
	for _, path := range []string{"/dashboard/trace?value=", "/dashboard/search?search="} {
		for order := range answers {
			page := s.read(path + order)
			for other, answer := range answers {
				if other == order {
					assert.Contains(t, page, answer, path+order)
				} else {
					assert.NotContains(t, page, answer, path+order)
				}
			}
		}
	}
	assert.Contains(t, s.read(s.find(s.get("/dashboard/poison?search=A-1"), `href="([^"]*trace\?[^"]+)"`)), answers["A-1"])
}

func TestTraceFollowsAMessageThroughItsReplay(t *testing.T) {
	s := newServedSite(t, func(settings *config.Settings) { settings.RetryCount = 1 })
	order := orders(1, 1)
	copy(order[0].Descriptor.MsgID[:], "first")
	s.backOut(order...)
	s.pass()
	s.consume(requestQueue, order...)
	s.pass()
	s.post(s.confirmation("action=replay&id=1"), "note", "fixed in 2.1")
	s.runJobs()
	s.consume(requestQueue, order...)
	s.pass()

	page := s.read("/dashboard/trace?value=A-1")
	assert.Regexp(t, "First seen on the backout queue 2027-01-02 12:00:00 UTC "+
		"Retry 1 → ORDERS.REQ .*Came back to the backout queue .*recognised by its MsgId Parked Still failing after all its retries .*"+
		"Replay #1 → ORDERS.REQ Sent .*local fixed in 2.1 Came back to the backout queue .*Retry 1 ", page)
	assert.Equal(t, []string{"Message 1"}, messagesOn(page), "what came back is the same message")
}

func TestTraceHasAStoryForEachMessageOfAnOrder(t *testing.T) {
	s := newSite(t)
	for range storiesPerPage + 1 {
		s.park("failed", messagetest.Event("2027-01-02", "A-1"))
	}
	first := s.get("/dashboard/trace?value=A-1")
	assert.Len(t, messagesOn(first.text()), storiesPerPage)
	assert.Equal(t, []string{"Message 21"}, messagesOn(s.read(s.find(first, `rel="next" href="([^"]+)"`))))
}

func TestTraceTakesAnyInput(t *testing.T) {
	s := newSite(t)
	for _, blank := range []string{"", "%20%20"} {
		assert.NotContains(t, s.read("/dashboard/trace?value="+blank), "no record")
	}
	for _, value := range []string{`"><b>x</b>`, "100%", "a\x00b", "\xff"} {
		page := s.get("/dashboard/trace?value=" + url.QueryEscape(value))
		assert.Contains(t, page.text(), "boqd has no record of", value)
		assert.NotRegexp(t, "<b>x|%!", page.html)
	}
}
