package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"boqd/internal/check"
	"boqd/internal/daemon"
	"boqd/internal/mq/ibm"
	"boqd/internal/store"
)

func (a *app) checkCommand() *cobra.Command {
	var notify bool
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Test the database, the connection, the queues and every authority that boqd uses",
		Long: "Test the database, the connection, the queues and every authority that boqd uses, and say how to mend what is wrong.\n" +
			"It puts and takes no message, and changes nothing in the database. It exits non-zero if boqd could not work.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			settings, err := a.mqSettings()
			if err != nil {
				return err
			}
			findings := check.Run(cmd.Context(), settings, daemon.Endpoint(settings, ibm.Connect))
			if notify {
				queues := []store.QueueRef{{QueueManager: settings.QueueManagerName, Queue: settings.BackoutQueueName}}
				findings = append(findings, check.Notify(cmd.Context(), settings.Webhooks, settings.Dashboard.PublicURL, queues)...)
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
	return cmd
}

func (a *app) printFinding(f check.Finding) error {
	if err := a.print(f, "%-8s %s: %s", f.Level, f.Subject, f.Text); err != nil || a.json {
		return err
	}
	for line := range strings.Lines(strings.TrimSpace(f.Mend + "\n" + f.MQSC)) {
		fmt.Fprintf(a.Stdout, "%8s %s\n", "", printable(strings.TrimSpace(line)))
	}
	return nil
}
