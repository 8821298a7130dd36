package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"boqd/internal/operate"
	"boqd/internal/store"

	"github.com/spf13/cobra"
)

func (a *app) importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Store the messages of a dmpmqmsg or JSON Lines file as dead letters",
		Long: `Store the messages of a dmpmqmsg or JSON Lines file as dead letters. FILE may be - for stdin.

A bad record is named with its line, the rest go on, and the command fails at the end.
Running it again on the same file stores and replays only what is missing.`,
		Example: "  boqd import poison.txt --replay --wait",
		Args:    oneArgument,
	}
	queue := cmd.Flags().String("queue", "", "import into this `QUEUE` instead of the configured one")
	replay := cmd.Flags().Bool("replay", false, "replay the messages once they are stored")
	flags, by := addJobFlags(cmd, store.Replay), actorFlag(cmd)
	cmd.RunE = a.withStore(func(ctx context.Context, s session, args []string) error {
		if !*replay && flags.options != (store.JobOptions{}) {
			return errors.New("flags that shape a replay need --replay")
		}
		imported, err := a.importFile(ctx, s, cmp.Or(*queue, s.ownQueue), args[0], *by)
		if err != nil {
			return err
		}
		job := imported.Job
		if err := eachFailure(ctx, s, job, func(m store.Member) { a.notice("%s: %s", placeOf(m), m.Reason) }); err != nil {
			return err
		}
		err = a.print(job, "Job %d imported %s into %s; %d there already, %d failed.",
			job.ID, count(job.Succeeded, "message"), job.Queue, job.Skipped, job.Failed)
		if err == nil && *replay {
			var jobs []store.Job
			if jobs, err = s.ReplayImported(ctx, imported, flags.options, *by); err == nil {
				err = a.reportJobs(ctx, s, jobs, flags.wait)
			}
		}
		if job.Failed > 0 {
			err = errors.Join(fmt.Errorf("%s could not be imported", count(job.Failed, "record")), err)
		}
		return err
	})
	return cmd
}

func (a *app) importFile(ctx context.Context, s session, queue, path string, by store.Actor) (operate.Imported, error) {
	input, err := a.openInput(ctx, path)
	if err != nil {
		return operate.Imported{}, err
	}
	defer input.Close()
	if file, isFile := input.(*os.File); isFile {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return s.Import(ctx, queue, file, by)
		}
	}
	return s.ImportStream(ctx, queue, input, by)
}
