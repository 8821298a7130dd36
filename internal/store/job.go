package store

import (
	"context"
	"fmt"
	"time"
)

// JobKind is what a job does to its members.
type JobKind string

// The kinds of job.
const (
	Replay  JobKind = "replay"
	Discard JobKind = "discard"
	Restore JobKind = "restore" // undoes a discard
	Hold    JobKind = "hold"    // keeps rows from expiring
	Release JobKind = "release" // undoes a hold
	Import  JobKind = "import"
)

// JobState is where a job stands.
type JobState string

// The states of a job. The last four are final.
const (
	Preparing   JobState = "preparing"
	Running     JobState = "running"
	JobIsPaused JobState = "paused"
	Stopping    JobState = "stopping" // cancelled or timed out, with a batch still to settle
	JobInDoubt  JobState = "in-doubt" // an operator must say whether a batch went out
	Completed   JobState = "completed"
	JobFailed   JobState = "failed"
	Cancelled   JobState = "cancelled"
	TimedOut    JobState = "timed-out"
)

// JobStatus says why a live job is not moving, or why a job failed. It may also be a fault's kind.
type JobStatus string

// The statuses that are not faults.
const (
	StatusQueuePaused  JobStatus = "queue-paused"
	StatusTrialWaiting JobStatus = "trial-waiting"
	StatusTrialFailed  JobStatus = "trial-came-back"
)

// Defaults of JobOptions, and the most that one unit of work carries.
const (
	DefaultTrialWait  = 60
	DefaultJobTimeout = 30 * 60
	MaxUnitOfWork     = maxBatch
	MaxAllOrNoneBytes = 256 << 20
)

// JobOptions shape a job. All but the timeout are for replays only.
type JobOptions struct {
	// To is empty for the request queue, or else the backout queue or one of AllowedQueues.
	To               string `json:"to,omitempty"`
	NoExpiry         bool   `json:"no_expiry,omitempty"` // send without the expiry that was left at parking
	AllOrNone        bool   `json:"all_or_none,omitempty"`
	Rate             int    `json:"rate,omitempty"` // messages a second
	Trial            int    `json:"trial,omitempty"`
	TrialWaitSeconds int    `json:"trial_wait_seconds,omitempty"`
	TimeoutSeconds   int    `json:"timeout_seconds,omitempty"` // without progress
}

// Job is work on a fixed set of one queue's messages.
type Job struct {
	ID int64 `json:"id"`
	QueueRef
	Kind    JobKind    `json:"kind"`
	State   JobState   `json:"state"`
	Status  JobStatus  `json:"status,omitempty"`
	Options JobOptions `json:"options"`
	Actor
	Total      int       `json:"total"`
	Succeeded  int       `json:"succeeded"`
	Failed     int       `json:"failed"`
	Cancelled  int       `json:"cancelled"`
	InDoubt    int       `json:"in_doubt"`
	Skipped    int       `json:"skipped"`     // matched but not eligible, or imported before
	WithExpiry int       `json:"with_expiry"` // members whose sender set an expiry
	CreatedAt  time.Time `json:"created_at"`
	FinishedAt time.Time `json:"finished_at,omitzero"`

	TrialOver  bool      `json:"-"`
	NotBefore  time.Time `json:"-"`
	progressAt time.Time
	endingAs   JobState
	uncounted  bool
}

// Ended reports whether the job's state is final.
func (j Job) Ended() bool { return !j.FinishedAt.IsZero() }

// Done counts the members that have an outcome.
func (j Job) Done() int { return j.Succeeded + j.Failed + j.Cancelled }

const selectJob = `
	SELECT j.id, q.id, q.queue_manager, q.name, j.kind, j.state, j.status, j.options, j.actor, j.note, j.total,
		j.succeeded, j.failed, j.cancelled, j.in_doubt, j.skipped, j.with_expiry, j.created_at, j.finished_at,
		j.trial_over, j.not_before, j.progress_at, j.ending_as, j.uncounted
	FROM job j CROSS JOIN queue q WHERE q.id = j.queue_id `

func (j *Job) fields() []any {
	return []any{
		&j.ID, &j.QueueID, &j.QueueManager, &j.Queue, &j.Kind, &j.State, &j.Status, scanJSON(&j.Options), &j.Name, &j.Note, &j.Total,
		&j.Succeeded, &j.Failed, &j.Cancelled, &j.InDoubt, &j.Skipped, &j.WithExpiry, scanTime(&j.CreatedAt), scanTime(&j.FinishedAt),
		&j.TrialOver, scanTime(&j.NotBefore), scanTime(&j.progressAt), &j.endingAs, &j.uncounted,
	}
}

// Job returns one job.
func (s *Store) Job(ctx context.Context, id int64) (j Job, err error) {
	if err := s.get(ctx, sqlf(selectJob+`AND j.id = ?`, id), j.fields()...); err != nil {
		return j, fmt.Errorf("job %d: %w", id, err)
	}
	return j, nil
}

func (tx *txn) job(id int64) (j Job) {
	tx.get(sqlf(selectJob+`AND j.id = ?`, id), j.fields()...)
	return j
}

// Jobs returns jobs newest first, starting below the id before; 0 starts at the newest.
func (s *Store) Jobs(ctx context.Context, before int64, limit int) ([]Job, error) {
	return all(ctx, s.session, sqlf(selectJob+`AND j.id < ? ORDER BY j.id DESC LIMIT ?`, orNewest(before), limit), (*Job).fields)
}

// LiveJobs returns the jobs that have not ended, of all queues, oldest first.
func (s *Store) LiveJobs(ctx context.Context) ([]Job, error) {
	return all(ctx, s.session, sqlf(selectJob+`AND j.finished_at = 0 ORDER BY j.id + 0`), (*Job).fields)
}
