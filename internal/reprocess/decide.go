// Package reprocess decides what becomes of each message on a backout queue, and carries that out:
// passes over the queue, and the replay jobs that take turns with them.
//
// A pass is five stages, a file each: browse, recognise, decide, dispatch and record. Start at pass.go.
package reprocess

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"boqd/internal/config"
	"boqd/internal/message"
	"boqd/internal/route"
	"boqd/internal/store"
)

// Outcome is what becomes of a message in one pass.
type Outcome string

// The last three outcomes park a message, in the state of the same name.
const (
	Wait       Outcome = "wait"
	Retry      Outcome = "retry"
	Poison             = Outcome(store.Poison)
	DeadLetter         = Outcome(store.DeadLetter)
	Discard            = Outcome(store.Discarded)
)

func (o Outcome) parks() bool { return o == Poison || o == DeadLetter || o == Discard }

// Reasons are fixed sentences, because lists are grouped by them.
const (
	ReasonExhausted   = "Still failing after all its retries"
	ReasonParkRule    = "A rule parks it"
	ReasonDiscardRule = "A rule discards it"
	ReasonNotAllowed  = "The queue that it names is not in AllowedQueues"
	ReasonNoHome      = "It names no destination, and there is no request queue"
	ReasonExpiring    = "It would have expired on the backout queue"
	ReasonRefused     = "Its destination refused it"
	ReasonInterrupted = "Its parking was interrupted, and it has a row already"

	ReasonDelay      = "Its delay has not passed"
	ReasonCutShort   = "The pass ended before its turn"
	ReasonLeaveRule  = "A rule leaves it on the queue"
	ReasonPaused     = "The queue is paused"
	ReasonGuard      = "The outage guard is holding retries"
	ReasonRateLimit  = "MaxRetriesPerSecond leaves it for a later pass"
	ReasonNoRoom     = "Its destination cannot take messages now"
	ReasonUnreadable = "It cannot be read"
	ReasonUnstorable = "The database refuses it"
)

// Case is everything that a decision depends on, besides the settings.
type Case struct {
	store.Description
	Routes    route.Table
	Addressee string // the destination in its dead-letter header, now or on an earlier visit
	Now       time.Time
	Attempts  int
	WaitFrom  time.Time // its last attempt or, with none, its arrival
	Expiring  bool      // its MQ expiry runs out before the pass after next
	// MustStay, if set, is why it stays on the queue whatever else applies.
	MustStay string
	// NoRetry, if set, is why it stays where it would be retried.
	NoRetry string
}

// Decision is an outcome and its grounds.
type Decision struct {
	Outcome              Outcome
	Reason, Detail, Rule string
	DueAt                time.Time // of a message that waits for its delay
	Queue                string    // for a retry: QUEUE, QUEUE@QMGR, or empty for the request queue
	KeepDeadLetterHeader bool
}

// Decide is the decision table. It is pure.
func Decide(s *config.Settings, c Case) Decision {
	if c.MustStay != "" {
		return Decision{}.stay(c.MustStay, c.Expiring)
	}
	if c.HeaderErr != nil {
		return Decision{}.fail(c.HeaderErr)
	}
	rule, err := matchRule(s.Rules, c)
	d := Decision{Rule: rule.Name, KeepDeadLetterHeader: rule.KeepDeadLetterHeader}
	switch {
	case err != nil:
		return d.fail(err)
	case rule.Action == config.ActionPark:
		return d.because(Poison, ReasonParkRule, "")
	case rule.Action == config.ActionDiscard:
		return d.because(Discard, ReasonDiscardRule, "")
	case rule.Action == config.ActionLeave:
		return d.stay(ReasonLeaveRule, c.Expiring)
	case c.KeyErr != nil:
		return d.fail(c.KeyErr)
	}
	d.Queue = c.Routes.Home(c.Content, rule.Queue, c.Addressee)
	if !c.Routes.Allows(d.Queue) {
		return d.fail(notAllowed(d.Queue))
	}
	retries, delay := budget(s, rule, c.Attempts)
	switch dueAt := c.WaitFrom.Add(delay); {
	case delay > 0 && c.Now.Before(dueAt):
		d.DueAt = s.Schedule.Next(dueAt.Local().Add(-time.Millisecond)) // the first pass at or after that
		return d.stay(ReasonDelay, c.Expiring)
	case c.Attempts >= retries:
		return d.because(Poison, ReasonExhausted, "")
	case c.NoRetry != "":
		return d.stay(c.NoRetry, c.Expiring)
	}
	return d.because(Retry, "", "")
}

// DecideOffline is what becomes of a message whose delay has passed, as far as can be told with no queue manager.
func DecideOffline(s *config.Settings, described store.Description, attempts int) Decision {
	c := Case{Description: described, Routes: s.Routes(), Now: time.Now(), Attempts: attempts}
	c.Addressee = c.Routes.Addressee(described.Content)
	if slices.Contains(c.Routes.RequestQueueCandidates(), c.Addressee) {
		c.Routes.RequestQueue = c.Addressee
	}
	return Decide(s, c)
}

func (d Decision) because(outcome Outcome, reason, detail string) Decision {
	d.Outcome = outcome
	d.Reason = reason
	d.Detail = detail
	return d
}

// stay leaves a message on the queue, unless MQ would then discard it.
func (d Decision) stay(reason string, expiring bool) Decision {
	if expiring {
		return d.because(DeadLetter, ReasonExpiring, reason)
	}
	return d.because(Wait, reason, "")
}

func (d Decision) fail(err error) Decision {
	if problem, ok := errors.AsType[*message.Problem](err); ok {
		return d.because(DeadLetter, problem.Reason, problem.Detail)
	}
	return d.because(DeadLetter, err.Error(), "")
}

// matchRule returns the first rule that matches, or the zero rule, which retries by the settings.
func matchRule(rules []config.Rule, c Case) (config.Rule, error) {
	for _, rule := range rules {
		if rule.Condition == nil {
			return rule, nil
		}
		if matches, err := rule.Condition.Matches(c.Content, c.Attempts); matches || err != nil {
			return rule, err
		}
	}
	return config.Rule{}, nil
}

// budget returns how many retries a message gets, and its delay after the given number of them.
func budget(s *config.Settings, rule config.Rule, attempts int) (retries int, delay time.Duration) {
	retries = s.RetryCount
	if rule.RetryCount != nil {
		retries = *rule.RetryCount
	}
	for _, delays := range [][]time.Duration{rule.RetryDelays, s.RetryDelays} {
		if len(delays) > 0 {
			return retries, delays[min(attempts, len(delays)-1)]
		}
	}
	return retries, time.Duration(s.SleepDurationBetweenRetries) * time.Second
}

// notAllowed says why a message cannot be sent to its home.
func notAllowed(home string) *message.Problem {
	switch home {
	case "":
		return &message.Problem{Reason: ReasonNoHome}
	case route.DeadLetterDestination, route.ReplyQueue:
		return &message.Problem{Reason: ReasonNotAllowed, Detail: "it has no " + home}
	}
	return &message.Problem{Reason: ReasonNotAllowed, Detail: fmt.Sprintf("it names %q", home)}
}
