package store

import (
	"slices"
	"strings"
	"time"
)

const (
	// AnyParked is a filter's state that matches every message that is parked, or was until it was handled.
	AnyParked State = "any"
	// AllStates is a filter's state that matches every message.
	AllStates State = "all"
	// None is a filter's rule, type or application that matches rows that have none.
	None = "(none)"
	// MaxIDs is the most ids that a filter may list.
	MaxIDs = 10_000
	// firstRevision is above any id.
	firstRevision = 1_000_000_000_000
)

// Filter chooses messages for lists, exports and jobs. Every field that is set must match.
type Filter struct {
	IDs []int64
	// State defaults to poison and dead letters; with Key, Search or Job, to every parked state; and with IDs, to all.
	State       State
	Queue       string // QUEUE or QUEUE@QMGR
	Key         string // its text, its hash, or its order number
	Search      string // a key as above, a MsgId or a CorrelId
	Reason      string // a whole reason or, failing that, part of one
	Rule        string
	Type        string
	Application string
	Since       time.Time // parked, or first seen if it never was, at or after
	Until       time.Time // and before
	Text        string    // in the decoded body, in any letter case
	Held        bool
	Job         int64 // the members of a job
	// MaxID is an id, which leaves out higher ones, or a preview's revision, which leaves out all that has changed since.
	MaxID int64
}

// IsPinned reports whether the filter keeps to what a preview counted.
func (f Filter) IsPinned() bool { return f.MaxID >= firstRevision }

// HasOnlyParked reports whether the filter's state, if it names one, has only messages whose data is stored.
func (f Filter) HasOnlyParked() bool {
	return f.State == "" || f.State == AnyParked || f.State.IsParked()
}

// ParseState reads a filter's state, in any letter case.
func ParseState(text string) (State, error) {
	state := State(strings.ToLower(text))
	if state == AnyParked || state == AllStates || slices.Contains(States, state) {
		return state, nil
	}
	return "", Invalid("unknown state %q: use waiting, retried, recovered, gone, poison, dead-letter, expired, replayed, discarded or superseded", text)
}

// states returns the stored states that the filter stands for. fallback, unless nil, is for a filter that names none.
func (f Filter) states(fallback []State) ([]State, error) {
	switch {
	case f.State == AnyParked:
		return parkedStates, nil
	case f.State == AllStates:
		return everyState, nil
	case f.State != "":
		state, err := ParseState(string(f.State))
		return state.stored(), err
	case len(f.IDs) > 0:
		return everyState, nil
	case fallback != nil:
		return fallback, nil
	case f.Key != "" || f.Search != "" || f.Job != 0:
		return parkedStates, nil
	}
	return unhandledStates, nil
}
