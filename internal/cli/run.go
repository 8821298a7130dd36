package cli

import (
	"errors"
	"fmt"
	"net"

	"github.com/spf13/cobra"

	"boqd/internal/config"
	"boqd/internal/daemon"
	"boqd/internal/mq/ibm"
)

var errNoMQ = errors.New(`this build has no IBM MQ support. To make one that has, on Linux x86-64 with gcc:
  1. Download 9.4.5.0-IBM-MQC-Redist-LinuxX64.tar.gz, or a later one, from
     https://public.dhe.ibm.com/ibmdl/export/pub/software/websphere/messaging/mqdev/redist/
  2. sudo mkdir -p /opt/mqm && sudo tar -xzf 9.4.5.0-IBM-MQC-Redist-LinuxX64.tar.gz -C /opt/mqm
  3. In boqd's source folder: go build -tags ibmmq ./cmd/boqd
Or build the container image there, which does all three: docker build -t boqd .
"boqd demo" works in this build`)

func (a *app) runCommand() *cobra.Command {
	var once bool
	cmd := &cobra.Command{
		Use:     "run",
		Short:   "Run the daemon",
		Example: "  boqd run --config appsettings.json --env Production",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			d, err := a.daemon()
			if err != nil {
				return err
			}
			if once {
				return a.runOnce(cmd, d)
			}
			listener, err := listen(d.Settings.Dashboard)
			if err != nil {
				return err
			}
			return d.Run(cmd.Context(), listener)
		},
	}
	cmd.Flags().BoolVar(&once, "once", false, "make one pass, run pending jobs and exit, non-zero if blocked; serves no dashboard")
	return cmd
}

func (a *app) runOnce(cmd *cobra.Command, d *daemon.Daemon) error {
	r, err := d.Once(cmd.Context())
	if r.At.IsZero() {
		return err
	}
	return errors.Join(err, a.print(r.PassSummary, "%d retried, %d poison, %d dead letters, %d discarded, %d waiting",
		r.Retried, r.Poison, r.DeadLetter, r.Discarded, r.Waiting))
}

// mqSettings are the settings of a command that talks to MQ. All that is wrong is said at once.
func (a *app) mqSettings() (config.Settings, error) {
	settings, err := a.settings()
	if err == nil {
		err = settings.CheckStorage()
	}
	if !ibm.Available {
		err = errors.Join(err, errNoMQ)
	}
	return settings, err
}

func (a *app) daemon() (*daemon.Daemon, error) {
	settings, err := a.mqSettings()
	if err != nil {
		return nil, err
	}
	return daemon.New(daemon.Options{Settings: settings, Connect: ibm.Connect, Keys: a.keys, Logger: a.logger()})
}

func listen(dashboard config.Dashboard) (net.Listener, error) {
	listener, err := net.Listen("tcp", dashboard.Listen)
	if err != nil {
		return nil, fmt.Errorf("the dashboard cannot listen on its address: %w", err)
	}
	return listener, nil
}
