package cli

import (
	"context"
	"errors"

	"boqd/internal/config"

	"github.com/spf13/cobra"
)

// queueFlag adds --queue. It refuses an empty name, so that an unset shell variable cannot widen a command to every queue.
func queueFlag(cmd *cobra.Command, usage string) *string {
	var name string
	cmd.Flags().Func("queue", usage, func(text string) error {
		if text == "" {
			return errors.New("queue cannot be empty")
		}
		if name != "" {
			return errors.New("queue can be given only once")
		}
		name = text
		return nil
	})
	return &name
}

// withQueues is withStore for a command that covers the whole database, unless its --queue keeps it to one queue.
func (a *app) withQueues(cmd *cobra.Command, run command) func(*cobra.Command, []string) error {
	queue := queueFlag(cmd, "keep to this `QUEUE`")
	return a.withStore(func(ctx context.Context, s session, args []string) (err error) {
		if s.Session, err = s.KeepTo(ctx, *queue); err != nil {
			return err
		}
		return run(ctx, s, args)
	})
}

// chosenQueues returns the settings of the queue that --queue names or, without it, of every configured one.
func chosenQueues(settings config.Settings, name string) ([]config.Settings, error) {
	if name == "" {
		return settings.EachQueue(), nil
	}
	queue, err := settings.OneQueue(name)
	return []config.Settings{queue}, err
}
