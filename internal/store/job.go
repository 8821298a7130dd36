package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
)

// JobKind is what a job does to its members.
type JobKind string

// The kinds of job.
const (
	Replay  JobKind = "replay"
	Discard JobKind = "discard"
	Restore JobKind = "restore" // undoes a discard or an expiry
	Hold    JobKind = "hold"    // keeps rows from expiring
	Release JobKind = "release" // undoes a hold
	Import  JobKind = "import"
)

// JobStatus says why a live job is not moving, or why a job failed. It may also be a fault's kind.
type JobStatus string

// The statuses that are not faults.
const (
	StatusRestored        JobStatus = "database-restored"
	StatusTrialUnverified JobStatus = "trial-unverified"
	StatusTrialWaiting    JobStatus = "trial-waiting"
	StatusTrialFailed     JobStatus = "trial-came-back"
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
	// To is empty for each message's own home, or else the backout queue or one that is allowed.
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
	Kind         JobKind       `json:"kind"`
	State        JobState      `json:"state"`
	Status       JobStatus     `json:"status,omitempty"`
	StatusQueue  string        `json:"status_queue,omitempty"` // the destination that its status is about
	Options      JobOptions    `json:"options"`
	Destinations []Destination `json:"destinations,omitempty"`
	Actor
	Total      int `json:"total"`
	Succeeded  int `json:"succeeded"`
	Failed     int `json:"failed"`
	Cancelled  int `json:"cancelled"`
	InDoubt    int `json:"in_doubt"`
	Skipped    int `json:"skipped"`     // matched but not eligible, or imported before
	WithExpiry int `json:"with_expiry"` // members whose sender set an expiry
	// Of the messages that a replay sent.
	CameBack   int       `json:"came_back"`
	NotBack    int       `json:"not_back"`
	CreatedAt  time.Time `json:"created_at"`
	FinishedAt time.Time `json:"finished_at,omitzero"`

	TrialOver   bool      `json:"-"`
	TrialLeftAt time.Time `json:"-"` // when the trial's messages were seen to have left their destination
	NotBefore   time.Time `json:"-"`
	ProgressAt  time.Time `json:"-"`
	endingAs    JobState
}

// Ended reports whether the job's state is final.
func (j Job) Ended() bool { return !j.FinishedAt.IsZero() }

// Done counts the members that have an outcome.
func (j Job) Done() int { return j.Succeeded + j.Failed + j.Cancelled }

// Pending counts the members that have none yet, and are not in doubt.
func (j Job) Pending() int { return max(0, j.Total-j.Done()-j.InDoubt) }

const selectJob = `
	SELECT j.id, q.id, q.queue_manager, q.name, j.kind, j.state, j.status, j.options, j.actor, j.note, j.total,
		j.succeeded, j.failed, j.cancelled, j.in_doubt, j.skipped, j.with_expiry, j.created_at, j.finished_at,
		j.trial_over, j.not_before, j.progress_at, j.ending_as, j.trial_left_at, j.status_queue, j.destinations,
		j.came_back, CASE WHEN j.kind = 'replay' THEN j.succeeded - j.came_back ELSE 0 END
	FROM job j CROSS JOIN queue q WHERE q.id = j.queue_id `

func (j *Job) fields() []any {
	return []any{
		&j.ID, &j.QueueID, &j.QueueManager, &j.Queue, &j.Kind, &j.State, &j.Status, scanJSON(&j.Options), &j.Name, &j.Note, &j.Total,
		&j.Succeeded, &j.Failed, &j.Cancelled, &j.InDoubt, &j.Skipped, &j.WithExpiry, scanTime(&j.CreatedAt), scanTime(&j.FinishedAt),
		&j.TrialOver, scanTime(&j.NotBefore), scanTime(&j.ProgressAt), &j.endingAs, scanTime(&j.TrialLeftAt), &j.StatusQueue,
		scanJSON(&j.Destinations), &j.CameBack, &j.NotBack,
	}
}

// Job returns one job.
func (s *Store) Job(ctx context.Context, id int64) (Job, error) {
	var j Job
	if err := s.get(ctx, sqlf(selectJob+`AND j.id = ? AND ?`, id, s.visible("q.id")), j.fields()...); err != nil {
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
	return all(ctx, s.session, sqlf(selectJob+`AND j.id < ? AND ? ORDER BY j.id DESC LIMIT ?`, orNewest(before), s.visible("q.id"), limit), (*Job).fields)
}

// LiveJobs returns the jobs that have not ended, of all queues, oldest first.
func (s *Store) LiveJobs(ctx context.Context) ([]Job, error) {
	return s.liveJobs(ctx, s.visible("j.queue_id"))
}

// LiveJobsOf is LiveJobs for one queue.
func (s *Store) LiveJobsOf(ctx context.Context, queueID int64) ([]Job, error) {
	return s.liveJobs(ctx, sqlf(`j.queue_id = ?`, queueID).and(`?`, s.visible("j.queue_id")))
}

// liveJobs sorts here, because an ORDER BY would have the planner walk every job there has been.
func (s *Store) liveJobs(ctx context.Context, which statement) ([]Job, error) {
	jobs, err := all(ctx, s.session, sqlf(selectJob+`AND j.finished_at = 0 AND ?`, which), (*Job).fields)
	slices.SortFunc(jobs, func(a, b Job) int { return cmp.Compare(a.ID, b.ID) })
	return jobs, err
}
