package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"boqd/internal/store"
	"boqd/internal/wait"

	"github.com/schollz/progressbar/v3"
)

const pollInterval = 300 * time.Millisecond

// reportJobs prints jobs that were just created, after following each if follow is set.
func (a *app) reportJobs(ctx context.Context, s session, jobs []store.Job, follow bool) error {
	var failures error
	for _, job := range jobs {
		a.noticeExpiry(job.Kind, job.Options, job.WithExpiry)
		if job.Skipped > 0 {
			a.notice("Job %d leaves out %s: in another job, handled already, or not yet confirmed.", job.ID, count(job.Skipped, "matching message"))
		}
		if status, err := s.Status(ctx, job.FullName()); err == nil && !job.Ended() && status.State == store.NoInstance {
			a.notice("No daemon is running for %s: job %d waits for boqd run.", job.FullName(), job.ID)
		}
		if follow {
			followed, err := a.follow(ctx, s, job)
			if err != nil {
				return fmt.Errorf("stopped waiting for job %d, which goes on: %w", job.ID, err)
			}
			job = followed
			failures = errors.Join(failures, shortfall(job))
		}
		if err := a.printJob(s, job); err != nil {
			return err
		}
	}
	return failures
}

func (a *app) noticeExpiry(kind store.JobKind, options store.JobOptions, messages int) {
	switch {
	case kind != store.Replay || messages == 0:
	case options.NoExpiry:
		a.notice("Senders set an expiry on %d of these messages. They are sent without it.", messages)
	default:
		a.notice("Senders set an expiry on %d of these messages. They are sent with what was left of it at parking; --no-expiry drops it.", messages)
	}
}

func (a *app) printJob(s session, j store.Job) error {
	returns := ""
	if j.Kind == store.Replay && j.Succeeded > 0 {
		returns = fmt.Sprintf(" Of those sent, %d came back and %d have not.", j.CameBack, j.NotBack)
	}
	return a.print(j, "Job %d (%s, %s) is %s: %d of %d succeeded, %d failed, %d cancelled.%s%s",
		j.ID, j.Kind, s.queueLabel(j.QueueRef), stateOf(j), j.Succeeded, j.Total, j.Failed, j.Cancelled, destinationsOf(j.Destinations), returns)
}

func stateOf(j store.Job) string {
	if j.Status == "" {
		return string(j.State)
	}
	return fmt.Sprintf("%s (%s)", j.State, j.Status)
}

// follow returns the job once it has ended or needs an operator.
func (a *app) follow(ctx context.Context, s session, job store.Job) (store.Job, error) {
	_, isTerminal := terminalOf(a.Stderr)
	bar := progressbar.NewOptions(max(job.Total, 1), progressbar.OptionSetWriter(a.Stderr), progressbar.OptionShowCount(),
		progressbar.OptionSetVisibility(isTerminal && !a.json), progressbar.OptionClearOnFinish())
	defer func() { _ = bar.Finish() }()
	for !job.Ended() && job.State != store.JobIsPaused && job.State != store.JobInDoubt {
		bar.Describe(fmt.Sprintf("job %d %s", job.ID, stateOf(job)))
		_ = bar.Set(job.Done())
		if !wait.For(ctx, pollInterval) {
			return job, context.Cause(ctx)
		}
		followed, err := s.FollowJob(ctx, job.ID)
		if err != nil {
			return job, err
		}
		job = followed
	}
	return job, nil
}

func shortfall(j store.Job) error {
	switch {
	case j.State == store.JobInDoubt:
		return fmt.Errorf("job %d cannot tell whether %s went out: find out, then run boqd jobs resolve %[1]d", j.ID, count(j.InDoubt, "message"))
	case j.Status == store.StatusRestored:
		return fmt.Errorf("job %d may have sent more than this copy of the database knows: find out before you resume it, or cancel it", j.ID)
	case j.State == store.JobIsPaused:
		return fmt.Errorf("job %d is %s: run boqd jobs resume %[1]d, or cancel it", j.ID, stateOf(j))
	case j.Succeeded < j.Total:
		return fmt.Errorf("%s of job %d did not succeed: see boqd jobs show %[2]d", count(j.Total-j.Succeeded, "message"), j.ID)
	}
	return nil
}
