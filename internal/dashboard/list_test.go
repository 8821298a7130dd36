package dashboard

import (
	"regexp"
	"slices"
	"testing"

	"boqd/internal/message/compose"
	"boqd/internal/message/messagetest"

	"github.com/stretchr/testify/assert"
)

func ordersOn(page answer) []string {
	return regexp.MustCompile(`A-\d+`).FindAllString(page.text(), -1)
}

func messagesOn(text string) []string {
	return regexp.MustCompile(`Message \d+`).FindAllString(text, -1)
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

func TestSearchFindsParkedMessagesByIdentifierAndByBody(t *testing.T) {
	s := newSite(t)
	s.park("failed", orders(1, pageSize+1)...)
	s.park("failed", compose.Recode(messagetest.Event("Ñandú", "A-500"), compose.BigEndian, 500))

	assert.Contains(t, s.get("/dashboard/search?search=A-7").html, `href="/dashboard/messages/7"`)
	assert.Equal(t, []string{"A-500"}, ordersOn(s.get("/dashboard/search?text=%C3%B1and%C3%BA")))
	assert.Contains(t, s.read("/dashboard/search?text=numeroDeOrden"), "Keep searching")
	assert.Contains(t, s.read("/dashboard/search?search=A-"), "boqd has no record of A-")
}
