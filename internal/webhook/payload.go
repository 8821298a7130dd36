package webhook

import (
	"fmt"
	"strings"
	"time"

	"boqd/internal/message"
	"boqd/internal/store"

	"github.com/dustin/go-humanize/english"
)

type payload struct {
	id        string          // the same in every attempt, and from every instance
	Type      store.EventType `json:"type"`
	Timestamp time.Time       `json:"timestamp"`
	Text      string          `json:"text"`
	Data      payloadData     `json:"data"`
}

type payloadData struct {
	store.QueueRef
	store.EventData
	JobID     int64  `json:"job_id,omitempty"`
	Dashboard string `json:"dashboard,omitempty"`
}

// withoutMarkup keeps a queue name that came from a message from becoming a chat's link or mention.
var withoutMarkup = strings.NewReplacer("<", "(", ">", ")", "[", "(", "]", ")", "@", " at ")

func payloadOf(e store.Event, text, dashboardURL string) payload {
	const longestText = 1000
	line := message.Printable(withoutMarkup.Replace(fmt.Sprintf("%s on %s: %s", e.Queue, e.QueueManager, text)), longestText)
	return payload{
		// With the time, events of two databases differ too.
		id:   fmt.Sprintf("evt_%d_%d", e.At.UnixMilli(), e.ID),
		Type: e.Type, Timestamp: e.At.UTC(), Text: strings.TrimSpace(line + " " + dashboardURL),
		Data: payloadData{e.QueueRef, e.Data, e.JobID, dashboardURL},
	}
}

// textOf words an event, or returns nothing for one that is for the audit log only.
func textOf(e store.Event) string {
	switch d := e.Data; e.Type {
	case store.MessagesParked:
		return fmt.Sprintf("%s parked.", messages(d.Messages))
	case store.JobFinished:
		return fmt.Sprintf("%s job %d ended as %s: %d of %s succeeded, %d failed, %d cancelled.",
			d.Kind, e.JobID, d.State, d.Succeeded, messages(d.Messages), d.Failed, d.Cancelled)
	case store.QueueBlocked:
		return fmt.Sprintf("blocked. %s %s", d.Fault.Cause, d.Fault.Advice)
	case store.QueueRecovered:
		return "no longer blocked."
	case store.RowsExpiring:
		return fmt.Sprintf("%s will expire unhandled within a week.", messages(d.Messages))
	}
	return ""
}

func messages(count int) string { return english.Plural(count, "message", "") }
