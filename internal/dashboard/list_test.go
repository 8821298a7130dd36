package dashboard

import (
	"regexp"
	"slices"
	"testing"

	"boqd/internal/message/messagetest"
	"boqd/internal/store"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func ordersOn(page answer) []string {
	return regexp.MustCompile(`A-\d+`).FindAllString(page.text(), -1)
}

func TestListPagesKeepTheirFilter(t *testing.T) {
	s := newSite(t)
	s.park("other", orders(900, 5)...)
	s.park("a & b", orders(1, pageSize+3)...)

	first := s.get(s.find(s.get("/dashboard/poison?group=reason"), `href="([^"]+)">A &amp; b<`))
	assert.Contains(t, first.text(), "Poison 53")
	second := s.get(s.find(first, `rel="next" href="([^"]+)"`))
	assert.Equal(t, []string{"A-3", "A-2", "A-1"}, ordersOn(second))
	assert.Len(t, slices.Compact(slices.Concat(ordersOn(first), ordersOn(second))), pageSize+3)
	assert.NotContains(t, second.html, `rel="next"`)
	assert.Equal(t, "A-900", ordersOn(s.get("/dashboard/poison?order=oldest"))[0])
}

func TestSearchFindsParkedAndWaitingMessages(t *testing.T) {
	s := newSite(t)
	s.park("failed", orders(1, pageSize+1)...)
	s.park("failed", messagetest.Recode(messagetest.Event("Ñandú", "A-500"), messagetest.BigEndian, 500))
	describer, err := s.queue.Describer(nil)
	require.NoError(t, err)
	lease, err := s.Acquire(t.Context(), s.queue.QueueID, "")
	require.NoError(t, err)
	require.NoError(t, lease.Record(t.Context(), store.Changes{At: s.Now(), Entries: []*store.Entry{{
		Facts: describer.Describe(orders(700, 1)[0]).Facts, Budget: store.Budget{FirstSeenAt: s.Now()},
		SeenAt: s.Now(), Waiting: true, Reason: "Its delay has not passed", Rule: "slow-lane",
	}}}))

	assert.Contains(t, s.get("/dashboard/search?search=A-7").html, `href="/dashboard/messages/7"`)
	assert.Equal(t, []string{"A-500"}, ordersOn(s.get("/dashboard/search?text=%C3%B1and%C3%BA")))
	assert.Contains(t, s.read("/dashboard/search?text=numeroDeOrden"), "Keep searching")
	assert.Contains(t, s.read("/dashboard/search?search=A-700"), "1 matching key is still waiting")
	assert.Contains(t, s.read("/dashboard/waiting?search=A-700"), "Its delay has not passed slow-lane")
	assert.Contains(t, s.read("/dashboard/confirm?action=export&state=waiting"), "Export 1 message")
	assert.Contains(t, s.read("/dashboard/search?search=A-"), "No message matches")
}
