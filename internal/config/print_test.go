package config

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSecretsNeverPrint(t *testing.T) {
	settings := load(t, source(t, `User: app
Password: hunter2
DatabaseUrl: postgresql://app:hunter2@a:5432,b:5432/boqd
Webhooks: [{Url: "https://hooks.example.com/hunter2?k=hunter2", Secret: `+webhookSecret+`}]
Dashboard: {Tokens: [{Name: t, Token: hunter2hunter2hunter2}]}`))

	var printed bytes.Buffer
	fmt.Fprintf(&printed, "%v %+v %#v %d %v", settings, settings, settings, settings.Password, settings.Entries())
	slog.New(slog.NewJSONHandler(&printed, nil)).Info("settings", "all", settings, "one", settings.Password, "part", settings.Dashboard)
	slog.New(slog.NewTextHandler(&printed, nil)).Info("settings", "all", settings, "one", settings.Password)
	assert.NotContains(t, printed.String(), "hunter2")
	assert.NotContains(t, printed.String(), webhookSecret)
	assert.Subset(t, settings.Entries(), []Entry{
		{"Webhooks[0].Url", "https://hooks.example.com/********"},
		{"DatabaseUrl", "postgresql://app:********@a:5432,b:5432/boqd"},
		{"Dashboard.Tokens[0].Role", "viewer"},
		{"Dashboard.Password", ""},
	})
	assert.Contains(t, Settings{CCDTURL: "ftp://u:hunter2@h/t"}.Entries(), Entry{"CcdtUrl", "ftp://u:********@h/t"})
}

func TestDatabasePasswordIsMaskedInAnyForm(t *testing.T) {
	for address, want := range map[Secret]string{
		"sqlite:/data/boqd.db":                            "sqlite:/data/boqd.db",
		"postgres://u@h/d?sslmode=require":                "postgres://u@h/d?sslmode=require",
		"postgres://u:p@ss@h/d":                           "postgres://u:********@h/d",
		"postgres://h/d?sslmode=require&password=a&user=": "postgres://h/d?sslmode=require&********",
		"postgres://h/d?pass%77ord=a":                     "postgres://h/d?********",
		"postgres://u:12/34@h/d":                          "********",
		"postgres://u:12#34@h/d":                          "********",
		"host=h password=a":                               "********",
	} {
		assert.Equal(t, want, address.withoutPassword())
	}
}

func TestPrintedSettingsLoadAgain(t *testing.T) {
	settings := load(t, source(t, "SleepDurationBetweenRetries: 90\nRetryDelays: [90, 1h, 1h5s, 0]\nRules: [{Name: a, Action: retry}]"))
	printed, err := json.Marshal(settings)
	require.NoError(t, err)
	assert.Contains(t, string(printed), `"SleepDurationBetweenRetries":90,`)
	assert.Contains(t, string(printed), `"MaxBatchBytes":20000000,`)
	assert.Equal(t, settings, load(t, Source{File: write(t, "printed.json", fmt.Sprintf(`{%q: %s}`, Section, printed))}))
}
