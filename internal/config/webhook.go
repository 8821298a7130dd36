package config

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
)

// The values of Webhook.Format.
const (
	FormatJSON  = "json"
	FormatSlack = "slack"
	FormatTeams = "teams"
)

// webhookEvents are the values of Webhook.Events.
var webhookEvents = []string{
	"messages.parked", "job.finished", "job.paused", "queue.blocked", "queue.recovered", "rows.expiring", "rows.expired", "database.restored",
}

// Webhook is an address that is told of events.
type Webhook struct {
	URL    Secret `mask:"path"`
	Format string
	Secret Secret
	Events []string // empty means all
	Queues []string // each QUEUE or QUEUE@QMGR; empty means all
}

// Covers reports whether the webhook is told of a backout queue, given as QUEUE@QMGR.
func (w Webhook) Covers(fullName string) bool {
	queue, _, _ := strings.Cut(fullName, "@")
	return len(w.Queues) == 0 || slices.Contains(w.Queues, queue) || slices.Contains(w.Queues, fullName)
}

func validateWebhook(name string, hook *Webhook) error {
	hook.URL = Secret(strings.TrimSpace(hook.URL.Reveal()))
	if _, err := webURL(name+".Url", hook.URL.Reveal()); err != nil {
		return err
	}
	hook.Format = cmp.Or(hook.Format, FormatJSON)
	if err := oneOf(name+".Format", &hook.Format, FormatJSON, FormatSlack, FormatTeams); err != nil {
		return err
	}
	return cmp.Or(
		validateWebhookSecret(name, *hook),
		each(name+".Events", hook.Events, func(name string, event *string) error { return oneOf(name, event, webhookEvents...) }),
		each(name+".Queues", hook.Queues, validateWebhookQueue),
	)
}

func validateWebhookSecret(name string, hook Webhook) error {
	if hook.Secret == "" && hook.Format != FormatJSON {
		return nil
	}
	encoded, prefixed := strings.CutPrefix(hook.Secret.Reveal(), "whsec_")
	if key, err := base64.StdEncoding.DecodeString(encoded); !prefixed || err != nil || len(key) < 24 {
		return fmt.Errorf("%s.Secret must be whsec_ and then 24 or more bytes in base64; make one with: echo whsec_$(openssl rand -base64 32). "+
			"With Format slack or teams, leave it out", name)
	}
	return nil
}

func validateWebhookQueue(setting string, name *string) error {
	queue, manager, qualified := strings.Cut(*name, "@")
	if err := objectName(setting, queue, maxObjectName); err != nil || !qualified {
		return err
	}
	// With a channel table, a queue manager's name may start with *.
	return objectName(setting+"'s queue manager", strings.TrimPrefix(manager, "*"), maxObjectName)
}
