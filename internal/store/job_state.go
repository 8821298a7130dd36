package store

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// JobState is where a job stands. docs/jobs.md has the diagram.
type JobState string

// The states of a job. The last four are final.
const (
	Preparing   JobState = "preparing"
	Running     JobState = "running"
	JobIsPaused JobState = "paused"
	Stopping    JobState = "stopping" // cancelled or timed out, with members still to release or settle
	JobInDoubt  JobState = "in-doubt" // an operator must say whether a batch went out
	Completed   JobState = "completed"
	JobFailed   JobState = "failed"
	Cancelled   JobState = "cancelled"
	TimedOut    JobState = "timed-out"
)

// jobTransitions lists where a job can go from each state. Nothing leaves a final one.
var jobTransitions = map[JobState][]JobState{
	Preparing:   {Running, Stopping},
	Running:     {JobIsPaused, Stopping, JobInDoubt, Completed, JobFailed},
	JobIsPaused: {Running, Stopping, JobInDoubt, Completed, JobFailed},
	Stopping:    {JobInDoubt, Completed, JobFailed, Cancelled, TimedOut},
	JobInDoubt:  {Completed, JobFailed, Cancelled, TimedOut},
}

func (s JobState) isFinal() bool { return jobTransitions[s] == nil }

// moveJob is the only place where a job's state changes. A job may also stay in a live state, with a new status.
func (tx *txn) moveJob(job Job, to JobState, status JobStatus) {
	stays := to == job.State && !to.isFinal()
	if !stays && !slices.Contains(jobTransitions[job.State], to) {
		tx.fail(fmt.Errorf("job %d cannot go from %s to %s", job.ID, job.State, to))
		return
	}
	var finishedAt time.Time
	if to.isFinal() {
		finishedAt = tx.now
		tx.addEvent(JobFinished, Actor{}, job.ID, EventData{
			Kind: job.Kind, State: to, Messages: job.Total, Succeeded: job.Succeeded, Failed: job.Failed, Cancelled: job.Cancelled,
		})
	}
	tx.exec(`UPDATE job SET state = ?, status = ?, status_queue = '', progress_at = ?, finished_at = ? WHERE id = ?`,
		to, status, tx.now, finishedAt, job.ID)
}

// stop makes a job take no more members, and says how it will end once the rest are released.
func (tx *txn) stop(job Job, endingAs JobState) {
	tx.exec(`UPDATE job SET ending_as = ? WHERE id = ?`, endingAs, job.ID)
	tx.moveJob(job, Stopping, "")
	tx.endIfDone(job.ID)
}

// endIfDone ends a job that has no pending member, or leaves it in doubt.
func (tx *txn) endIfDone(id int64) {
	job := tx.job(id)
	if job.Ended() || tx.hasWork(job) {
		return
	}
	switch {
	case job.InDoubt > 0:
		tx.moveJob(job, JobInDoubt, "")
	case job.Options.AllOrNone && job.Failed > 0:
		tx.moveJob(job, JobFailed, "")
	default:
		tx.moveJob(job, cmp.Or(job.endingAs, Completed), "")
	}
}

// hasWork is true of a job that is still being given members, whatever it has so far.
func (tx *txn) hasWork(job Job) bool {
	if job.State == Preparing || job.Kind == Import && job.State == Running {
		return true
	}
	var pending bool
	tx.get(sqlf(`SELECT EXISTS (?)`, members{job, Pending, sqlf(`true`)}.ids()), &pending)
	return pending
}

// stalled reports whether the job has gone past its timeout without progress.
func (j Job) stalled(now time.Time) bool {
	patience := time.Duration(j.Options.TimeoutSeconds) * time.Second
	isActive := j.State == Running || j.State == Preparing
	return isActive && now.Sub(j.ProgressAt) > patience && now.Sub(j.NotBefore) > patience
}
