package cli

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite docs/commands.md")

const manualStart = `# Commands

<!-- Made from the commands themselves by: go test ./internal/cli -run TestManual -update -->

Output is for people, or JSON Lines with ` + "`--json`" + `. Times are in UTC. Notices and errors go to stderr, and a failure exits with 1.
The first SIGINT or SIGTERM stops a command cleanly, and a second kills it.

An operator's commands need the [settings](settings.md) and the database, but no MQ connection.
They record the operating system's user in the audit log.
Filters keep to the configured queues unless told otherwise; ids work on any queue in the database.
A queue is named as QUEUE, or as QUEUE@QMGR where several queue managers have one of that name.
`

func TestManualMatchesTheCommands(t *testing.T) {
	const path = "../../docs/commands.md"
	want := manualOf((&app{}).rootCommand())
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(want), 0o644))
	}
	got, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, want, string(got), "run: go test ./internal/cli -run TestManual -update")
}

func manualOf(root *cobra.Command) string {
	var index, pages strings.Builder
	shared := flagTables(root.PersistentFlags(), "Common flags")
	var describe func(*cobra.Command)
	describe = func(parent *cobra.Command) {
		for _, cmd := range parent.Commands() {
			fmt.Fprintf(&index, "| %s | %s |\n", link(cmd.CommandPath()), cmd.Short)
			fmt.Fprintf(&pages, "\n## %s\n\n`%s`\n\n%s\n", cmd.CommandPath(), cmd.UseLine(), cmp.Or(cmd.Long, cmd.Short+"."))
			if cmd.Example != "" {
				fmt.Fprintf(&pages, "\n```sh%s\n```\n", strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n"))
			}
			tables := flagTables(cmd.LocalFlags(), "")
			pages.WriteString(tables[""])
			delete(tables, "")
			var links []string
			for _, heading := range slices.Sorted(maps.Keys(tables)) {
				shared[heading], links = tables[heading], append(links, link(heading))
			}
			if links != nil {
				fmt.Fprintf(&pages, "\nAlso takes: %s.\n", strings.Join(links, ", "))
			}
			describe(cmd)
		}
	}
	describe(root)
	for _, heading := range slices.Sorted(maps.Keys(shared)) {
		fmt.Fprintf(&index, "\n## %s\n%s", heading, shared[heading])
	}
	return manualStart + "\n| Command | Does |\n|---|---|\n" + index.String() + pages.String()
}

func link(heading string) string {
	return fmt.Sprintf("[%s](#%s)", heading, strings.ReplaceAll(strings.ToLower(heading), " ", "-"))
}

// flagTables returns a table for each heading. Flags that have none go under the given one.
func flagTables(flags *pflag.FlagSet, heading string) map[string]string {
	tables := map[string]string{}
	flags.VisitAll(func(f *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(f)
		name := strings.TrimSpace("--" + f.Name + " " + strings.ToUpper(value))
		if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		if !slices.Contains([]string{"", "0", "false"}, f.DefValue) {
			usage += " (default `" + f.DefValue + "`)"
		}
		section := cmp.Or(strings.Join(f.Annotations[sectionAnnotation], ""), heading)
		tables[section] = cmp.Or(tables[section], "\n| Flag | Meaning |\n|---|---|\n") + fmt.Sprintf("| `%s` | %s |\n", name, usage)
	})
	return tables
}
