//go:build ibmmq && !containers

package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

func TestAChatGetsATestAndThenAnAlert(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		bodies := make(chan string, 10)
		chat := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			bodies <- string(body)
		}))
		t.Cleanup(chat.Close)
		l := newLedger(t, engine.URL(t), 0, rig.Settings{
			"Webhooks__0__Url": chat.URL + "/private-token", "Webhooks__0__Format": "Teams", "Webhooks__0__Queues": rig.BOQ,
		})
		report := l.Run("check", "--notify")
		assert.Contains(t, report, "Webhooks[0]: It accepted a test in the format teams")
		assert.NotContains(t, report, "private-token")
		require.Len(t, bodies, 1)
		assert.Regexp(t, "AdaptiveCard.*this is a test", <-bodies)

		l.send(events(3)...)
		l.Daemon()
		rig.Await(t, "the chat has an alert", func() bool { return len(bodies) > 0 })
		assert.Regexp(t, "AdaptiveCard.*3 messages parked", <-bodies)
	})
}
