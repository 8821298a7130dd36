package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"boqd/internal/check"
	"boqd/internal/config"
	"boqd/internal/daemon"
	"boqd/internal/mq"
	"boqd/internal/mq/ibm"
	"boqd/internal/store"
)

func (a *app) checkCommand() *cobra.Command {
	var notify bool
	var queue *string
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Test the database, the connection, the queues and every authority that boqd uses",
		Long: "Test the database, the connection, the queues and every authority that boqd uses, and say how to mend what is wrong.\n" +
			"It puts and takes no message, and changes nothing in the database. It exits non-zero if boqd could not work.\n" +
			"With several queues it connects once for each distinct connection, never repeats credentials that were refused, " +
			"and shows only the queues' warnings and errors, then a summary. --queue or --json shows every result.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			settings, err := a.mqSettings()
			if err != nil {
				return err
			}
			queues, err := chosenQueues(settings, *queue)
			if err != nil {
				return err
			}
			findings := check.Run(cmd.Context(), queues, func(s config.Settings) mq.Endpoint { return daemon.Endpoint(s, ibm.Connect) })
			if notify {
				findings = append(findings, check.Notify(cmd.Context(), settings.Webhooks, settings.Dashboard.PublicURL, queueRefs(settings))...)
			}
			for _, f := range findings {
				if err := a.printFinding(f); err != nil {
					return err
				}
			}
			if slices.ContainsFunc(findings, func(f check.Finding) bool { return f.Level == check.Error }) {
				return errors.New("boqd could not work like this")
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&notify, "notify", false, "also send a test to each webhook, and fail if one does not accept it")
	queue = queueFlag(cmd, "check only this configured `QUEUE`")
	return cmd
}

func queueRefs(settings config.Settings) []store.QueueRef {
	var refs []store.QueueRef
	for _, queue := range settings.EachQueue() {
		refs = append(refs, store.QueueRef{QueueManager: queue.QueueManagerName, Queue: queue.BackoutQueueName})
	}
	return refs
}

func (a *app) printFinding(f check.Finding) error {
	subject := f.Subject
	if f.Queue != "" {
		if f.Level == check.OK && !a.json {
			return nil // The summary counts it.
		}
		subject = f.Queue + ", " + subject
	}
	if err := a.print(f, "%-8s %s: %s", f.Level, subject, f.Text); err != nil || a.json {
		return err
	}
	for line := range strings.Lines(strings.TrimSpace(f.Mend + "\n" + f.MQSC)) {
		fmt.Fprintf(a.Stdout, "%8s %s\n", "", printable(strings.TrimSpace(line)))
	}
	return nil
}
