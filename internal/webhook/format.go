package webhook

import (
	"bytes"
	"encoding/json"

	"boqd/internal/config"
	"boqd/internal/store"
)

// format is how one kind of receiver is written to.
type format struct {
	// body returns nothing if the alerts are no news in this format.
	body          func(alerts []store.Alert, dashboardURL string) ([]byte, error)
	alertsPerPost int
	postsPerPoll  int
}

// A chat takes about a message a second, so queues that have news together share one.
// Ten of the longest alerts are within Slack's 50 blocks and Teams' 28 KB.
const alertsPerChatMessage = 10

func formatOf(hook config.Webhook) format {
	switch hook.Format {
	case config.FormatSlack:
		return format{body: slackBody, alertsPerPost: alertsPerChatMessage, postsPerPoll: 1}
	case config.FormatTeams:
		return format{body: teamsBody, alertsPerPost: alertsPerChatMessage, postsPerPoll: 1}
	}
	// The limit lets new settings take effect during a backlog.
	return format{body: jsonBody, alertsPerPost: 1, postsPerPoll: 100}
}

// compactJSON does not escape for HTML, which would make a text up to six times its size.
func compactJSON[Body slackMessage | teamsMessage](body Body) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(body)
	return out.Bytes(), err
}
