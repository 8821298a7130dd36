package webhook

import "boqd/internal/store"

// teamsMessage is what the Workflows trigger "When a Teams webhook request is received" takes.
type teamsMessage struct {
	Type        string            `json:"type"`
	Attachments []teamsAttachment `json:"attachments"`
}

type teamsAttachment struct {
	ContentType string       `json:"contentType"`
	ContentURL  *string      `json:"contentUrl"` // always null
	Content     adaptiveCard `json:"content"`
}

type adaptiveCard struct {
	Schema  string        `json:"$schema"`
	Type    string        `json:"type"`
	Version string        `json:"version"`
	Body    []cardElement `json:"body"`
}

type cardElement struct {
	Type    string       `json:"type"`
	Inlines []textRun    `json:"inlines,omitempty"`
	Actions []cardAction `json:"actions,omitempty"`
}

type textRun struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

type cardAction struct {
	Type  string `json:"type"`
	Title string `json:"title"`
	URL   string `json:"url"`
}

func teamsBody(alerts []store.Alert, dashboardURL string) ([]byte, error) {
	card := adaptiveCard{Schema: "http://adaptivecards.io/schemas/adaptive-card.json", Type: "AdaptiveCard", Version: "1.2"}
	for _, a := range alerts {
		// Unlike a TextBlock, a TextRun is not read as Markdown.
		line := textRun{Type: "TextRun", Text: chatLine(a)}
		card.Body = append(card.Body, cardElement{Type: "RichTextBlock", Inlines: []textRun{line}})
		if dashboardURL == "" {
			continue
		}
		link := cardAction{Type: "Action.OpenUrl", Title: linkTitle, URL: linkOf(a, dashboardURL)}
		card.Body = append(card.Body, cardElement{Type: "ActionSet", Actions: []cardAction{link}})
	}
	attachment := teamsAttachment{ContentType: "application/vnd.microsoft.card.adaptive", Content: card}
	return compactJSON(teamsMessage{Type: "message", Attachments: []teamsAttachment{attachment}})
}
