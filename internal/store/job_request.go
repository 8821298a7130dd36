package store

import (
	"cmp"
	"slices"
	"strings"
)

// JobRequest asks for something to be done to the messages that match a filter.
type JobRequest struct {
	Kind    JobKind
	Filter  Filter
	Options JobOptions
	By      Actor
	// Confirmed, unless 0, is the count that a preview gave. The job is refused if it would take any other number.
	Confirmed int
}

// check validates the request and fills in its defaults.
func (r *JobRequest) check() error {
	const longestWait = 30 * 24 * 60 * 60
	o := &r.Options
	_, known := executors[r.Kind]
	switch {
	case !known:
		return Invalid("unknown action %q", r.Kind)
	case r.Filter.State == Waiting:
		return Invalid("waiting messages are still on the queue: only parked ones can be acted on")
	case r.Filter.State == Superseded && r.Kind == Restore:
		return Invalid("a superseded message can never be sent: its edited copy stands for it")
	case min(o.Rate, o.Trial, o.TrialWaitSeconds, o.TimeoutSeconds) < 0:
		return Invalid("the rate, trial, trial wait and timeout cannot be negative")
	case max(o.TrialWaitSeconds, o.TimeoutSeconds) > longestWait:
		return Invalid("the trial wait and timeout cannot be longer than 30 days")
	case r.Kind != Replay && *o != JobOptions{TimeoutSeconds: o.TimeoutSeconds}:
		return Invalid("only a replay takes a destination, rate, trial, expiry or all-or-none option")
	case o.AllOrNone && o.Rate+o.Trial != 0:
		return Invalid("an all-or-none replay is one unit of work, so it cannot have a rate or a trial")
	}
	o.TimeoutSeconds = cmp.Or(o.TimeoutSeconds, DefaultJobTimeout)
	if o.Trial > 0 {
		o.TrialWaitSeconds = cmp.Or(o.TrialWaitSeconds, DefaultTrialWait)
	}
	return nil
}

// checkFit refuses options that do not suit the messages which the request turned out to take.
func (r *JobRequest) checkFit(p Preview) error {
	switch {
	case !r.Options.AllOrNone:
	case p.Eligible > MaxUnitOfWork || p.Bytes > MaxAllOrNoneBytes || len(p.queues) > 1:
		return Invalid("an all-or-none replay takes at most %d messages and %d MiB, of one queue", MaxUnitOfWork, MaxAllOrNoneBytes>>20)
	case p.Eligible < p.Matched:
		return Invalid("%d of these messages cannot be replayed now, so none will be", p.Matched-p.Eligible)
	}
	for _, q := range p.queues {
		if err := q.checkDestination(r.Options); err != nil {
			return err
		}
	}
	return nil
}

func (q Queue) checkDestination(o JobOptions) error {
	switch {
	case o.To == q.Queue && o.Trial > 0:
		return Invalid("a trial watches for messages on the backout queue, so it cannot send them there")
	case o.To == "" || o.To == q.Queue || o.To == q.RequestQueue || q.Routes.Allows(o.To):
		return nil
	case slices.Contains(q.AllowedQueues, o.To) && !strings.Contains(o.To, "*"): // a profile of format 1 has no routes
		return nil
	}
	return Invalid("messages of %s cannot be sent to %s: add it to AllowedQueues", q.Queue, o.To)
}
