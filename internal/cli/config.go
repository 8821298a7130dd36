package cli

import (
	"encoding/json"

	"github.com/spf13/cobra"
)

func (a *app) configCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "config",
		Short: "Validate the settings and print them as one JSON object, secrets masked",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			settings, err := a.settings()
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
}
