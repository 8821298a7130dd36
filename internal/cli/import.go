package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"boqd/internal/config"
	"boqd/internal/service"
	"boqd/internal/store"

	"github.com/spf13/cobra"
)

func (a *app) importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Store the messages of a dmpmqmsg or JSON Lines file as dead letters",
		Long: `Store the messages of a dmpmqmsg or JSON Lines file as dead letters. FILE may be - for stdin.

A bad record is named with its line, the rest go on, and the command fails at the end.
A record that equals a stored message is skipped, so running it again, on the same file or a mended one, stores and replays only what is missing.
It is the one command besides run that creates the database, and adds the configured queue, or the chosen item of Queues, to it.`,
		Example: "  boqd import poison.txt --replay --wait",
		Args:    oneArgument,
	}
	var in service.Import
	queue := queueFlag(cmd, "import into this `QUEUE`; required if several are configured")
	cmd.Flags().BoolVar(&in.AllowDuplicates, "allow-duplicates", false, "also store the records that equal stored messages")
	cmd.Flags().BoolVar(&in.AllowOtherQueues, "allow-other-queues", false, "also store the records that were exported from another queue")
	replay := cmd.Flags().Bool("replay", false, "replay the messages once they are stored")
	flags := addJobFlags(cmd, store.Replay)
	note := noteFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !*replay && flags.options != (store.JobOptions{}) {
			return errors.New("flags that shape a replay need --replay")
		}
		settings, err := a.settings()
		if err != nil {
			return err
		}
		register, err := queueToRegister(settings, *queue)
		if err != nil {
			return err
		}
		in.Queue = *queue
		if register != nil {
			in.Queue = register.FullQueueName()
		}
		ctx := cmd.Context()
		file, err := a.openInput(ctx, args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		in.File = file
		in.Note = *note
		return a.openSession(ctx, settings, register, func(s session) error {
			job, err := a.importFile(ctx, s, in)
			if err == nil && *replay {
				err = a.replayImported(ctx, s, job, flags, in.Note)
			}
			if job.Failed > 0 {
				err = errors.Join(fmt.Errorf("%s could not be imported", count(job.Failed, "record")), err)
			}
			return err
		})
	}
	return cmd
}

// queueToRegister returns the configured queue that an import goes into, or nil if name is for the database to find.
func queueToRegister(settings config.Settings, name string) (*config.Settings, error) {
	isListed := len(settings.Queues) > 0 && settings.HasQueue(name)
	if name != "" && !isListed {
		return nil, nil
	}
	queue, err := settings.OneQueue(name)
	return &queue, err
}

func (a *app) importFile(ctx context.Context, s session, in service.Import) (store.Job, error) {
	job, err := s.Import(ctx, in)
	if err != nil {
		return job, err
	}
	fromElsewhere := false
	err = eachFailure(ctx, s, job, func(m store.Member) {
		a.notice("%s: %s", placeOf(m), m.Reason)
		fromElsewhere = fromElsewhere || strings.HasPrefix(m.Reason, service.ReasonOtherQueue)
	})
	if err != nil {
		return job, err
	}
	if fromElsewhere {
		a.notice("Import those into their own queue with --queue, or into this one with --allow-other-queues.")
	}
	if job.Skipped > 0 {
		a.notice("Skipped %s that boqd has already: --allow-duplicates stores them again.", count(job.Skipped, "record"))
	}
	return job, a.print(job, "Job %d imported %s into %s; %d there already, %d failed.",
		job.ID, count(job.Succeeded, "message"), s.queueLabel(job.QueueRef), job.Skipped, job.Failed)
}

func (a *app) replayImported(ctx context.Context, s session, imported store.Job, flags *jobFlags, note string) error {
	jobs, err := s.ReplayImported(ctx, imported, flags.options, note)
	if err != nil {
		return err
	}
	return a.reportJobs(ctx, s, jobs, flags.wait)
}
