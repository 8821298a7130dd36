package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAWebhooksFormatIsJSONOrAChatInAnyCase(t *testing.T) {
	plain := Webhook{URL: "https://h", Secret: webhookSecret}
	require.NoError(t, validateWebhook("Webhooks[0]", &plain))
	assert.Equal(t, FormatJSON, plain.Format)

	chat := Webhook{URL: "https://h", Format: "Teams", Queues: []string{"A.BOQ", "B.BOQ@QM1", "C.BOQ@*GROUP"}}
	require.NoError(t, validateWebhook("Webhooks[0]", &chat))
	assert.Equal(t, FormatTeams, chat.Format)
}
