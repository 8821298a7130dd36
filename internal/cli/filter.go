package cli

import (
	"context"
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
	flags.BoolVar(&f.allQueues, "all-queues", false, "every queue in the database, instead of the configured ones")
	addSharedFlags(cmd, "Filter flags", flags)
	return f
}

// choose returns the filter, and the session to use it in.
func (f *filterFlags) choose(ctx context.Context, s session, ids []string) (session, store.Filter, error) {
	if slices.Contains(ids, "") {
		return s, store.Filter{}, errors.New("an id cannot be empty")
	}
	f.values["id"] = ids
	filter, err := service.ParseFilter(f.values)
	switch {
	case err != nil:
	case f.allQueues && filter.Queue != "":
		err = errors.New("give either --queue or --all-queues")
	case f.leavesQueuesOpen(filter):
		s.Session, filter, err = s.KeepToConfigured(ctx, filter)
	default:
		err = s.checkUnambiguous(filter.Queue)
	}
	return s, filter, err
}

// leavesQueuesOpen reports whether nothing says which queues are meant.
func (f *filterFlags) leavesQueuesOpen(filter store.Filter) bool {
	return !f.allQueues && filter.Queue == "" && len(filter.IDs) == 0
}

const sectionAnnotation = "section"

// addSharedFlags adds flags that several commands have, which the manual describes once under a heading.
func addSharedFlags(cmd *cobra.Command, heading string, flags *pflag.FlagSet) {
	flags.VisitAll(func(flag *pflag.Flag) { flag.Annotations = map[string][]string{sectionAnnotation: {heading}} })
	cmd.Flags().AddFlagSet(flags)
}
