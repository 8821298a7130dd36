package webhook

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"boqd/internal/config"
	"boqd/internal/fault"
	"boqd/internal/store"
	"boqd/internal/store/storetest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var chatFormats = []string{config.FormatSlack, config.FormatTeams}

func TestChatBodies(t *testing.T) {
	const (
		line = "A.BOQ on QM1: 2 messages parked. Mend the cause, then replay or discard. If more are parked, a summary follows."
		link = "https://ops.example/dashboard?queue=A.BOQ%40QM1"
	)
	bodies := map[string]string{
		config.FormatSlack: `{"text": "` + line + `", "mrkdwn": false, "unfurl_links": false, "blocks": [
			{"type": "section", "text": {"type": "plain_text", "text": "` + line + `", "emoji": false}},
			{"type": "context", "elements": [{"type": "mrkdwn", "text": "<` + link + `|Open in the dashboard>", "verbatim": true}]}]}`,
		config.FormatTeams: `{"type": "message", "attachments": [{"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": null,
			"content": {"$schema": "http://adaptivecards.io/schemas/adaptive-card.json", "type": "AdaptiveCard", "version": "1.2", "body": [
				{"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": "` + line + `"}]},
				{"type": "ActionSet", "actions": [{"type": "Action.OpenUrl", "title": "Open in the dashboard", "url": "` + link + `"}]}]}}]}`,
	}
	for format, want := range bodies {
		f := setUp(t, storetest.SQLite)
		f.useChat(format)
		f.add(store.MessagesParked, store.EventData{Messages: 2})
		got := f.after(0)
		require.Len(t, got, 1)
		assert.JSONEq(t, want, got[0].body)

		f.settings.PublicURL = ""
		f.add(store.QueueRecovered, store.EventData{})
		got = f.after(time.Second)
		require.Len(t, got, 1)
		assert.NotContains(t, got[0].body, linkTitle)
	}
}

func TestANameFromAMessageStaysText(t *testing.T) {
	const name = "<!channel> @here <at>all</at> [pay](https://evil.example) &lt;!here&gt; {{DATE(x)}}\n# x"
	for _, format := range chatFormats {
		f := setUp(t, storetest.SQLite)
		f.useChat(format)
		f.settings.PublicURL = ""
		f.add(store.QueueBlocked, store.EventData{Fault: fault.New(fault.QueueMissing, name, nil)})
		got := f.after(0)
		require.Len(t, got, 1)
		assert.Contains(t, got[0].body, "(!channel)")
		for _, markup := range []string{"<", "@", "](", "://evil", "{{", `\n`} {
			assert.NotContains(t, got[0].body, markup, format)
		}
		if format == config.FormatSlack {
			assert.Contains(t, got[0].Text, "&amp;lt;!here")
		}
	}
}

func TestTheLargestChatMessageIsWithinTheLimits(t *testing.T) {
	for _, filler := range []string{"&", `"`, "é", "\x00"} {
		var alerts []store.Alert
		for range alertsPerChatMessage {
			alerts = append(alerts, store.Alert{Event: store.Event{
				QueueRef: store.QueueRef{Queue: strings.Repeat("%", 48), QueueManager: strings.Repeat("/", 48)},
				Type:     store.QueueBlocked,
				Data:     store.EventData{Fault: fault.New(fault.QueueMissing, strings.Repeat(filler, 50_000), nil)},
			}})
		}
		card, err := teamsBody(alerts, "https://ops.example/dashboard")
		require.NoError(t, err)
		assert.Less(t, len(card), 28_000)

		body, err := slackBody(alerts, "https://ops.example/dashboard")
		require.NoError(t, err)
		var m slackMessage
		require.NoError(t, json.Unmarshal(body, &m))
		assert.LessOrEqual(t, len(m.Blocks), 50)
		assert.LessOrEqual(t, len(m.Blocks[0].Text.Text), 3000)
	}
}

func TestQueuesWithNewsShareAChatMessage(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		f := setUp(t, engine)
		f.useChat(config.FormatTeams)
		const queues = 25
		for i := range queues {
			f.addTo(f.serve(fmt.Sprintf("Q%02d.BOQ", i)), store.QueueRecovered, store.EventData{})
		}
		require.NoError(t, f.sender.Subscribe(t.Context()))
		f.status.Store(http.StatusServiceUnavailable)
		require.Len(t, f.after(0), 1)

		f.status.Store(http.StatusAccepted)
		var all string
		for range 3 {
			got := f.after(firstRetry)
			require.Len(t, got, 1, "one message a poll")
			all += got[0].body
		}
		assert.Empty(t, f.after(time.Hour))
		for i := range queues {
			assert.Equal(t, 1, strings.Count(all, fmt.Sprintf("Q%02d.BOQ on QM1", i)))
		}
	})
}
