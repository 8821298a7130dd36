package cli

import (
	"context"
	"fmt"
	"os"
	"os/user"

	"boqd/internal/config"
	"boqd/internal/service"
	"boqd/internal/store"

	"github.com/spf13/cobra"
)

// session is the open database of an operator's command.
type session struct {
	*service.Session
	settings config.Settings
}

func (s session) severalConfigured() bool { return len(s.settings.Queues) > 1 }

// checkUnambiguous refuses a name that several configured queues have. The database may know only one of them so far.
func (s session) checkUnambiguous(name string) error {
	if !s.settings.HasQueue(name) {
		return nil
	}
	_, err := s.settings.OneQueue(name)
	return err
}

// queueLabel names a queue in a result, with its queue manager if the settings have more than one.
func (s session) queueLabel(q store.QueueRef) string {
	for _, other := range s.settings.Queues {
		if other.QueueManagerName != s.settings.Queues[0].QueueManagerName {
			return q.FullName()
		}
	}
	return q.Queue
}

type command func(ctx context.Context, s session, args []string) error

// withStore makes a RunE that opens the configured database around run. It creates no database and registers no queue,
// so that a mistake in the settings gives an error and not an empty list.
func (a *app) withStore(run command) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		settings, err := a.settings()
		if err != nil {
			return err
		}
		return a.openSession(cmd.Context(), settings, nil, func(s session) error { return run(cmd.Context(), s, args) })
	}
}

// openSession, given a queue to register, adds it to the database, and creates that if need be.
func (a *app) openSession(ctx context.Context, settings config.Settings, register *config.Settings, run func(session) error) error {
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
	return run(session{operator, settings})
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
