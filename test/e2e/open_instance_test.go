//go:build ibmmq && !containers

package e2e

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

// mixedLogins is a database of three queues. The instances of ORDERS and STOCK have no login, and that of PAY has one.
type mixedLogins struct {
	*rig.Rig
	open      *rig.Daemon // of ORDERS
	protected *rig.Daemon
	pay       rig.Program
	// The ids of a poison message of PAY, and of a live job there.
	messageID, jobID string
}

func newMixedLogins(t *testing.T, engine storetest.Engine) mixedLogins {
	r := rig.New(t, engine.URL(t), rig.Settings{"RetryCount": "0", "Schedule": rarely})
	m := mixedLogins{Rig: r}
	m.pay = forQueue(r, "PAY").With(rig.Settings{"Dashboard": "{Listen: '127.0.0.1:0', Password: 'a long password'}"})
	stock := forQueue(r, "STOCK")
	r.MQ.Add(rig.BOQ, event("ORDER-1"))
	r.MQ.Add("STOCK.BOQ", event("STOCK-1"))
	r.MQ.Add("PAY.BOQ", event("CARD-1"))
	r.MQ.Add("PAY.BOQ", event("CARD-2"))
	m.protected = m.pay.Daemon()
	m.open = r.Daemon()
	for _, daemon := range []*rig.Daemon{m.protected, m.open, stock.Daemon()} {
		rig.Await(t, "its pass has ended", func() bool { return len(daemon.Logged("pass")) > 0 })
	}
	m.pay.Run("pause")
	m.messageID = idOfOrder(m.pay, "CARD-1")
	m.jobID = startJob(m.pay, "replay", idOfOrder(m.pay, "CARD-2"), "--note", "CARD-2 again")
	return m
}

// leaks lists the addresses at which the open instance gives something of PAY away.
func (m mixedLogins) leaks(t *testing.T) (paths []string) {
	traces := regexp.MustCompile(`PAY\.BOQ|PAY\.REQ|CARD-`)
	for _, path := range []string{
		"/dashboard", "/dashboard/poison", "/dashboard/search?text=tienda", "/dashboard/jobs", "/dashboard/audit",
		"/dashboard/import", replayConfirmation, "/metrics", "/readyz",
		"/api/v1/queues", "/api/v1/messages", "/api/v1/messages?search=CARD-1", "/api/v1/messages?text=tienda",
		"/api/v1/jobs", "/api/v1/audit", "/api/v1/export?state=poison&format=jsonl", "/api/v1/export?state=poison&format=csv",
	} {
		if traces.MatchString(fetch(t, m.open, path)) {
			paths = append(paths, path)
		}
	}
	// A filter that names what is hidden may be refused, or match nothing.
	for _, path := range []string{
		"/dashboard/poison?queue=PAY.BOQ", "/api/v1/messages?queue=PAY.BOQ",
		"/api/v1/messages?id=" + m.messageID, "/api/v1/export?format=jsonl&id=" + m.messageID,
	} {
		if _, body := m.open.Get(path); strings.Contains(body, "CARD-") {
			paths = append(paths, path)
		}
	}
	page := "/dashboard/messages/" + m.messageID
	for _, path := range []string{
		page, page + "/body", page + "/data", page + "/edit", "/dashboard/jobs/" + m.jobID,
		"/api/v1/messages/" + m.messageID, "/api/v1/messages/" + m.messageID + "/raw",
		"/api/v1/jobs/" + m.jobID, "/api/v1/jobs/" + m.jobID + "/members?state=pending",
		"/api/v1/queues/PAY.BOQ", "/api/v1/queues/PAY.BOQ/activity",
	} {
		if status, _ := m.open.Get(path); status != http.StatusNotFound {
			paths = append(paths, path)
		}
	}
	return paths
}

func TestInstanceWithNoLoginShowsNoProtectedQueue(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		m := newMixedLogins(t, engine)
		for _, path := range []string{"/dashboard/poison", "/api/v1/messages"} {
			assert.Contains(t, fetch(t, m.open, path), "ORDER-1")
			assert.Contains(t, fetch(t, m.open, path), "STOCK-1")
		}
		require.Empty(t, m.leaks(t), "addresses that show the protected queue")
		assert.Equal(t, 2, previewReplay(t, m.open).Eligible)

		m.protected.Stop()
		assert.Empty(t, m.leaks(t), "addresses that show it while its instance is down")
	})
}

func TestInstanceWithNoLoginActsOnNoProtectedQueue(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		m := newMixedLogins(t, engine)
		auditOfPay := func() (types []string) {
			for _, e := range rig.JSON[struct{ Queue, Type string }](m.pay, "audit") {
				if e.Queue == "PAY.BOQ" {
					types = append(types, e.Type)
				}
			}
			return types
		}
		untouched := auditOfPay()

		const asJSON, asForm = "application/json", "application/x-www-form-urlencoded"
		var accepted []string
		for _, request := range []struct{ path, contentType, body string }{
			{"/api/v1/jobs?id=" + m.messageID, asJSON, `{"kind": "hold"}`},
			{"/api/v1/messages/" + m.messageID + "/edit", asJSON, `{"body": "changed"}`},
			{"/api/v1/jobs/" + m.jobID + "/pause", asJSON, `{}`},
			{"/api/v1/queues/PAY.BOQ/pass", asJSON, `{}`},
			{"/api/v1/import?queue=PAY.BOQ", "application/octet-stream", recordsOf("a payment")},
			{"/dashboard/jobs/" + m.jobID, asForm, "action=cancel"},
			{"/dashboard/queues", asForm, "action=resume&queue=PAY.BOQ"},
		} {
			if status, _ := m.open.Post(request.path, request.contentType, request.body); status < http.StatusBadRequest {
				accepted = append(accepted, request.path)
			}
		}
		assert.Empty(t, accepted, "requests that acted on the protected queue")

		// A filter with no queue covers those that the instance shows.
		status, body := m.open.Post("/api/v1/jobs?state=poison", asJSON, `{"kind": "discard", "all": true}`)
		require.Equal(t, http.StatusCreated, status, body)
		assert.Len(t, rig.Decode[struct{ Jobs []job }](t, body)[0].Jobs, 2)
		assert.Equal(t, untouched, auditOfPay())
	})
}
