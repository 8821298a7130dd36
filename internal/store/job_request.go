package store

import (
	"cmp"
	"context"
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
