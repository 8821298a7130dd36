package cli

import (
	"context"
	"fmt"

	"boqd/internal/store"

	"github.com/spf13/cobra"
)

func (a *app) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Show the state of every queue in the database",
		Args:  cobra.NoArgs,
		RunE: a.withStore(func(ctx context.Context, s session, _ []string) error {
			queues, err := s.Overview(ctx)
			if err != nil {
				return err
			}
			err = printTable(a, queues, "QUEUE STATE DEPTH OLDEST POISON DEAD-LETTER LAST-PASS NEXT-PASS", func(q store.QueueStatus) []any {
				return []any{q.FullName(), q.State, q.LastPass.Depth, q.LastPass.OldestWaiting, q.Poison, q.DeadLetter, q.LastPass.At, q.NextPassAt}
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
		}),
	}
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
	if q.Expiring > 0 {
		lines = append(lines, fmt.Sprintf("%s will expire within a week.", count(q.Expiring, "unhandled message")))
	}
	return lines
}
