package dashboard

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"boqd/internal/message"
	"boqd/internal/message/compose"
	"boqd/internal/service"
	"boqd/internal/store/storetest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestEditChangesOnlyWhatWasTouched(t *testing.T) {
	s := newSite(t)
	for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
		build := func(amount string) message.Message {
			body := strings.ReplaceAll("\n<a>\n\t<año>"+amount+"</año> \n</a>\n", "\n", lineEnd)
			return compose.WithRFH2(compose.Recode(compose.Text(body), compose.BigEndian, 500), compose.BigEndian, 1208)
		}
		id := s.park("failed", build("1250"))[0]
		path := fmt.Sprintf("/dashboard/messages/%d/edit", id)
		const posted = "\r\n<a>\r\n\t<año>1290</año> \r\n</a>\r\n"

		review := s.post(path, "step", "review", "body", posted)
		assert.Equal(t, "<del>1250</del><ins>1290</ins>", s.find(review, `(?s)(<del>.*</ins>)`))
		assert.Contains(t, s.post(path, "step", "send", "body", posted).path, "/dashboard/jobs/")
		assert.Equal(t, build("1290"), storetest.Message(t, s.Store, id+1))
		assert.Contains(t, s.post(path, "step", "send", "body", posted).text(), "cannot be edited", "a second click")
	}
}

func TestEditRefusesWhatWouldNotSurvive(t *testing.T) {
	s := newSite(t)
	for body, reason := range map[string]string{
		"a\x00b":    "not text in CCSID 1208",
		"a\xffb":    "not text in CCSID 1208",
		"a\r\nb\nc": "mixes kinds of line end",
		strings.Repeat("x", service.PreviewBytes+1): "larger than 256 KB",
	} {
		path := fmt.Sprintf("/dashboard/messages/%d/edit", s.park("failed", compose.Text(body))[0])
		assert.NotContains(t, s.get(path).html, "<textarea")
		assert.Contains(t, s.post(path, "step", "send", "body", "new").text(), reason)
	}
	assert.Empty(t, s.allJobs())
}

func TestReviewPointsOutMistakesAndKeepsTheText(t *testing.T) {
	s := newSite(t)
	s.park("failed", compose.Recode(compose.Text(`{"a":1}`), compose.BigEndian, 500))
	review := func(body string) answer { return s.post("/dashboard/messages/1/edit", "step", "review", "body", body) }
	assert.Contains(t, review(`{"a":1}`).text(), "Nothing has changed")
	assert.Contains(t, review(`{"a":1,}`).text(), "The body is not valid JSON")
	assert.NotContains(t, review(`{"a":2}`).text(), "not valid")
	refused := review(`{"a":"€"}`)
	assert.Equal(t, http.StatusBadRequest, refused.status)
	assert.Contains(t, refused.text(), "has no character '€'")
	assert.Equal(t, `{"a":"€"}`, s.find(refused, `\n(.*)</textarea>`))
}

func TestDiffHoldsBothTexts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.RuneFrom([]rune("ab1ñ <\n")), 0, 40, -1)
		before, after := text.Draw(t, "before"), text.Draw(t, "after")
		var left, right string
		for _, c := range diff(before, after) {
			left, right = left+c.Same+c.Removed, right+c.Same+c.Added
		}
		require.Equal(t, before, left)
		require.Equal(t, after, right)
	})
}

func TestDiffLeavesOutTheMiddleOfLongUnchangedText(t *testing.T) {
	same := strings.Repeat("ñ ", 5000)
	changes := diff(same+"old", same+"new")
	context := strings.Repeat("ñ ", diffContext/3)
	assert.Equal(t, []change{{Same: context, Gap: true, SameAfterGap: context, Removed: "old", Added: "new"}, {}}, changes)
}

func BenchmarkDiffOfAWhollyRewrittenBody(b *testing.B) {
	before, after := strings.Repeat("<ñ>12</ñ>", service.PreviewBytes/11), strings.Repeat(`{"a":2},`, service.PreviewBytes/8)
	for b.Loop() {
		diff(before, after)
	}
}
