package cli

import (
	"cmp"
	"context"
	"time"

	"boqd/internal/message"
	"boqd/internal/store"

	"github.com/spf13/cobra"
)

func (a *app) listCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list [ID...]",
		Short: "List messages, newest first",
		Long: `List messages, newest first.

Without --state it lists poison messages and dead letters; with --key, --search or --job, messages in every parked state.
boqd trace also finds those that were never parked.
JSON fields include id, key, state, attempts, reason, next_attempt_at, size and sha256 (of the data as it was taken).`,
		Example: "  boqd list --state poison --since 2h\n  boqd list --search A-1001 --json",
	}
	flags, paging := addFilterFlags(cmd), store.Paging{}
	cmd.Flags().BoolVar(&paging.OldestFirst, "oldest-first", false, "reverse the order")
	rows := listing[store.Row]{header: "ID QUEUE STATE SINCE ATTEMPTS SIZE ORDER KEY REASON", cells: rowCells}
	rows.addFlag(cmd)
	cmd.RunE = a.withStore(func(ctx context.Context, s session, ids []string) error {
		s, filter, err := flags.choose(ctx, s, ids)
		if err != nil {
			return err
		}
		return rows.print(a, s, func(size int) ([]store.Row, bool, error) {
			paging.Limit = size
			page, err := s.List(ctx, filter, paging)
			paging.After = page.Next
			return page.Rows, page.Next != "", err
		})
	})
	return cmd
}

func rowCells(s session, r store.Row) []any {
	reason := cmp.Or(r.Reason, "-")
	if !r.NextAttemptAt.IsZero() {
		reason += ": next attempt at " + r.NextAttemptAt.Format(time.RFC3339)
	}
	const keyWidth = 64 // of a hash, which --key takes whole
	key := cmp.Or(message.Printable(r.Key, keyWidth), "-")
	return []any{r.ID, s.queueLabel(r.QueueRef), r.State, cmp.Or(r.ParkedAt, r.FirstSeenAt), r.Attempts, r.Size, cmp.Or(r.OrderNumber, "-"), key, reason}
}
