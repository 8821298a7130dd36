package cli

import (
	"cmp"
	"context"

	"boqd/internal/store"

	"github.com/spf13/cobra"
)

func (a *app) auditCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "audit", Short: "List who did what and when, newest first", Args: cobra.NoArgs}
	events := listing[store.Event]{header: "AT QUEUE BY EVENT DETAILS", cells: func(s session, e store.Event) []any {
		details := inline(e, "id", "queue_manager", "queue", "at", "type", "actor")
		if e.Data.Fault != nil {
			details += e.Data.Fault.Cause
		}
		for _, deleted := range e.Data.Deleted {
			details += "; " + inline(deleted)
		}
		return []any{e.At, s.queueLabel(e.QueueRef), cmp.Or(e.Name, "boqd"), e.Type, details}
	}}
	events.addFlag(cmd)
	cmd.RunE = a.withQueues(cmd, func(ctx context.Context, s session, _ []string) error {
		read := func(before int64, size int) ([]store.Event, error) { return s.Audit(ctx, before, size) }
		return events.print(a, s, byFallingID(read, func(e store.Event) int64 { return e.ID }))
	})
	return cmd
}
