package dashboard

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnEndedReplayShowsWhatCameBack(t *testing.T) {
	s := newServedSite(t, routePayments)
	s.backOut(orders(1, 3)...)
	s.backOut(orders(90, 2)...)
	s.pass()
	job := s.post(s.confirmation("action=replay")).path
	s.runJobs()
	assert.Regexp(t, "Completed .*Sent5 Came back0 Not back5 .*3 → ORDERS.REQ 2 → PAY.REQ", s.read(job))
	assert.Contains(t, s.get(job).html, "data-refresh", "its messages may yet come back")
	assert.Equal(t, 2, s.qm.Depth(paymentQueue))

	s.consume(requestQueue, orders(2, 1)...)
	s.consume(paymentQueue, orders(91, 1)...)
	s.pass()
	page := s.get(job)
	assert.Regexp(t, "Completed .*Sent5 Came back2 Not back3 ", page.text())
	assert.Equal(t, []string{"A-2", "A-91"}, ordersOn(page), "those that came back are listed first")
	assert.Len(t, ordersOn(s.get(job+"?outcome=succeeded")), 5)
	assert.Contains(t, s.read("/dashboard/jobs"), "5 of 5 · 2 came back")
}
