package check_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/check"
	"boqd/internal/config"
	"boqd/internal/store"
)

func TestNotifyTestsEachWebhook(t *testing.T) {
	bodies := make(chan string, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
		if r.URL.Path == "/revoked-token" {
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	defer receiver.Close()
	hooks := []config.Webhook{
		{URL: config.Secret(receiver.URL + "/revoked-token"), Format: config.FormatSlack},
		{URL: config.Secret(receiver.URL + "/token"), Format: config.FormatTeams, Queues: []string{"B.BOQ", "b.boq"}},
		{URL: config.Secret(receiver.URL + "/token"), Format: config.FormatJSON, Events: []string{"job.finished"}},
	}
	queues := []store.QueueRef{{QueueManager: "QM1", Queue: "A.BOQ"}, {QueueManager: "QM1", Queue: "B.BOQ"}}

	report := fmt.Sprint(check.Notify(t.Context(), hooks, "", queues))
	assert.Regexp(t, `error Webhooks\[0\].*status 404.*ok Webhooks\[1\].*warning Webhooks\[1\].*serve: b.boq\..*ok Webhooks\[2\]`, report)
	assert.NotContains(t, report, "token")
	require.Len(t, bodies, 3)
	assert.Regexp(t, `"blocks".*A.BOQ on QM1: this is a test`, <-bodies)
	assert.Regexp(t, `"AdaptiveCard".*B.BOQ on QM1: this is a test`, <-bodies)
	assert.Contains(t, <-bodies, `"type":"webhook.test"`)

	assert.Equal(t, check.Error, check.Notify(t.Context(), nil, "", queues)[0].Level)
}
