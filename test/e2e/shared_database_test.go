//go:build ibmmq && !containers

package e2e

import (
	"fmt"
	"html"
	"net/http"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/message"
	"boqd/internal/mq/sim"
	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

func TestEitherDashboardOperatesBothQueues(t *testing.T) {
	t.Parallel()
	r := rig.New(t, storetest.Postgres.URL(t), rig.Settings{"RetryCount": "0", "Schedule": rarely})
	names := []string{"ORDERS", "PAYMENTS"}
	var daemons []*rig.Daemon
	for _, name := range names {
		r.MQ.Define(name+".REQ", sim.QueueSpec{})
		r.MQ.Add(name+".BOQ", event(name+"-page"))
		r.MQ.Add(name+".BOQ", event(name+"-api"))
		daemons = append(daemons, r.With(rig.Settings{"BackoutQueueName": name + ".BOQ", "QueueName": name + ".REQ"}).Daemon())
	}
	for _, daemon := range daemons {
		rig.Await(t, "its pass has ended", func() bool { return len(daemon.Logged("pass")) > 0 })
	}
	for _, daemon := range daemons {
		for _, name := range names {
			assert.Contains(t, fetch(t, daemon, "/dashboard"), name+".BOQ")
			assert.Contains(t, fetch(t, daemon, "/api/v1/queues"), name+".BOQ")
			assert.Contains(t, fetch(t, daemon, "/dashboard/poison"), name+"-page")
			assert.Contains(t, fetch(t, daemon, "/api/v1/messages?state=poison"), name+"-api")
		}
	}

	for i, name := range names {
		other := daemons[1-i]
		idOf := func(order string) int64 {
			return rig.One[row](r.Program, "list", "--all-queues", "--key", timestamp+"|"+order).ID
		}
		requireDelivery := func(order string) {
			rig.Await(t, order+" is replayed", func() bool { return len(r.MQ.Messages(name+".REQ")) > 0 })
			require.Equal(t, []message.Message{event(order)}, r.MQ.Drain(name+".REQ"))
		}
		id := idOf(name + "-page")
		assert.Contains(t, fetch(t, other, fmt.Sprint("/dashboard/messages/", id)), name+"-page")
		form := confirmationForm.FindStringSubmatch(fetch(t, other, fmt.Sprint("/dashboard/confirm?action=replay&id=", id)))
		require.NotNil(t, form)
		status, body := other.Post(html.UnescapeString(form[1]), "application/x-www-form-urlencoded", "note=fixed")
		require.Equal(t, http.StatusOK, status, body)
		requireDelivery(name + "-page")

		status, body = other.Post(fmt.Sprint("/api/v1/jobs?id=", idOf(name+"-api")), "application/json", `{"kind": "replay"}`)
		require.Equal(t, http.StatusCreated, status, body)
		requireDelivery(name + "-api")

		r.MQ.Add(name+".BOQ", event(name+"-later"))
		status, body = other.Post("/dashboard/queues", "application/x-www-form-urlencoded", "action=pass&queue="+name+".BOQ")
		require.Equal(t, http.StatusOK, status, body)
		rig.Await(t, "the queue's own daemon has made the pass", func() bool { return len(daemons[i].Logged("pass")) == 2 })
	}
}

var confirmationForm = regexp.MustCompile(`method="post" action="(/dashboard/confirm[^"]*)"`)

func fetch(t *testing.T, daemon *rig.Daemon, path string) string {
	t.Helper()
	status, body := daemon.Get(path)
	require.Equal(t, http.StatusOK, status, "%s: %s", path, body)
	return body
}
