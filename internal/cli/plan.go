package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"boqd/internal/archive"
	"boqd/internal/daemon"
	"boqd/internal/message"
	"boqd/internal/reprocess"
	"boqd/internal/service"
	"boqd/internal/store"
)

func (a *app) planCommand() *cobra.Command {
	var queue *string
	var attempts int
	var ccsid int32
	cmd := &cobra.Command{
		Use:   "plan [FILE]",
		Short: "Report what the next pass would do, changing nothing",
		Long: "Browse the backout queues and report what the next pass would do, changing nothing in MQ or the database.\n" +
			"With a FILE, which is a dump, a JSON Lines export or a single body, use neither:\n" +
			"report what would become of its messages once their delay has passed.",
		Example: "  boqd plan --config appsettings.yml\n  boqd plan --config appsettings.yml order.xml --attempts 3",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return a.planQueues(cmd.Context(), *queue)
			}
			plan, err := a.planFile(args[0], *queue, max(attempts, 0), ccsid)
			if err != nil {
				return err
			}
			return a.printPlan(planLines("", plan), false)
		},
	}
	queue = queueFlag(cmd, "keep to this configured `QUEUE`; with a FILE and several queues, say whose settings apply")
	cmd.Flags().IntVar(&attempts, "attempts", 0, "with a FILE, suppose that `N` retries have been made")
	cmd.Flags().Int32Var(&ccsid, "ccsid", message.NewDescriptor().CodedCharSetID, "with a single body, its `CCSID`")
	return cmd
}

type planLine struct {
	BackoutQueue string `json:"backout_queue,omitempty"`
	reprocess.Line
}

func planLines(queue string, plan reprocess.Plan) (lines []planLine) {
	for _, line := range plan.Lines {
		lines = append(lines, planLine{queue, line})
	}
	return lines
}

func (a *app) printPlan(lines []planLine, withQueues bool) error {
	header := "OUTCOME MESSAGES RULE REASON SAMPLE_KEYS"
	if withQueues {
		header = "QUEUE " + header
	}
	return printTable(a, lines, header, func(l planLine) []any {
		if l.Queue != "" {
			l.Reason = "to " + l.Queue
		}
		cells := []any{l.BackoutQueue, l.Outcome, l.Messages, cmp.Or(l.Rule, "-"), cmp.Or(l.Reason, "-"), cmp.Or(strings.Join(l.SampleKeys, ", "), "-")}
		if !withQueues {
			return cells[1:]
		}
		return cells
	})
}

func (a *app) planQueues(ctx context.Context, queue string) error {
	settings, err := a.mqSettings()
	if err == nil && queue != "" {
		settings, err = settings.OneQueue(queue)
	}
	if err != nil {
		return err
	}
	d, err := a.daemon(settings)
	if err != nil {
		return err
	}
	plans, failures := d.Plan(ctx)
	if len(plans) == 0 {
		return failures
	}
	first := slices.MinFunc(plans, func(a, b daemon.Plan) int { return a.Tick.Compare(b.Tick) })
	a.notice("The next pass is at %s.", first.Tick.UTC().Format(time.RFC3339))
	var lines []planLine
	for _, plan := range plans {
		prefix := queuePrefix(settings, plan.QueueRef)
		if plan.Guard.State == store.GuardHolding {
			a.notice("%s%s.", prefix, reprocess.ReasonGuard)
		}
		if plan.Blocked != nil {
			a.notice("%sIt would be blocked: %s", prefix, plan.Blocked)
		}
		lines = append(lines, planLines(plan.FullName(), plan.Plan)...)
	}
	return errors.Join(failures, a.printPlan(lines, len(settings.Queues) > 0))
}

func (a *app) planFile(path, queue string, attempts int, ccsid int32) (plan reprocess.Plan, err error) {
	settings, err := a.settings()
	if err == nil {
		settings, err = settings.OneQueue(queue)
	}
	if err != nil {
		return plan, err
	}
	describer, err := service.Profile(settings).Describer(a.keys)
	if err != nil {
		return plan, err
	}
	file, err := os.Open(path)
	if err != nil {
		return plan, err
	}
	defer file.Close()
	add := func(m message.Message) {
		described := describer.Describe(m)
		plan.Add(reprocess.DecideOffline(&settings, described, attempts), described.KeyText)
	}
	start, err := io.ReadAll(io.LimitReader(file, message.MaxSize+1))
	if err != nil {
		return plan, err
	}
	// A JSON event is a line of JSON too, but it stands alone and has no descriptor.
	var record struct{ Descriptor json.RawMessage }
	isEvent := json.Unmarshal(bytes.TrimPrefix(start, []byte("\ufeff")), &record) == nil && record.Descriptor == nil
	if records, err := archive.NewReader(io.MultiReader(bytes.NewReader(start), file)); err == nil && !isEvent {
		err = a.eachRecord(records, add)
		return plan, err
	}
	if len(start) > message.MaxSize {
		return plan, errors.New(path + " is no dump, and too large to be one message")
	}
	m := message.Message{Descriptor: message.NewDescriptor(), Data: start}
	m.Descriptor.CodedCharSetID = ccsid
	add(m)
	return plan, nil
}

func (a *app) eachRecord(records *archive.Reader, visit func(message.Message)) error {
	for {
		switch item, err := records.Next(); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case item.Err != nil:
			a.notice("line %d is left out: %s", item.Line, item.Err)
		default:
			visit(item.Message)
		}
	}
}
