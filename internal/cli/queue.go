package cli

import (
	"cmp"
	"context"

	"boqd/internal/store"

	"github.com/spf13/cobra"
)

func (a *app) pauseCommand() *cobra.Command {
	return a.queueCommand("pause", "Stop a queue's retries and replays", "%s is paused.",
		func(ctx context.Context, s session, queue string, by store.Actor) error {
			return s.SetPaused(ctx, queue, true, by)
		})
}

func (a *app) resumeCommand() *cobra.Command {
	return a.queueCommand("resume", "Let a paused queue go on", "%s is resumed.",
		func(ctx context.Context, s session, queue string, by store.Actor) error {
			return s.SetPaused(ctx, queue, false, by)
		})
}

func (a *app) passCommand() *cobra.Command {
	return a.queueCommand("pass", "Ask a queue's daemon for a pass now", "A pass of %s is requested.",
		func(ctx context.Context, s session, queue string, by store.Actor) error {
			return s.RequestPass(ctx, queue, by)
		})
}

func (a *app) queueCommand(name, short, outcome string, change func(context.Context, session, string, store.Actor) error) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs}
	queueName := cmd.Flags().String("queue", "", "act on this `QUEUE` instead of the configured one")
	by := actorFlag(cmd)
	cmd.RunE = a.withStore(func(ctx context.Context, s session, _ []string) error {
		name := cmp.Or(*queueName, s.ownQueue)
		if err := change(ctx, s, name, *by); err != nil {
			return err
		}
		queue, err := s.FindQueue(ctx, name)
		if err != nil {
			return err
		}
		return a.print(queue, outcome, queue.FullName())
	})
	return cmd
}
