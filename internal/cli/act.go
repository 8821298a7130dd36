package cli

import (
	"context"
	"errors"

	"boqd/internal/operate"
	"boqd/internal/store"

	"github.com/spf13/cobra"
)

func (a *app) replayCommand() *cobra.Command {
	return a.actCommand(store.Replay, &cobra.Command{
		Short: "Put parked messages back on a queue, exactly once",
		Long: `Put parked messages back on a queue, exactly once.

The command records a job, which the queue's daemon carries out. Each message keeps its descriptor and gets a fresh retry budget.
Give ids or a filter, or else --all together with --state.`,
		Example: "  boqd replay 42 43 --wait\n  boqd replay --state poison --all --trial 10 --rate 200 --note 'consumer fixed'",
	})
}

func (a *app) discardCommand() *cobra.Command {
	return a.actCommand(store.Discard, &cobra.Command{
		Short: "Mark parked messages as not to be sent",
		Long: `Mark parked messages as not to be sent.

The command records a job, which the queue's daemon carries out. The rows stay until they expire, and restore undoes it.
Give ids or a filter, or else --all together with --state.`,
		Example: "  boqd discard --application loadtest --dry-run",
	})
}

func (a *app) restoreCommand() *cobra.Command {
	return a.actCommand(store.Restore, &cobra.Command{Short: "Undo a discard"})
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
	filters, job, by := addFilterFlags(cmd), addJobFlags(cmd, kind), actorFlag(cmd)
	all := cmd.Flags().Bool("all", false, "act on every message in the --state")
	dryRun := cmd.Flags().Bool("dry-run", false, "only count the messages")
	cmd.RunE = a.withStore(func(ctx context.Context, s session, ids []string) error {
		filter, err := filters.filter(s, ids)
		if err != nil {
			return err
		}
		if !*dryRun && operate.CheckReach(filter, *all) != nil {
			return errors.New("give ids or a filter; to act on every message in a state, give both --all and --state")
		}
		request := store.JobRequest{Kind: kind, Filter: filter, Options: job.options, By: *by}
		if *dryRun {
			return a.preview(ctx, s, request)
		}
		jobs, err := s.CreateJobs(ctx, request)
		return errors.Join(err, a.reportJobs(ctx, s, jobs, job.wait))
	})
	return cmd
}

func (a *app) preview(ctx context.Context, s session, request store.JobRequest) error {
	p, err := s.Preview(ctx, request)
	if err != nil {
		return err
	}
	a.noticeExpiry(request.Kind, request.Options, p.WithExpiry)
	return a.print(p, "Would %s %d of %s.", request.Kind, p.Eligible, count(p.Matched, "matching message"))
}
