package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"boqd/internal/service"
	"boqd/internal/store"
)

func (a *app) reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Sum up a period for each queue: what arrived, recovered and was parked",
		Long: `Sum up a period for each queue: what arrived, recovered and was parked.

Sums are kept by UTC day for 13 months, so the period takes in the whole of its first and last day.
Each thing is counted on the day that it happened. AFTER-ATTEMPTS gives, for each number of retries, how many recovered after it.`,
		Example: "  boqd report --since 30d\n  boqd report --since 2027-01-01 --until 2027-02-01 --json",
		Args:    cobra.NoArgs,
	}
	sinceText := cmd.Flags().String("since", "30d", "start at this `TIME`: a UTC date, or a time ago such as 7d")
	untilText := cmd.Flags().String("until", "", "end before this `TIME`")
	queue := queueFlag(cmd, "keep to this `QUEUE`")
	cmd.RunE = a.withStore(func(ctx context.Context, s session, _ []string) error {
		since, err := service.ParseTime("since", *sinceText)
		if err != nil {
			return err
		}
		var until time.Time
		if *untilText != "" {
			if until, err = service.ParseTime("until", *untilText); err != nil {
				return err
			}
		}
		reports, err := s.Reports(ctx, *queue, since, until)
		if err != nil {
			return err
		}
		const header = "QUEUE FIRST-SEEN RETRIES RECOVERED AFTER-ATTEMPTS POISON DEAD-LETTER DISCARDED REPLAYED THEN-RECOVERED CAME-BACK"
		return printTable(a, reports, header, reportCells)
	})
	return cmd
}

func reportCells(r store.Report) []any {
	var after []string
	for _, recovery := range r.RecoveredAfter {
		after = append(after, fmt.Sprintf("%d:%d", recovery.Attempts, recovery.Messages))
	}
	return []any{
		r.FullName(), r.FirstSeen, r.Retries, r.Recovered, cmp.Or(strings.Join(after, ","), "-"),
		r.Poison, r.DeadLetter, r.Discarded, r.Replayed, r.ReplayRecovered, r.ReplayCameBack,
	}
}
