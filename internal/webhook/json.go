package webhook

import (
	"encoding/json"
	"strings"
	"time"

	"boqd/internal/store"
)

type payload struct {
	Type      store.EventType `json:"type"`
	Timestamp time.Time       `json:"timestamp"`
	Text      string          `json:"text"`
	Data      payloadData     `json:"data"`
}

type payloadData struct {
	store.QueueRef
	store.EventData
	JobID     int64          `json:"job_id,omitempty"`
	Summary   *store.Summary `json:"summary,omitempty"`
	Dashboard string         `json:"dashboard,omitempty"`
}

func jsonBody(alerts []store.Alert, dashboardURL string) ([]byte, error) {
	a := alerts[0]
	// Receivers rely on messages.parked having a count.
	if a.Summary != nil && a.Data.Messages == 0 {
		return nil, nil
	}
	return json.Marshal(payload{
		Type:      a.Type,
		Timestamp: a.At.UTC(),
		Text:      strings.TrimSpace(plainLine(a.QueueRef, wordingOf(a).fact) + " " + dashboardURL),
		Data:      payloadData{QueueRef: a.QueueRef, EventData: a.Data, JobID: a.JobID, Summary: a.Summary, Dashboard: dashboardURL},
	})
}
