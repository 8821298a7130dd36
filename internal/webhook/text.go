package webhook

import (
	"fmt"
	"net/url"
	"strings"

	"boqd/internal/message"
	"boqd/internal/store"
)

const (
	longestLine = 1000 // bytes
	linkTitle   = "Open in the dashboard"
)

var (
	// withoutMarkup keeps a queue name that came from a message from becoming a chat's link or mention.
	withoutMarkup = strings.NewReplacer("<", "(", ">", ")", "[", "(", "]", ")", "@", " at ")
	// withoutActiveText breaks what chats act on even in plain text: addresses, and a card's {{DATE()}}.
	withoutActiveText = strings.NewReplacer("://", ": //", "{", "(", "}", ")")
)

func plainLine(q store.QueueRef, text string) string {
	line := fmt.Sprintf("%s on %s: %s", q.Queue, q.QueueManager, text)
	return message.Printable(withoutMarkup.Replace(line), longestLine)
}

func chatLine(a store.Alert) string {
	w := wordingOf(a)
	text := strings.TrimSpace(w.fact + " " + w.advice)
	return plainLine(a.QueueRef, withoutActiveText.Replace(text))
}

func dashboardURL(publicURL string) string {
	if publicURL == "" {
		return ""
	}
	return strings.TrimSuffix(publicURL, "/") + "/dashboard"
}

// linkOf returns the page on which to act on an alert.
func linkOf(a store.Alert, dashboardURL string) string {
	if a.JobID != 0 {
		return fmt.Sprintf("%s/jobs/%d", dashboardURL, a.JobID)
	}
	return dashboardURL + "?queue=" + url.QueryEscape(a.FullName())
}
