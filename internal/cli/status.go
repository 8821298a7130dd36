package cli

import (
	"context"
	"fmt"

	"boqd/internal/store"

	"github.com/spf13/cobra"
)

func (a *app) statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the state of every queue in the database",
		Args:  cobra.NoArgs,
	}
	cmd.RunE = a.withQueues(cmd, func(ctx context.Context, s session, _ []string) error {
		if s.severalConfigured() && !cmd.Flags().Changed("queue") {
			if _, err := a.knownQueues(ctx, s); err != nil {
				return err
			}
		}
		return a.printStatus(ctx, s)
	})
	return cmd
}

func (a *app) printStatus(ctx context.Context, s session) error {
	queues, err := s.Overview(ctx)
	if err != nil {
		return err
	}
	err = printTable(a, queues, "QUEUE STATE DEPTH WAITING OLDEST POISON DEAD-LETTER EXPIRED LAST-PASS NEXT-PASS", func(q store.QueueStatus) []any {
		pass := q.LastPass
		return []any{q.FullName(), q.State, pass.Depth, pass.Waiting, pass.OldestWaiting, q.Poison, q.DeadLetter, q.Expired, pass.At, q.NextPassAt}
	})
	if err != nil || a.json {
		return err
	}
	for _, q := range queues {
		for _, warning := range warnings(q) {
			writeCells(a.Stdout, q.FullName()+": "+warning)
		}
	}
	return nil
}

func warnings(q store.QueueStatus) (lines []string) {
	if q.Fault != nil {
		lines = append(lines, q.Fault.Error())
	}
	for _, notice := range q.Notices {
		lines = append(lines, notice.Error())
	}
	if q.Paused && q.State != store.Paused {
		lines = append(lines, "The queue is paused.")
	}
	if q.Guard.State == store.GuardHolding {
		lines = append(lines, fmt.Sprintf("The outage guard is holding retries back: %d of %d came back.", q.Guard.Returned, q.Guard.Sample))
	}
	if hidden := q.LastPass.Hidden; hidden > 0 {
		lines = append(lines, fmt.Sprintf("The depth counts %s that the last pass could not see: most likely puts that a consumer has not committed.", count(hidden, "message")))
	}
	if unseen := q.LastPass.Unseen; unseen > 0 {
		lines = append(lines, fmt.Sprintf("The depth counts %s that the last pass did not reach.", count(unseen, "message")))
	}
	if q.Expiring > 0 {
		lines = append(lines, fmt.Sprintf("%s will expire within a week.", count(q.Expiring, "unhandled message")))
	}
	return lines
}
