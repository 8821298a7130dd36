package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"boqd/internal/service"
	"boqd/internal/store"
)

func (a *app) traceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trace VALUE",
		Short: "Tell what became of each message with an order number, key, MsgId or CorrelId",
		Long: `Tell what became of each message with an order number, key, MsgId or CorrelId, oldest first, on any queue in the database.

With --json each message is a line, whose fields include id, state, attempts and events.`,
		Example: "  boqd trace A-1001",
		Args:    oneArgument,
	}
	queue := queueFlag(cmd, "keep to this `QUEUE`")
	cmd.RunE = a.withStore(func(ctx context.Context, s session, args []string) error {
		for paging := (store.Paging{Limit: 100}); ; {
			trace, err := s.Trace(ctx, args[0], *queue, paging)
			if err != nil {
				return err
			}
			if len(trace.Messages) == 0 && paging.After == "" {
				return a.printNeverMet(args[0])
			}
			for _, story := range trace.Messages {
				if err := a.printStory(story); err != nil {
					return err
				}
			}
			if trace.Next == "" {
				return nil
			}
			paging.After = trace.Next
		}
	})
	return cmd
}

func (a *app) printNeverMet(value string) error {
	const text = "boqd has no record of %s. No such message has been on a backout queue, or its record has passed its retention: " +
		"see OlderEntriesExpirationDays. An identifier must be written whole."
	if a.json {
		a.notice(text, value)
		return nil
	}
	return a.print(nil, text, value)
}

func (a *app) printStory(story service.Story) error {
	err := a.print(story, "Message %d (%s, %s) %s", story.ID, cmp.Or(story.OrderNumber, "no order number"), story.FullName(), outcomeOf(story.Row))
	if err != nil || a.json {
		return err
	}
	table := newTable(a.Stdout)
	writeSteps(table, story.Events)
	fmt.Fprintln(table)
	return table.Flush()
}

func writeSteps(table io.Writer, steps []store.Step) {
	for _, step := range steps {
		writeCells(table, "", step.At, step.Kind, inline(step, "at", "kind"))
	}
}

// outcomeOf ends a sentence that starts with the message.
func outcomeOf(row store.Row) string {
	switch row.State {
	case store.Waiting:
		if !row.NextAttemptAt.IsZero() {
			return "is waiting on the backout queue until " + row.NextAttemptAt.Format(time.RFC3339) + "."
		}
		return "is waiting on the backout queue: " + row.Reason + "."
	case store.Retried:
		return "was retried, and has not come back. It may still be on its destination or with its consumer."
	case store.Replayed:
		if !row.CameBackAt.IsZero() {
			return "was replayed, and came back."
		}
		return "was replayed, and has not come back. It may still be on its destination or with its consumer."
	case store.Recovered:
		return "has recovered: its destination has been read since it was sent, and it has not come back."
	case store.Gone:
		return "is gone from the backout queue. It expired, was cleared, or was retried just as boqd stopped."
	case store.Expired:
		return "has expired unhandled, and is kept: boqd restore brings it back."
	case store.Discarded:
		return "was discarded."
	case store.Superseded:
		return "is superseded by an edited copy, and can never be sent."
	}
	return fmt.Sprintf("is parked (%s): %s.", row.State, row.Reason)
}
