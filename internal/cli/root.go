// Package cli holds boqd's commands, a file each.
package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"

	"boqd/internal/config"
	"boqd/internal/key"

	"github.com/spf13/cobra"
)

// Process is all that a command sees of its surroundings.
type Process struct {
	Args, Environ  []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

type app struct {
	Process
	keys            key.Generator
	configFile, env string
	json            bool
}

// Run carries out one command line and returns its exit status. keys may be nil.
func Run(ctx context.Context, process Process, keys key.Generator) int {
	a := &app{Process: process, keys: keys}
	if err := a.rootCommand().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(a.Stderr, "boqd:", printableLines(err.Error()))
		return 1
	}
	return 0
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "boqd",
		Short:         "Retry the messages on an IBM MQ backout queue, and park those that keep failing",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetArgs(append([]string{}, a.Args...)) // given nil, cobra reads os.Args
	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	})
	flags := root.PersistentFlags()
	flags.StringVar(&a.configFile, "config", "", "read settings from this YAML or JSON `FILE` (default $BOQD_CONFIG)")
	flags.StringVar(&a.env, "env", "", "lay the overlay of this `NAME` over the file, as appsettings.NAME.json (default $BOQD_ENV)")
	flags.BoolVar(&a.json, "json", false, "write JSON Lines")
	root.AddCommand(
		a.runCommand(),
		a.demoCommand(),
		a.checkCommand(),
		a.planCommand(),
		a.configCommand(),
		a.statusCommand(),
		a.listCommand(),
		a.showCommand(),
		a.traceCommand(),
		a.reportCommand(),
		a.replayCommand(),
		a.discardCommand(),
		a.restoreCommand(),
		a.holdCommand(),
		a.releaseCommand(),
		a.editCommand(),
		a.jobsCommand(),
		a.exportCommand(),
		a.importCommand(),
		a.pauseCommand(),
		a.resumeCommand(),
		a.passCommand(),
		a.forgetCommand(),
		a.recountCommand(),
		a.auditCommand(),
		a.hashPasswordCommand(),
		a.healthCommand(),
		a.versionCommand(),
	)
	return root
}

func (a *app) settings() (config.Settings, error) {
	return config.Load(config.Source{File: a.configFile, Env: a.env, Environ: a.Environ})
}

func (a *app) logger() *slog.Logger {
	if a.json {
		return slog.New(slog.NewJSONHandler(a.Stderr, nil))
	}
	return slog.New(slog.NewTextHandler(a.Stderr, nil))
}
