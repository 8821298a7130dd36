package deploy

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"boqd/internal/metrics"
	"boqd/internal/store"
	"boqd/internal/store/storetest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

const (
	alertsFile     = "deploy/prometheus/alerts.yml"
	alertTestsFile = "deploy/prometheus/alerts_test.yml"
	grafanaFile    = "deploy/grafana/boqd.json"
	runbookFile    = "docs/monitoring.md"
)

type rule struct {
	Alert       string            `yaml:",omitempty"`
	Record      string            `yaml:",omitempty"`
	Annotations map[string]string `yaml:",omitempty"`
	Expr        string
}

type ruleGroup struct {
	Name  string
	Rules []rule
}

type ruleFile struct{ Groups []ruleGroup }

func alerts(t *testing.T) (rules []rule) {
	var file ruleFile
	require.NoError(t, yaml.Unmarshal(read(t, alertsFile), &file))
	for _, group := range file.Groups {
		rules = append(rules, group.Rules...)
	}
	require.NotEmpty(t, rules)
	return rules
}

func scrape(t *testing.T) string {
	db := storetest.SQLite.Open(t)
	q := storetest.Queue(t, db, "A.BOQ")
	response := httptest.NewRecorder()
	metrics.New(db, func() []store.QueueRef { return []store.QueueRef{q.QueueRef} }).Handler().ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return response.Body.String()
}

func matches(t *testing.T, pattern, text string) [][]string {
	found := regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1)
	require.NotEmpty(t, found, pattern)
	return found
}

func TestAlertsPassTheirUnitTests(t *testing.T) {
	t.Parallel()
	output(t, tool(t, "promtool", "check", "rules", "--lint-fatal", alertsFile))
	output(t, tool(t, "promtool", "test", "rules", alertTestsFile))
}

func TestEveryAlertHasARunbookEntryAndATest(t *testing.T) {
	runbook, tests := string(read(t, runbookFile)), string(read(t, alertTestsFile))
	var documented, defined []string
	for _, heading := range matches(t, `(?m)^### (Boqd\w+)$`, runbook) {
		documented = append(documented, heading[1])
	}
	for _, r := range alerts(t) {
		defined = append(defined, r.Alert)
		assert.Equal(t, runbookFile+"#"+strings.ToLower(r.Alert), r.Annotations["runbook"])
		assert.True(t, strings.Contains(tests, `alertname="`+r.Alert+`"`), "%s never fires in a test", r.Alert)
	}
	assert.ElementsMatch(t, defined, documented)
}

func TestOnlyExposedMetricsAreUsed(t *testing.T) {
	exposed := scrape(t)
	for _, file := range []string{alertsFile, grafanaFile} {
		for _, use := range matches(t, `\b(boqd_\w+)(?:\{(\w+="[^"]*")\})?`, string(read(t, file))) {
			series := regexp.MustCompile(`(?m)^` + use[1] + `\{.*queue="A.BOQ",queue_manager="QM1".*` + regexp.QuoteMeta(use[2]))
			isOfInstance := strings.Contains(exposed, "\n"+use[0]+" ") // it has no labels
			assert.True(t, series.MatchString(exposed) || isOfInstance, "%s uses %s", file, use[0])
		}
	}
}

func TestMetricsReferenceIsComplete(t *testing.T) {
	var exposed, documented []string
	for _, line := range matches(t, `(?m)^# TYPE (boqd_\w+ \w+)$`, scrape(t)) {
		exposed = append(exposed, line[1])
	}
	for _, row := range matches(t, "(?m)^\\| `(boqd_\\w+)` \\| (\\w+) ", string(read(t, runbookFile))) {
		documented = append(documented, row[1]+" "+row[2])
	}
	assert.ElementsMatch(t, exposed, documented)
}

func TestGrafanaQueriesParse(t *testing.T) {
	t.Parallel()
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	require.NoError(t, json.Unmarshal(read(t, grafanaFile), &dashboard))
	group := ruleGroup{Name: "grafana"}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			group.Rules = append(group.Rules, rule{Record: "query", Expr: strings.ReplaceAll(target.Expr, "$__rate_interval", "5m")})
		}
	}
	require.NotEmpty(t, group.Rules)
	rules, err := yaml.Marshal(ruleFile{[]ruleGroup{group}})
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "rules.yml")
	write(t, file, string(rules))
	output(t, tool(t, "promtool", "check", "rules", "--lint", "none", file))
}
