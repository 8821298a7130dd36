package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
)

// jobKinds says which rows each kind of job takes, and what it does to them.
// Rows are found by id; the conditions are roundabout so that no other index fits them.
var jobKinds = map[JobKind]struct {
	states           []State
	eligible, effect string
}{
	Replay:  {unhandledStates, `p.state || '' IN ('poison', 'dead-letter') AND ` + confirmed, `state = 'replayed'`},
	Discard: {unhandledStates, `p.state || '' IN ('poison', 'dead-letter') AND ` + confirmed, `state = 'discarded'`},
	Restore: {[]State{Discarded}, `p.state || '' = 'discarded' AND ` + confirmed, `state = parked_as`},
	Hold:    {nil, `NOT p.held`, `held = true`},
	Release: {parkedStates, `coalesce(p.held, false)`, `held = false`},
}

func eligible(kind JobKind) string {
	return jobKinds[kind].eligible + ` AND ` + none(`job_member m WHERE m.message_id = p.id AND m.state IN ('pending', 'in-doubt')`)
}

// JobRequest asks for something to be done to the messages that match a filter.
type JobRequest struct {
	Kind    JobKind
	Filter  Filter
	Options JobOptions
	By      Actor
}

// Preview is what a request would take in.
type Preview struct {
	Matched int `json:"matched"`
	// Eligible leaves out rows in the wrong state, in another live job, or not yet confirmed.
	Eligible   int   `json:"eligible"`
	WithExpiry int   `json:"with_expiry"`
	Bytes      int64 `json:"bytes"`
	MaxID      int64 `json:"max_id"` // put this in the filter to act on no row parked since
}

// Preview checks a request and counts its rows, changing nothing.
func (s *Store) Preview(ctx context.Context, r JobRequest) (Preview, error) {
	total, _, err := s.preview(ctx, &r)
	return total, err
}

func (s *Store) preview(ctx context.Context, r *JobRequest) (total Preview, queueIDs []int64, err error) {
	if err := r.check(); err != nil {
		return total, nil, err
	}
	var p Preview
	var queueID int64
	var takes bool
	add := func(from, where statement) error {
		return s.each(ctx, sqlf(`
			SELECT p.queue_id, `+eligible(r.Kind)+`, count(*), count(CASE WHEN p.expiry >= 0 THEN 1 END), CAST(sum(p.size) AS bigint), max(p.id)
			FROM ? WHERE ? GROUP BY 1, 2`, from, where),
			[]any{&queueID, &takes, &p.Matched, &p.WithExpiry, &p.Bytes, &p.MaxID}, func() {
				total.Matched, total.MaxID = total.Matched+p.Matched, max(total.MaxID, p.MaxID)
				if takes {
					total.Eligible, total.WithExpiry, total.Bytes = total.Eligible+p.Matched, total.WithExpiry+p.WithExpiry, total.Bytes+p.Bytes
					queueIDs = append(queueIDs, queueID)
				}
			})
	}
	sc, err := s.scope(ctx, r.Filter, jobKinds[r.Kind].states)
	switch {
	case err != nil:
	case r.Filter.Text == "":
		err = add(sc.from, sc.where.and(`p.state IN (?)`, valueList(sc.states)))
	default:
		err = s.eachIDs(ctx, r.Filter, sc.states, func(_ int64, ids []int64) error {
			return add(sqlf(`parked p`), sqlf(`p.id ?`, amongIDs(ids)))
		})
	}
	if err != nil {
		return total, nil, err
	}
	slices.Sort(queueIDs)
	queueIDs = slices.Compact(queueIDs)
	return total, queueIDs, s.checkFit(ctx, r, total, queueIDs)
}

// check validates the request and fills in its defaults.
func (r *JobRequest) check() error {
	const longestWait = 30 * 24 * 60 * 60
	o := &r.Options
	_, known := jobKinds[r.Kind]
	switch {
	case !known:
		return Invalid("unknown action %q", r.Kind)
	case r.Filter.State == Waiting:
		return Invalid("waiting messages are still on the queue: only parked ones can be acted on")
	case min(o.Rate, o.Trial, o.TrialWaitSeconds, o.TimeoutSeconds) < 0:
		return Invalid("the rate, trial, trial wait and timeout cannot be negative")
	case max(o.TrialWaitSeconds, o.TimeoutSeconds) > longestWait:
		return Invalid("the trial wait and timeout cannot be longer than 30 days")
	case r.Kind != Replay && *o != JobOptions{TimeoutSeconds: o.TimeoutSeconds}:
		return Invalid("only a replay takes a destination, rate, trial, expiry or all-or-none option")
	case o.AllOrNone && o.Rate+o.Trial != 0:
		return Invalid("an all-or-none replay is one unit of work, so it cannot have a rate or a trial")
	}
	if o.TimeoutSeconds = cmp.Or(o.TimeoutSeconds, DefaultJobTimeout); o.Trial > 0 {
		o.TrialWaitSeconds = cmp.Or(o.TrialWaitSeconds, DefaultTrialWait)
	}
	return nil
}

func (s *Store) checkFit(ctx context.Context, r *JobRequest, p Preview, queueIDs []int64) error {
	switch o := r.Options; {
	case !o.AllOrNone:
	case p.Eligible > MaxUnitOfWork || p.Bytes > MaxAllOrNoneBytes || len(queueIDs) > 1:
		return Invalid("an all-or-none replay takes at most %d messages and %d MiB, of one queue", MaxUnitOfWork, MaxAllOrNoneBytes>>20)
	case p.Eligible < p.Matched:
		return Invalid("%d of these messages cannot be replayed now, so none will be", p.Matched-p.Eligible)
	}
	for _, id := range queueIDs {
		q, err := s.Queue(ctx, id)
		if err == nil {
			err = q.checkDestination(r.Options)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (q *Queue) checkDestination(o JobOptions) error {
	switch {
	case o.To == q.Queue && o.Trial > 0:
		return Invalid("a trial watches for messages on the backout queue, so it cannot send them there")
	case o.To == "" || o.To == q.Queue || o.To == q.RequestQueue || slices.Contains(q.AllowedQueues, o.To):
		return nil
	}
	return Invalid("messages of %s cannot be sent to %s: add it to AllowedQueues", q.Queue, o.To)
}

// CreateJobs records one job for each queue that has eligible rows, and fixes its members.
// Holds, releases and restores need no worker, so they are carried out at once.
func (s *Store) CreateJobs(ctx context.Context, r JobRequest) ([]Job, error) {
	if err := s.checkIDs(ctx, r.Filter.IDs); err != nil {
		return nil, err
	}
	p, queueIDs, err := s.preview(ctx, &r)
	switch {
	case err != nil:
		return nil, err
	case p.Matched == 0:
		return nil, Invalid("no message matches")
	case p.Eligible == 0:
		return nil, Invalid("none of the %d matching messages is eligible: each is in another job, handled already, or not yet confirmed", p.Matched)
	}
	r.Filter.MaxID = p.MaxID
	jobIDs := map[int64]int64{}
	err = s.eachIDs(ctx, r.Filter, jobKinds[r.Kind].states, func(queueID int64, ids []int64) error {
		if !slices.Contains(queueIDs, queueID) {
			return nil
		}
		return s.write(ctx, queueID, func(tx *txn) error {
			if jobIDs[queueID] == 0 {
				jobIDs[queueID] = tx.addJob(r.Kind, Preparing, r.Options, r.By)
			}
			return tx.addMembers(jobIDs[queueID], r, ids)
		})
	})
	// A caller that has gone away must not leave its rows locked in half a job.
	return s.launch(context.WithoutCancel(ctx), r, queueIDs, jobIDs, err)
}

func (s *Store) checkIDs(ctx context.Context, ids []int64) error {
	if len(ids) == 0 || len(ids) > MaxIDs {
		return nil
	}
	existing, err := all(ctx, s.session, sqlf(`SELECT id FROM parked WHERE id ? ORDER BY id`, amongIDs(ids)), itself[int64])
	for _, id := range ids {
		if _, exists := slices.BinarySearch(existing, id); !exists && err == nil {
			err = fmt.Errorf("message %d: %w", id, ErrNotFound)
		}
	}
	return err
}

func (s *Store) launch(ctx context.Context, r JobRequest, queueIDs []int64, jobIDs map[int64]int64, failure error) (jobs []Job, err error) {
	for _, queueID := range queueIDs {
		id := jobIDs[queueID]
		if id == 0 {
			continue
		}
		if failure != nil {
			_ = s.CancelJob(ctx, id, r.By) // if this fails too, the job times out
			continue
		}
		err = s.write(ctx, queueID, func(tx *txn) error {
			tx.start(id, r.By)
			return nil
		})
		if err == nil && r.Kind != Replay && r.Kind != Discard {
			err = s.ApplyJob(ctx, id)
		}
		job, readErr := s.Job(ctx, id)
		if err = errors.Join(err, readErr); err != nil {
			return jobs, err
		}
		jobs = append(jobs, job)
	}
	return jobs, failure
}

func (tx *txn) addJob(kind JobKind, state JobState, options JobOptions, by Actor) (id int64) {
	by = by.printable()
	tx.get(sqlf(`
		INSERT INTO job (queue_id, kind, state, options, actor, note, created_at, progress_at)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING id`,
		tx.queueID, kind, state, jsonText(options), by.Name, by.Note, tx.now, tx.now), &id)
	return id
}

func (tx *txn) addMembers(jobID int64, r JobRequest, ids []int64) error {
	var members []int64
	var id int64
	var hasExpiry bool
	withExpiry := 0
	tx.each(sqlf(`SELECT p.id, p.expiry >= 0 FROM parked p WHERE p.id ? AND `+eligible(r.Kind), amongIDs(ids)),
		[]any{&id, &hasExpiry}, func() {
			if members = append(members, id); hasExpiry {
				withExpiry++
			}
		})
	if r.Options.AllOrNone && len(members) < len(ids) {
		return Invalid("%d of these messages cannot be replayed now, so none will be", len(ids)-len(members))
	}
	if len(members) > 0 {
		tx.exec(`INSERT INTO job_member (job_id, message_id, state) SELECT ?, id, 'pending' FROM parked WHERE id ?`, jobID, amongIDs(members))
	}
	if tx.exec(`
		UPDATE job SET total = total + ?, skipped = skipped + ?, with_expiry = with_expiry + ?, progress_at = ?
		WHERE id = ? AND state = 'preparing'`, len(members), len(ids)-len(members), withExpiry, tx.now, jobID) == 0 {
		return Invalid("job %d was stopped while it was being prepared", jobID)
	}
	return nil
}

func (tx *txn) start(jobID int64, by Actor) {
	tx.exec(`UPDATE job SET state = 'running', uncounted = true, progress_at = ? WHERE id = ? AND state = 'preparing'`, tx.now, jobID)
	job := tx.job(jobID)
	tx.addEvent(JobCreated, by, jobID, EventData{Kind: job.Kind, Messages: job.Total})
}
