package cli

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"boqd/internal/config"
	"boqd/internal/daemon"
	"boqd/internal/mq/ibm"
	"boqd/internal/store"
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
		Long:    "Run the daemon, for every configured queue. It reloads its settings when their files change, and on SIGHUP.",
		Example: "  boqd run --config appsettings.json --env Production",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			settings, err := a.mqSettings()
			if err != nil {
				return err
			}
			d, err := a.daemon(settings)
			if err != nil {
				return err
			}
			if once {
				return a.runOnce(cmd, d)
			}
			hangUps := make(chan os.Signal, 1)
			signal.Notify(hangUps, syscall.SIGHUP)
			defer signal.Stop(hangUps)
			d.Load, d.Reload = a.mqSettings, hangUps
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
	passes, err := d.Once(cmd.Context())
	for _, p := range passes {
		err = errors.Join(err, a.print(p, "%s%d retried, %d poison, %d dead letters, %d discarded, %d waiting",
			queuePrefix(d.Settings, p.QueueRef), p.Retried, p.Poison, p.DeadLetter, p.Discarded, p.Waiting))
	}
	return err
}

// queuePrefix starts a line about one queue of a list.
func queuePrefix(settings config.Settings, q store.QueueRef) string {
	if len(settings.Queues) == 0 {
		return ""
	}
	return q.FullName() + ": "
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

func (a *app) daemon(settings config.Settings) (*daemon.Daemon, error) {
	return daemon.New(daemon.Options{Settings: settings, Connect: ibm.Connect, Keys: a.keys, Logger: a.logger()})
}

func listen(dashboard config.Dashboard) (net.Listener, error) {
	listener, err := net.Listen("tcp", dashboard.Listen)
	if err != nil {
		return nil, fmt.Errorf("the dashboard cannot listen on its address: %w", err)
	}
	return listener, nil
}
