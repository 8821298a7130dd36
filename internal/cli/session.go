package cli

import (
	"context"
	"fmt"
	"os"
	"os/user"

	"boqd/internal/operate"
	"boqd/internal/store"

	"github.com/spf13/cobra"
)

// session is the open database of an operator's command.
type session struct {
	operate.Operator
	ownQueue string // the configured one, as QUEUE@QMGR
}

// withStore makes a RunE that opens the configured database around run.
func (a *app) withStore(run func(ctx context.Context, s session, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		settings, err := a.settings()
		if err != nil {
			return err
		}
		if err := settings.CheckStorage(); err != nil {
			return err
		}
		db, err := store.Open(settings.DatabaseURL.Reveal())
		if err != nil {
			return err
		}
		defer db.Close()
		ctx := cmd.Context()
		if err := db.Migrate(ctx); err != nil {
			return err
		}
		queue, err := db.Register(ctx, settings.QueueManagerName, settings.BackoutQueueName, operate.Profile(settings), false)
		if err != nil {
			return err
		}
		return run(ctx, session{operate.Operator{Store: db, Keys: a.keys}, queue.FullName()}, args)
	}
}

// withID is withStore for a command whose one argument is an id.
func (a *app) withID(run func(ctx context.Context, s session, id int64) error) func(*cobra.Command, []string) error {
	return a.withStore(func(ctx context.Context, s session, args []string) error {
		id, err := operate.ParseID(args[0])
		if err != nil {
			return err
		}
		return run(ctx, s, id)
	})
}

// actorFlag adds --note, and returns the operating system's user with that note.
func actorFlag(cmd *cobra.Command) *store.Actor {
	by := &store.Actor{Name: fmt.Sprintf("uid %d", os.Getuid())} // a container's user often has no name
	if current, err := user.Current(); err == nil {
		by.Name = current.Username
	}
	cmd.Flags().StringVar(&by.Note, "note", "", "say why, as `TEXT` for the audit log")
	return by
}

// oneArgument is cobra.ExactArgs(1), with an error that shows what is wanted.
func oneArgument(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("expected one argument, got %d: %s", len(args), cmd.UseLine())
	}
	return nil
}
