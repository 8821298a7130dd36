package cli

import (
	"cmp"
	"context"

	"boqd/internal/message"
	"boqd/internal/store"

	"github.com/spf13/cobra"
)

func (a *app) listCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list [ID...]",
		Short: "List parked or waiting messages, newest first",
		Long: `List parked or waiting messages, newest first.

Without --state it lists poison messages and dead letters; with ids, --key or --search, messages in every parked state.
A waiting line stands for a key whose message is still on the backout queue, so it has no id.
JSON fields include id, key, state, attempts, reason, size and sha256 (of the data as it was taken).`,
		Example: "  boqd list --state poison --since 2h\n  boqd list --search A-1001 --json",
	}
	flags, paging := addFilterFlags(cmd), store.Paging{}
	cmd.Flags().BoolVar(&paging.OldestFirst, "oldest-first", false, "reverse the order")
	rows := listing[store.Row]{header: "ID QUEUE STATE SINCE ATTEMPTS SIZE ORDER KEY REASON", cells: rowCells}
	rows.addFlag(cmd)
	cmd.RunE = a.withStore(func(ctx context.Context, s session, ids []string) error {
		filter, err := flags.filter(s, ids)
		if err != nil {
			return err
		}
		return rows.print(a, func(size int) ([]store.Row, bool, error) {
			paging.Limit = size
			page, err := s.List(ctx, filter, paging)
			paging.After = page.Next
			return page.Rows, page.Next != "", err
		})
	})
	return cmd
}

func rowCells(r store.Row) []any {
	var id any = r.ID
	since := r.ParkedAt
	if r.State == store.Waiting {
		id, since = "-", r.FirstSeenAt
	}
	const keyWidth = 64 // of a hash, which --key takes whole
	return []any{id, r.Queue, r.State, since, r.Attempts, r.Size, cmp.Or(r.OrderNumber, "-"), cmp.Or(message.Printable(r.Key, keyWidth), "-"), r.Reason}
}
