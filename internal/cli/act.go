package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"boqd/internal/config"
	"boqd/internal/service"
	"boqd/internal/store"

	"github.com/spf13/cobra"
)

func (a *app) replayCommand() *cobra.Command {
	return a.actCommand(store.Replay, &cobra.Command{
		Short: "Put parked messages back on a queue, exactly once",
		Long: `Put parked messages back on a queue, exactly once.

The command records a job, which the queue's daemon carries out. Each message keeps its descriptor, goes to its own home, and starts its attempts afresh.
Give ids or a filter, or else --all together with --state.
Each queue gets a job of its own, with its own --rate and --trial. With several configured queues, --to needs ids, --queue or --all-queues.`,
		Example: "  boqd replay 42 43 --wait\n  boqd replay --state poison --all --trial 10 --rate 200 --note 'consumer fixed'",
	})
}

func (a *app) discardCommand() *cobra.Command {
	return a.actCommand(store.Discard, &cobra.Command{
		Short: "Mark parked messages as not to be sent",
		Long: `Mark parked messages as not to be sent.

They stay for their retention, counted from now, and restore undoes it.
Give ids or a filter, or else --all together with --state.`,
		Example: "  boqd discard --application loadtest --dry-run",
	})
}

func (a *app) restoreCommand() *cobra.Command {
	return a.actCommand(store.Restore, &cobra.Command{Short: "Undo a discard or an expiry"})
}

func (a *app) holdCommand() *cobra.Command {
	return a.actCommand(store.Hold, &cobra.Command{Short: "Keep parked messages from expiring"})
}

func (a *app) releaseCommand() *cobra.Command {
	return a.actCommand(store.Release, &cobra.Command{Short: "Undo a hold"})
}

// actCommand completes a command that starts a job on the messages of a filter.
func (a *app) actCommand(kind store.JobKind, cmd *cobra.Command) *cobra.Command {
	cmd.Use = string(kind) + " [ID...]"
	filters := addFilterFlags(cmd)
	job := addJobFlags(cmd, kind)
	note := noteFlag(cmd)
	all := cmd.Flags().Bool("all", false, "act on every message in the --state")
	dryRun := cmd.Flags().Bool("dry-run", false, "only count the messages")
	cmd.RunE = a.withStore(func(ctx context.Context, s session, ids []string) error {
		s, filter, err := filters.choose(ctx, s, ids)
		if err != nil {
			return err
		}
		if !*dryRun && service.CheckReach(filter, *all) != nil {
			return errors.New("give ids or a filter; to act on every message in a state, give both --all and --state")
		}
		if job.options.To != "" && filters.leavesQueuesOpen(filter) {
			return fmt.Errorf("--to would send every queue's messages to one place, so give ids, --all-queues, or choose one with --queue: %s",
				config.SomeNames(s.settings.QueueNames()))
		}
		request := service.JobRequest{Kind: kind, Filter: filter, Options: job.options, All: *all, Note: *note}
		if *dryRun {
			return a.preview(ctx, s, request)
		}
		if kind == store.Replay {
			// Any refusal is the job's to word.
			preview, _ := s.Preview(ctx, request)
			a.noticeOrder(preview)
		}
		jobs, err := s.CreateJobs(ctx, request)
		return errors.Join(err, a.reportJobs(ctx, s, jobs, job.wait))
	})
	return cmd
}

func (a *app) preview(ctx context.Context, s session, request service.JobRequest) error {
	p, err := s.Preview(ctx, request)
	if err != nil {
		return err
	}
	a.noticeExpiry(request.Kind, request.Options, p.WithExpiry)
	a.noticeOrder(p)
	return a.print(p, "Would %s %d of %s.%s", request.Kind, p.Eligible, count(p.Matched, "matching message"), destinationsOf(p.Destinations))
}

func (a *app) noticeOrder(p store.Preview) {
	if p.OutOfOrder > 0 {
		a.notice("%d of these messages have an earlier one of the same order that stays parked.", p.OutOfOrder)
	}
}

// destinationsOf is a sentence to follow another, or nothing.
func destinationsOf(destinations []store.Destination) string {
	var parts []string
	for _, d := range destinations {
		where := "to " + cmp.Or(d.Queue, "the request queue")
		switch {
		case d.Problem == store.NotKnown:
			where = "to their own homes, which the daemon works out"
		case d.Problem == store.NotAllowed && d.Queue == "":
			where = "with no destination"
		case d.Problem == store.NotAllowed:
			where += ", which is not in AllowedQueues"
		}
		parts = append(parts, fmt.Sprintf("%d %s", d.Messages, where))
	}
	if parts == nil {
		return ""
	}
	return " Destinations: " + strings.Join(parts, "; ") + "."
}
