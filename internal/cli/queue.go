package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"boqd/internal/config"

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
	cmd := &cobra.Command{Use: name, Short: short, Long: short + ".\n\nWithout --queue it acts on every configured queue.", Args: cobra.NoArgs}
	queueName := queueFlag(cmd, "act on this `QUEUE` instead of the configured ones")
	note := noteFlag(cmd)
	actOn := func(ctx context.Context, s session, name string) error {
		if err := change(s, ctx, name, *note); err != nil {
			return err
		}
		queue, err := s.Status(ctx, name)
		if err != nil {
			return err
		}
		return a.print(queue, outcome, queue.FullName())
	}
	cmd.RunE = a.withStore(func(ctx context.Context, s session, _ []string) error {
		if err := s.checkUnambiguous(*queueName); err != nil {
			return err
		}
		if *queueName != "" || !s.severalConfigured() {
			return actOn(ctx, s, cmp.Or(*queueName, s.settings.QueueNames()[0]))
		}
		names, err := a.knownQueues(ctx, s)
		if err != nil {
			return err
		}
		if len(names) == 0 {
			return errors.New("the database has none of the configured queues")
		}
		for done, name := range names {
			if err := actOn(ctx, s, name); err != nil {
				return fmt.Errorf("stopped at %s, after %d of %d queues: %w", name, done, len(names), err)
			}
		}
		return nil
	})
	return cmd
}

// knownQueues returns the configured queues that are in the database, and tells the operator of the others.
func (a *app) knownQueues(ctx context.Context, s session) ([]string, error) {
	known, unknown, err := s.ConfiguredQueues(ctx)
	if len(unknown) > 0 {
		a.notice("This leaves out %s that boqd run has not served yet: %s.", count(len(unknown), "configured queue"), config.SomeNames(unknown))
	}
	return known, err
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
