package store

import (
	"cmp"
	"context"
	"slices"
)

// jobKinds says which rows each kind of job takes, and what it does to them.
// Rows are found by id; the conditions are roundabout so that no other index fits them.
var jobKinds = map[JobKind]struct {
	states         []State // of a filter that names none
	suits, effect  string
	needsConfirmed bool
}{
	Replay:  {unhandledStates, `p.state || '' IN ('poison', 'dead-letter')`, `state = 'replayed'`, true},
	Discard: {unhandledStates, `p.state || '' IN ('poison', 'dead-letter')`, `state = 'discarded'`, true},
	Restore: {[]State{Discarded}, `p.state || '' = 'discarded'`, `state = parked_as`, true},
	Hold:    {nil, `NOT p.held`, `held = true`, false},
	Release: {parkedStates, `coalesce(p.held, false)`, `held = false`, false},
}

// eligible is true of a row that suits a kind of job, and that nothing else has a claim on.
// It first asks, once, whether any row has such a claim, since the probes cost four times the rest.
func eligible(kind JobKind) string {
	condition := jobKinds[kind].suits + ` AND (` + none(`job WHERE finished_at = 0`) +
		` OR ` + none(`job_member m WHERE m.message_id = p.id AND m.state IN ('pending', 'in-doubt')`) + `)`
	if jobKinds[kind].needsConfirmed {
		condition += ` AND ((SELECT min(message_id) FROM unconfirmed) IS NULL OR ` + confirmed + `)`
	}
	return condition
}

// JobRequest asks for something to be done to the messages that match a filter.
type JobRequest struct {
	Kind    JobKind
	Filter  Filter
	Options JobOptions
	By      Actor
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
