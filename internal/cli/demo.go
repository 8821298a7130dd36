package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"boqd/internal/config"
	"boqd/internal/demo"
)

const passwordVariable = config.Section + "__Dashboard__Password"

func (a *app) demoCommand() *cobra.Command {
	dashboard := config.Defaults().Dashboard
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run the daemon on a simulated queue manager, with made-up orders",
		Long: "Run the daemon on a simulated queue manager, with a producer and a consumer that fails on some orders.\n" +
			"Its database is deleted when it stops. Of the settings it reads only " + passwordVariable + ",\nwhich an address beyond loopback needs.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			for _, variable := range a.Environ {
				if name, value, _ := strings.Cut(variable, "="); strings.EqualFold(name, passwordVariable) {
					dashboard.Password = config.Secret(value)
				}
			}
			listener, err := listen(dashboard)
			if err != nil {
				return err
			}
			fmt.Fprintf(a.Stdout, "The queue manager is simulated, and the orders are made up.\nOpen http://%s/dashboard and press Ctrl+C to stop.\n", listener.Addr())
			return demo.Run(cmd.Context(), listener, dashboard, a.logger())
		},
	}
	cmd.Flags().StringVar(&dashboard.Listen, "listen", dashboard.Listen, "serve the dashboard on this `ADDRESS`")
	return cmd
}
