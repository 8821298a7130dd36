package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"
)

func (a *app) pauseCommand() *cobra.Command {
	return a.queueCommand("pause", "Stop a queue's retries and replays", "%s is paused.", session.Pause)
}

func (a *app) resumeCommand() *cobra.Command {
	return a.queueCommand("resume", "Let a paused queue go on", "%s is resumed.", session.Resume)
}

func (a *app) passCommand() *cobra.Command {
	return a.queueCommand("pass", "Ask a queue's daemon for a pass now", "A pass of %s is requested.", session.RequestPass)
}

func (a *app) queueCommand(name, short, outcome string, change func(s session, ctx context.Context, queue, note string) error) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs}
	queueName := cmd.Flags().String("queue", "", "act on this `QUEUE` instead of the configured one")
	note := noteFlag(cmd)
	cmd.RunE = a.withStore(func(ctx context.Context, s session, _ []string) error {
		name := cmp.Or(*queueName, s.ownQueue)
		if err := change(s, ctx, name, *note); err != nil {
			return err
		}
		queue, err := s.Status(ctx, name)
		if err != nil {
			return err
		}
		return a.print(queue, outcome, queue.FullName())
	})
	return cmd
}

func (a *app) forgetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "forget QUEUE",
		Short: "Remove a mistyped or retired queue from the database",
		Long: `Remove a mistyped or retired queue from the database.

It must have no stored message and no running instance. Its audit log stays, and boqd run adds it again.`,
		Example: "  boqd forget ORDRES.BOQ",
		Args:    oneArgument,
	}
	note := noteFlag(cmd)
	cmd.RunE = a.withStore(func(ctx context.Context, s session, args []string) error {
		queue, err := s.Status(ctx, args[0])
		if err != nil {
			return err
		}
		if err := s.Forget(ctx, args[0], *note); err != nil {
			return err
		}
		return a.print(queue.QueueRef, "%s is forgotten.", queue.FullName())
	})
	return cmd
}

func (a *app) recountCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "recount",
		Short: "Rebuild the counts that pages show, after SQL of your own",
		Long: `Rebuild the counts that pages show, after SQL of your own.

Ordinary inserts, updates and deletes keep them right. A TRUNCATE, a load with triggers off, or a change to parked_group does not.`,
		Args: cobra.NoArgs,
	}
	note := noteFlag(cmd)
	cmd.RunE = a.withStore(func(ctx context.Context, s session, _ []string) error {
		if err := s.Recount(ctx, *note); err != nil {
			return err
		}
		return a.printStatus(ctx, s)
	})
	return cmd
}
