package cli

import (
	"context"
	"fmt"
	"os"
	"os/user"

	"boqd/internal/service"

	"github.com/spf13/cobra"
)

// session is the open database of an operator's command.
type session struct {
	*service.Session
	ownQueue string // the configured one, as QUEUE@QMGR
}

type command func(ctx context.Context, s session, args []string) error

// withStore makes a RunE that opens the configured database around run. It creates no database and registers no queue,
// so that a mistake in the settings gives an error and not an empty list.
func (a *app) withStore(run command) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		return a.openSession(cmd.Context(), false, func(s session) error { return run(cmd.Context(), s, args) })
	}
}

// openSession, given register, adds the configured queue to the database, and creates that if need be.
func (a *app) openSession(ctx context.Context, register bool, run func(session) error) error {
	settings, err := a.settings()
	if err != nil {
		return err
	}
	if err := settings.CheckStorage(); err != nil {
		return err
	}
	svc, err := service.Open(ctx, settings, register, a.keys, a.logger())
	if err != nil {
		return err
	}
	defer svc.Close()
	// Whoever has the database's credentials can do anything to it.
	operator, err := svc.For(ctx, service.Principal{Name: userName(), IsOperator: true})
	if err != nil {
		return err
	}
	return run(session{operator, settings.FullQueueName()})
}

func userName() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return fmt.Sprintf("uid %d", os.Getuid()) // a container's user often has no name
}

// withID is withStore for a command whose one argument is an id.
func (a *app) withID(run func(ctx context.Context, s session, id int64) error) func(*cobra.Command, []string) error {
	return a.withStore(func(ctx context.Context, s session, args []string) error {
		id, err := service.ParseID(args[0])
		if err != nil {
			return err
		}
		return run(ctx, s, id)
	})
}

func noteFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("note", "", "say why, as `TEXT` for the audit log")
}

// oneArgument is cobra.ExactArgs(1), with an error that shows what is wanted.
func oneArgument(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("expected one argument, got %d: %s", len(args), cmd.UseLine())
	}
	return nil
}
