package check

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"boqd/internal/config"
	"boqd/internal/store"
	"boqd/internal/webhook"
)

// Notify sends a test to each webhook. queues are the configured ones, of which there is at least one.
func Notify(ctx context.Context, hooks []config.Webhook, publicURL string, queues []store.QueueRef) []Finding {
	if len(hooks) == 0 {
		return []Finding{{Level: Error, Subject: "webhooks", Text: "There is none to test.", Mend: "Add one under Webhooks."}}
	}
	var findings []Finding
	for i, hook := range hooks {
		subject := fmt.Sprintf("Webhooks[%d]", i)
		about := queues[max(0, firstCovered(hook, queues))]
		findings = append(findings, testFinding(subject, hook, webhook.SendTest(ctx, hook, about, publicURL)))
		if unknown := unknownQueues(hook, queues); len(unknown) > 0 {
			findings = append(findings, Finding{
				Level: Warning, Subject: subject,
				Text: "Its Queues name what these settings do not serve: " + strings.Join(unknown, ", ") + ".",
				Mend: "Name backout queues, in MQ's letter case.",
			})
		}
	}
	return findings
}

func testFinding(subject string, hook config.Webhook, failure error) Finding {
	if failure != nil {
		return Finding{
			Level: Error, Subject: subject,
			Text: fmt.Sprintf("The test in the format %s failed: %v.", hook.Format, failure),
			Mend: "Check its Url and Format, and that this host may reach it.",
		}
	}
	// Teams' Workflows answer before they look at the body.
	return Finding{Level: OK, Subject: subject, Text: fmt.Sprintf("It accepted a test in the format %s. See that the test has arrived.", hook.Format)}
}

func firstCovered(hook config.Webhook, queues []store.QueueRef) int {
	return slices.IndexFunc(queues, func(q store.QueueRef) bool { return hook.Covers(q.FullName()) })
}

func unknownQueues(hook config.Webhook, queues []store.QueueRef) (unknown []string) {
	for _, name := range hook.Queues {
		if firstCovered(config.Webhook{Queues: []string{name}}, queues) < 0 {
			unknown = append(unknown, name)
		}
	}
	return unknown
}
