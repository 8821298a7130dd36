package cli

import (
	"runtime"
	"runtime/debug"

	"boqd/internal/mq/ibm"

	"github.com/spf13/cobra"
)

// Version is set at link time, with -X boqd/internal/cli.Version=VERSION.
var Version string

func version() string {
	if build, ok := debug.ReadBuildInfo(); ok && Version == "" {
		return build.Main.Version
	}
	return Version
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version, and whether IBM MQ support is built in",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			support := "not built in"
			if ibm.Available {
				support = "built in"
			}
			return a.print(struct {
				Version string `json:"version"`
				Go      string `json:"go"`
				MQ      bool   `json:"mq"`
			}{version(), runtime.Version(), ibm.Available}, "boqd %s (%s), IBM MQ support %s", version(), runtime.Version(), support)
		},
	}
}
