package dashboard

import (
	"net/http"
	"strings"
	"testing"

	"boqd/internal/config"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var everyPage = []string{
	"", "/waiting", "/poison", "/poison?group=type", "/dead-letter", "/replayed", "/discarded", "/search", "/messages/1",
	"/messages/2/edit", "/confirm?action=replay", "/confirm?action=export", "/jobs", "/jobs/1", "/audit", "/settings", "/import",
	"/retried", "/recovered", "/gone", "/expired", "/superseded", "/trace", "/trace?value=A-1", "/trace?value=none",
}

func TestEveryPageIsServedUnderAPrefixInBothLanguages(t *testing.T) {
	s := newSite(t, func(o *Options) { o.Simulated, o.Settings.Dashboard.PublicURL = true, "http://localhost/mq" })
	s.park("failed", orders(1, 3)...)
	assert.Equal(t, "/mq/dashboard/jobs/1", s.post(s.find(s.get("/mq/dashboard/confirm?action=hold"), `post" action="([^"]+)"`)).path)
	assert.Equal(t, "/mq/dashboard", s.get("/mq/").path)

	for language, simulated := range map[string]string{"en": "is simulated", "es-AR,es;q=0.9": "es simulado"} {
		s.header.Set("Accept-Language", language)
		for _, path := range everyPage {
			page := s.get("/mq/dashboard" + path)
			require.Equal(t, http.StatusOK, page.status, path)
			assert.Contains(t, page.text(), simulated, path)
			assert.NotContains(t, page.html, "%!", "%s has a text with the wrong arguments", path)
			assert.NotRegexp(t, `(href|src|action)="/(?:[^m]|m[^q])|ZgotmplZ| style=`, page.html, path)
		}
	}
	assert.Contains(t, s.get(s.find(s.get("/mq/dashboard"), `stylesheet" href="([^"]+)"`)).header.Get("Content-Type"), "text/css")
}

func TestSwitchesOutrankTheBrowsersPreference(t *testing.T) {
	s := newSite(t)
	s.header.Set("Accept-Language", "en-GB")
	page := s.get("/dashboard/poison?lang=es&theme=dark&type=Orden")
	assert.Equal(t, "/dashboard/poison?type=Orden", page.path)
	assert.Contains(t, s.get("/dashboard").html, `<html lang="es" data-theme="dark">`)
	assert.Contains(t, s.get("/dashboard/poison?since=ayer").text(), `no puede ser "ayer"`)
}

func TestViewerReadsAndExportsButCannotAct(t *testing.T) {
	const token = "a-token-that-is-long-enough-to-pass"
	s := newSite(t, func(o *Options) {
		o.Settings.Password = "hunter2"
		o.Settings.Dashboard.Tokens = []config.Token{{Name: "ana", Token: token, Role: config.RoleViewer}}
	})
	s.park("failed", orders(1, 1)...)
	assert.Equal(t, http.StatusOK, s.get("/healthz").status)
	assert.NotContains(t, s.get("/dashboard/poison").text(), "A-1")
	refusal := s.get("/api/v1/jobs")
	assert.Equal(t, http.StatusUnauthorized, refusal.status)
	assert.Contains(t, refusal.header.Get("Content-Type"), "json")

	s.header.Set("Authorization", "Bearer "+token)
	assert.Equal(t, http.StatusOK, s.get("/api/v1/jobs").status)
	assert.NotContains(t, s.read("/dashboard/settings"), "hunter2")
	assert.NotContains(t, s.get("/dashboard/messages/1").html, "action=replay")
	assert.Contains(t, s.post(s.confirmation("action=export"), "format", "csv").html, "A-1")
	for _, path := range []string{"/confirm?action=replay&max_id=1", "/messages/1/edit", "/jobs/1", "/queues", "/import"} {
		assert.Equal(t, http.StatusForbidden, s.post("/dashboard"+path, "action", "export").status, path)
	}
	assert.Empty(t, s.allJobs())
}

func TestErrorsSayWhatIsWrong(t *testing.T) {
	s := newSite(t)
	for _, path := range []string{"/nowhere", "/dashboard/messages/7", "/dashboard/messages/x/body", "/dashboard/jobs/7", "/dashboard/poison?queue=NONE"} {
		page := s.get(path)
		assert.Equal(t, http.StatusNotFound, page.status, path)
		assert.Contains(t, page.text(), "There is no such page", path)
	}
	tooLarge := s.post("/dashboard/queues", "note", strings.Repeat("x", maxFormBytes))
	assert.Equal(t, http.StatusRequestEntityTooLarge, tooLarge.status)
	assert.Contains(t, tooLarge.text(), "at most 4 MiB")

	require.NoError(t, s.Close())
	down := s.get("/dashboard")
	assert.Equal(t, http.StatusServiceUnavailable, down.status)
	assert.Contains(t, down.text(), "The database cannot be used. Check that it is running")
	assert.Contains(t, down.html, "data-refresh")
}
