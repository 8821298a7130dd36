package cli

import (
	"errors"
	"math"
	"time"

	"boqd/internal/store"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const replaySection = "Replay flags"

type jobFlags struct {
	options store.JobOptions
	wait    bool
}

func addJobFlags(cmd *cobra.Command, kind store.JobKind) *jobFlags {
	j := &jobFlags{}
	o := &j.options
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.BoolVar(&j.wait, "wait", false, "follow the job until it ends, is paused or is in doubt; fail unless every message succeeded")
	flags.Func("timeout", "end the job if it makes no progress for this `DURATION` (default 30m)", setSeconds(&o.TimeoutSeconds))
	addSharedFlags(cmd, "Job flags", flags)
	if kind != store.Replay {
		return j
	}
	flags = pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.StringVar(&o.To, "to", "", "send to this `QUEUE`, the backout queue or one that is allowed, instead of each message's home")
	flags.IntVar(&o.Rate, "rate", 0, "send at most `N` messages a second")
	flags.IntVar(&o.Trial, "trial", 0, "send `N` messages first, and go on only once they have been read and have stayed away")
	flags.Func("trial-wait", "how long, as a `DURATION`, the trial messages must stay away (default 1m)", setSeconds(&o.TrialWaitSeconds))
	flags.BoolVar(&o.AllOrNone, "all-or-none", false, "send in one unit of work, of at most 1,000 messages")
	flags.BoolVar(&o.NoExpiry, "no-expiry", false, "send without the expiry that was left at parking")
	addSharedFlags(cmd, replaySection, flags)
	return j
}

// setSeconds reads a duration, in which a bare number is seconds as in the settings.
func setSeconds(seconds *int) func(string) error {
	return func(text string) error {
		length, err := time.ParseDuration(text)
		if err != nil {
			length, err = time.ParseDuration(text + "s")
		}
		if err != nil || length <= 0 {
			return errors.New("write a length of time above zero, such as 90s or 5m")
		}
		*seconds = int(math.Ceil(length.Seconds()))
		return nil
	}
}
