package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestChangedNamesWhatDiffers(t *testing.T) {
	lines := `User: app
Password: one
OlderPoisonMessagesExpirationDays: 3
Rules: [{Name: a, When: size > 1, Action: retry, RetryCount: 1}]
Webhooks: [{Url: "https://chat.example.com", Format: slack}]
Dashboard: {Tokens: [{Name: script, Token: 0123456789abcdef}]}`
	before := load(t, source(t, lines))
	for variable, want := range map[string][]string{
		"RetryCount=3":                                 nil,
		"Password=two":                                 {"Password"},
		"OlderPoisonMessagesExpirationDays=4":          {"OlderPoisonMessagesExpirationDays"},
		"OlderPoisonMessagesExpirationDays=":           {"OlderPoisonMessagesExpirationDays"},
		"Schedule=@hourly":                             {"Schedule"},
		"Rules__0__When=size > 2":                      {"Rules"},
		"Rules__0__RetryCount=2":                       {"Rules"},
		"Webhooks__0__Queues=A.BOQ":                    {"Webhooks"},
		"RetryDelays=1m":                               {"RetryDelays"},
		"Tls__PeerName=CN=a":                           {"Tls.CipherSpec", "Tls.PeerName"},
		"Dashboard__Tokens__0__Token=fedcba9876543210": {"Dashboard.Tokens"},
	} {
		assert.Equal(t, want, Changed(before, load(t, source(t, lines, variable))), variable)
	}

	withQueues := before
	withQueues.Queues = []Settings{before}
	assert.Empty(t, Changed(before, withQueues))
}
