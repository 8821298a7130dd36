package browser_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"boqd/internal/message"
	"boqd/internal/message/compose"
	"boqd/internal/message/messagetest"
	"boqd/internal/store"
	"boqd/internal/store/storetest"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func order(number, application string) message.Message {
	m := messagetest.Event("2027-01-02T10:00:00Z", number)
	m.Descriptor.PutApplName = application
	return m
}

func TestOperatorFindsEditsAndReplaysAnEBCDICOrder(t *testing.T) {
	b := newTab(t)
	// The line ends, and the first one above all, are what a text area would change.
	const body = "\n<Cobro>\n<timestamp>1</timestamp><numeroDeOrden>A-77</numeroDeOrden>\n<a>Añatuya &amp; Co</a><importe>18450.00</importe></Cobro>\n"
	inEBCDIC := func(text string) message.Message {
		return compose.Recode(compose.Text(text), compose.BigEndian, 500)
	}
	s := newStage(t, order("A-76", "shop"), inEBCDIC(body))
	b.signIn(s, "admin")

	b.load(chromedp.SendKeys(chromedp.ID("find"), "A-77\r"))
	b.follow("A-77")
	assert.Contains(t, b.text("#body"), "CCSID 500")
	assert.Contains(t, b.text("#body pre"), "\n  <a>Añatuya &amp; Co</a>\n  <importe>18450.00</importe>")

	b.follow("Edit and replay…")
	evaluate[chromedp.Void](b, `{
		const area = document.querySelector("textarea"), at = area.value.indexOf("18450");
		area.focus();
		area.setSelectionRange(at, at + 5);
	}`)
	b.do(chromedp.KeyEvent("1845"))
	b.follow("Review the changes")
	assert.Equal(t, []string{"18450", "1845"}, []string{b.text("del"), b.text("ins")})
	b.follow("Replay the edited message")
	b.await("#state", "Completed")

	sent := s.qm.Messages(requestQueue)
	require.Len(t, sent, 1)
	assert.Equal(t, inEBCDIC(strings.Replace(body, "18450", "1845", 1)).Data, sent[0].Data)
	assert.EqualValues(t, 500, sent[0].Descriptor.CodedCharSetID)
}

func TestOperatorReplaysAGroupAndWatchesTheJobEnd(t *testing.T) {
	b := newTab(t)
	var messages []message.Message
	for i := range 30 {
		messages = append(messages, order(fmt.Sprint("A-", i), []string{"payments", "payments", "shop"}[i%3]))
	}
	s := newStage(t, messages...)
	b.signIn(s, "admin")
	b.follow("Pause")

	b.open(s.url + "/poison")
	b.follow("Application")
	b.load(chromedp.Click(`//tr[contains(., "payments")]//a[.="Replay"]`))
	b.follow("Replay 20 messages")
	assert.Equal(t, "Running", b.text("#state"))
	b.do(chromedp.Focus(chromedp.CSS("[href='?outcome=failed']")))
	require.NoError(t, s.store.SetPaused(t.Context(), backoutQueue, false, store.Actor{}))
	b.await("#state", "Completed")
	assert.Equal(t, "20", b.text("#succeeded"))
	assert.Contains(t, b.text(":focus"), "Failed", "a refresh leaves the focus alone")

	sent := s.qm.Messages(requestQueue)
	require.Len(t, sent, 20)
	for _, m := range sent {
		assert.Equal(t, "payments", m.Descriptor.PutApplName)
	}
	b.open(s.url + "/poison")
	b.do(chromedp.Click(chromedp.ID("tick-all")), chromedp.Click(chromedp.CSS("tbody input")))
	b.follow("Discard")
	assert.Equal(t, "Discard 9 messages", b.text("h1"))
}

func TestOperatorSeesAReplayComeBackAndTracesIt(t *testing.T) {
	b := newTab(t)
	s := newStage(t, order("A-1", "shop"), order("A-2", "shop"))
	b.signIn(s, "admin")
	b.open(s.url + "/confirm?action=replay")
	assert.Contains(t, b.text("#homes"), "2 → "+requestQueue)
	const homesAreShown = `document.querySelector("#homes").checkVisibility()`
	evaluate[string](b, fmt.Sprintf(`document.querySelector("[name=to]").value = %q`, backoutQueue))
	assert.False(t, evaluate[bool](b, homesAreShown), "they would contradict the chosen queue")
	evaluate[string](b, `document.querySelector("[name=to]").value = ""`)
	assert.True(t, evaluate[bool](b, homesAreShown))
	b.follow("Replay 2 messages")
	b.await("#state", "Completed")

	s.qm.Add(backoutQueue, s.qm.Drain(requestQueue)[1])
	require.NoError(t, s.store.RequestPass(t.Context(), backoutQueue, store.Actor{}))
	b.await("#came-back", "1")
	b.follow("A-2")
	b.follow("All with this key")
	assert.Regexp(t, "(?s)Parked.*Replay #1.*admin.*Came back to the backout queue", b.text(".history"))

	b.load(chromedp.SendKeys(chromedp.ID("find"), "A-1\r"))
	assert.Contains(t, b.text("tbody"), "Recovered")
}

func TestViewerCannotAct(t *testing.T) {
	b := newTab(t)
	s := newStage(t, order("A-1", "shop"))
	b.signIn(s, "vera")
	assert.NotContains(t, b.text("main"), "Pause")
	b.open(s.url + "/messages/1")
	assert.Contains(t, b.text("h1"), "A-1")
	assert.NotRegexp(t, "Replay|Discard|Edit|Hold", b.text("main"))

	assert.Equal(t, http.StatusForbidden, evaluate[int](b, `fetch("../confirm?action=replay&id=1&max_id=1", {method: "POST"}).then((r) => r.status)`))
	assert.Equal(t, http.StatusForbidden, b.open(s.url+"/messages/1/edit"))
	assert.Contains(t, b.text("main"), "Only an operator can do this.")
	jobs, err := s.store.Jobs(t.Context(), 0, 1)
	require.NoError(t, err)
	assert.Empty(t, jobs)
}

func TestScriptsInMessagesStayText(t *testing.T) {
	b := newTab(t)
	script := func(place string) string { return `"><script>` + place + `()</script>` }
	m := compose.Text(fmt.Sprintf(`{"timestamp":%q,"numeroDeOrden":%q,"x":%q}`, script("key"), script("order"), "</textarea></pre>"+script("body")))
	m = compose.WithFolders(m, compose.BigEndian, 1208, 1208, `<usr><<script>&lt;script>value()&lt;/script></<script></usr>`)
	m.Descriptor.PutApplName = script("app")
	s := newStage(t, m)
	// A pass stores only fixed sentences as reasons, so this one is planted.
	queue, err := s.store.FindQueue(t.Context(), backoutQueue)
	require.NoError(t, err)
	storetest.Park(t, s.store, queue, store.Poison, script("reason"), compose.Text("<a>"+script("xml")+"</a>"))
	b.signIn(s, "admin")

	for path, places := range map[string][]string{
		"":                                 {"reason"},
		"/poison":                          {"order", "app", "reason"},
		"/poison?group=application":        {"app"},
		"/messages/1":                      {"key", "order", "body", "app", "value"},
		"/messages/1/edit":                 {"body"},
		"/messages/2":                      {"xml", "reason"},
		"/messages/2?view=text":            {"xml"},
		"/search?search=" + script("find"): {"find"},
		"/trace?value=" + script("find"):   {"find"},
		"/trace?value=" + script("order"):  {"order"},
	} {
		b.open(s.url + path)
		shown := evaluate[string](b, `document.querySelector("main").textContent`)
		for _, place := range places {
			assert.Regexp(t, `<script>\s*`+place+`\(\)</script>`, shown, path)
		}
		assert.Zero(t, evaluate[int](b, `document.querySelectorAll("body script").length`), path)
	}
	b.open(s.url + "/messages/1")
	assert.Contains(t, b.text("dt"), "<script", "as much of a tag as a property's name can hold")
}

func TestTimesAreShownAndTypedInTheViewersZone(t *testing.T) {
	b := newTab(t)
	s := newStage(t, order("A-1", "shop"))
	row, err := s.store.Row(t.Context(), 1)
	require.NoError(t, err)
	local := row.ParkedAt.In(time.FixedZone("Buenos Aires", -3*60*60))
	b.signIn(s, "admin")

	b.open(s.url + "/poison")
	assert.Contains(t, b.text("tbody time"), local.Format("15:04:05"))
	until := local.Add(time.Hour).Truncate(time.Minute).Format("2006-01-02T15:04")
	b.do(chromedp.Click(chromedp.CSS("summary")), chromedp.SetValue(chromedp.CSS("[name=until]"), until))
	b.follow("Filter")
	assert.Contains(t, b.text("tbody"), "A-1", "read as UTC, the limit would be two hours too early")
	assert.Equal(t, until, evaluate[string](b, `document.querySelector("[name=until]").value`))
}
