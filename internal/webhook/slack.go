package webhook

import (
	"fmt"
	"strings"

	"boqd/internal/store"
)

// slackMessage is the body of an incoming webhook, in Block Kit.
type slackMessage struct {
	Text        string       `json:"text"` // for notifications; the channel shows the blocks
	Markdown    bool         `json:"mrkdwn"`
	UnfurlLinks bool         `json:"unfurl_links"`
	Blocks      []slackBlock `json:"blocks"`
}

type slackBlock struct {
	Type     string      `json:"type"`
	Text     slackText   `json:"text,omitzero"`
	Elements []slackText `json:"elements,omitempty"`
}

type slackText struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Emoji    *bool  `json:"emoji,omitempty"`    // only for plain_text
	Verbatim bool   `json:"verbatim,omitempty"` // only for mrkdwn
}

const longestSlackText = 3000

var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func slackBody(alerts []store.Alert, dashboardURL string) ([]byte, error) {
	m := slackMessage{Text: slackLine(alerts[0])}
	if len(alerts) > 1 {
		m.Text = fmt.Sprintf("boqd has news of %d queues.", len(alerts))
	}
	for _, a := range alerts {
		line := slackText{Type: "plain_text", Text: slackLine(a), Emoji: new(false)}
		m.Blocks = append(m.Blocks, slackBlock{Type: "section", Text: line})
		if dashboardURL == "" {
			continue
		}
		// Not a button, whose click Slack expects an app to answer.
		link := slackText{Type: "mrkdwn", Text: "<" + slackEscaper.Replace(linkOf(a, dashboardURL)) + "|" + linkTitle + ">", Verbatim: true}
		m.Blocks = append(m.Blocks, slackBlock{Type: "context", Elements: []slackText{link}})
	}
	return compactJSON(m)
}

// slackLine cuts a line that escaping has made too long, before an entity so as not to split one.
func slackLine(a store.Alert) string {
	line := slackEscaper.Replace(chatLine(a))
	for len(line) > longestSlackText {
		line = line[:strings.LastIndex(line, "&")]
	}
	return line
}
