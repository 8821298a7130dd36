package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"boqd/internal/store"

	"github.com/spf13/cobra"
)

func (a *app) jobsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "jobs",
		Short: "List the jobs of every queue, newest first",
		Long:  "List the jobs of every queue, newest first.\n\nJSON fields include id, kind, state, total, succeeded and failed; and for a replay destinations, came_back and not_back.",
		Args:  cobra.NoArgs,
	}
	jobs := listing[store.Job]{header: "ID QUEUE KIND STATE TOTAL SUCCEEDED FAILED CAME-BACK CREATED BY", cells: func(s session, j store.Job) []any {
		return []any{j.ID, s.queueLabel(j.QueueRef), j.Kind, stateOf(j), j.Total, j.Succeeded, j.Failed, j.CameBack, j.CreatedAt, j.Name}
	}}
	jobs.addFlag(cmd)
	cmd.RunE = a.withQueues(cmd, func(ctx context.Context, s session, _ []string) error {
		read := func(before int64, size int) ([]store.Job, error) { return s.Jobs(ctx, before, size) }
		return jobs.print(a, s, byFallingID(read, func(j store.Job) int64 { return j.ID }))
	})
	cmd.AddCommand(
		a.jobShowCommand(),
		a.jobControlCommand("pause", "Stop a job after the batch in hand", session.PauseJob),
		a.jobControlCommand("resume", "Let a paused job go on", session.ResumeJob),
		a.jobControlCommand("cancel", "End a job, leaving the rest of its messages as they are", session.CancelJob),
		a.jobResolveCommand(),
	)
	return cmd
}

func (a *app) jobControlCommand(name, short string, control func(session, context.Context, int64, string) error) *cobra.Command {
	cmd := &cobra.Command{Use: name + " JOB", Short: short, Args: oneArgument}
	note := noteFlag(cmd)
	cmd.RunE = a.withID(func(ctx context.Context, s session, id int64) error {
		if err := control(s, ctx, id, *note); err != nil {
			return err
		}
		job, err := s.Job(ctx, id)
		if err != nil {
			return err
		}
		return a.printJob(s, job)
	})
	return cmd
}

func (a *app) jobResolveCommand() *cobra.Command {
	var sent, notSent bool
	cmd := a.jobControlCommand("resolve", "Say whether a job's in-doubt messages reached their queue",
		func(s session, ctx context.Context, id int64, note string) error {
			if sent == notSent {
				return errors.New("give either --sent or --not-sent")
			}
			return s.ResolveJob(ctx, id, sent, note)
		})
	cmd.Flags().BoolVar(&sent, "sent", false, "they arrived: mark them as replayed")
	cmd.Flags().BoolVar(&notSent, "not-sent", false, "they did not: leave them parked, to be replayed again")
	return cmd
}

func (a *app) jobShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "show JOB",
		Short: "Show a job, with its messages that failed or are in doubt",
		Args:  oneArgument,
		RunE: a.withID(func(ctx context.Context, s session, id int64) error {
			job, err := s.Job(ctx, id)
			if err != nil {
				return err
			}
			failures := []store.Member{}
			if err := eachFailure(ctx, s, job, func(m store.Member) { failures = append(failures, m) }); err != nil {
				return err
			}
			if a.json {
				return writeJSON(a.Stdout, struct {
					store.Job
					Failures []store.Member `json:"failures"`
				}{job, failures})
			}
			table := newTable(a.Stdout)
			fmt.Fprintln(table, "Job")
			writeFields(table, job)
			if len(job.Destinations) > 0 {
				fmt.Fprintf(table, "\n%s\n", printable(strings.TrimSpace(destinationsOf(job.Destinations))))
			}
			if len(failures) > 0 {
				fmt.Fprintln(table, "\nFailures")
			}
			for _, m := range failures {
				writeCells(table, "", placeOf(m), m.State, m.Reason)
			}
			return table.Flush()
		}),
	}
}

func eachFailure(ctx context.Context, s session, job store.Job, visit func(store.Member)) error {
	for _, state := range []store.MemberState{store.InDoubt, store.Failed} {
		for after, more := int64(0), true; more; {
			members, err := s.Members(ctx, job.ID, state, after, store.MaxUnitOfWork)
			if err != nil {
				return err
			}
			for _, m := range members {
				visit(m)
				after = m.Place()
			}
			more = len(members) == store.MaxUnitOfWork
		}
	}
	return nil
}

func placeOf(m store.Member) string {
	if m.Line > 0 {
		return fmt.Sprintf("line %d", m.Line)
	}
	return fmt.Sprintf("message %d", m.MessageID)
}
