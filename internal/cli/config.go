package cli

import (
	"encoding/json"

	"github.com/spf13/cobra"
)

func (a *app) configCommand() *cobra.Command {
	var queue *string
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Validate the settings and print them as one JSON object, secrets masked",
		Long: "Validate the settings and print them as one JSON object, secrets masked.\n\n" +
			"An item of Queues shows only what differs from the top level. --queue prints all that applies to one queue.",
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			settings, err := a.settings()
			if err == nil && *queue != "" {
				settings, err = settings.OneQueue(*queue)
			}
			if err != nil {
				return err
			}
			encoder := json.NewEncoder(a.Stdout)
			if !a.json {
				encoder.SetIndent("", "  ")
			}
			return encoder.Encode(settings)
		},
	}
	queue = queueFlag(cmd, "print the complete settings of this configured `QUEUE`")
	return cmd
}
