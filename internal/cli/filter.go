package cli

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"boqd/internal/service"
	"boqd/internal/store"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// filterFlags are the flags that choose messages. Ids are the command's arguments.
type filterFlags struct {
	values    url.Values
	allQueues bool
}

func addFilterFlags(cmd *cobra.Command) *filterFlags {
	f := &filterFlags{values: url.Values{}}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	for _, p := range service.FilterParameters {
		add := func(text string) error {
			// An unset shell variable must not widen the filter.
			if text == "" {
				return fmt.Errorf("%s cannot be empty", p.Name)
			}
			f.values.Add(p.Name, text)
			return nil
		}
		switch p.Name {
		case "id":
		case "held":
			flags.BoolFunc(p.Name, p.Help, add)
		default:
			flags.Func(strings.ReplaceAll(p.Name, "_", "-"), p.Help, add)
		}
	}
	flags.BoolVar(&f.allQueues, "all-queues", false, "every queue in the database, instead of the configured one")
	addSharedFlags(cmd, "Filter flags", flags)
	return f
}

func (f *filterFlags) filter(s session, ids []string) (store.Filter, error) {
	if slices.Contains(ids, "") {
		return store.Filter{}, errors.New("an id cannot be empty")
	}
	f.values["id"] = ids
	filter, err := service.ParseFilter(f.values)
	switch {
	case err != nil:
	case f.allQueues && filter.Queue != "":
		err = errors.New("give either --queue or --all-queues")
	case !f.allQueues && filter.Queue == "" && len(ids) == 0:
		filter.Queue = s.ownQueue
	}
	return filter, err
}

const sectionAnnotation = "section"

// addSharedFlags adds flags that several commands have, which the manual describes once under a heading.
func addSharedFlags(cmd *cobra.Command, heading string, flags *pflag.FlagSet) {
	flags.VisitAll(func(flag *pflag.Flag) { flag.Annotations = map[string][]string{sectionAnnotation: {heading}} })
	cmd.Flags().AddFlagSet(flags)
}
