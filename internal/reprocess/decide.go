// Package reprocess decides what becomes of each message on a backout queue, and carries that out:
// passes over the queue, and the replay jobs that take turns with them.
package reprocess

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"boqd/internal/config"
	"boqd/internal/message"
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
	ReasonExpiring    = "It would have expired on the backout queue"
	ReasonRefused     = "Its destination refused it"
	ReasonInterrupted = "Its parking was interrupted, and it has a row already"

	ReasonDelay      = "Its delay has not passed"
	ReasonBounce     = "It came back during the pass that retried it"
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
	Now time.Time
	// Attempts were made before this pass. WaitFrom is the last of them, or when the key was
	// first seen; it is zero if the key has been found due already in this pass.
	Attempts int
	WaitFrom time.Time
	Expiring bool   // its MQ expiry runs out before the pass after next
	Freeze   string // if set, why it stays whatever else applies
	Hold     string // if set, why it stays where it would be retried
}

// Decision is an outcome and its grounds.
type Decision struct {
	Outcome              Outcome
	Reason, Detail, Rule string
	Queue                string // for a retry: QUEUE, QUEUE@QMGR, or empty for the request queue
	KeepDeadLetterHeader bool
}

// Decide is the decision table. It is pure.
func Decide(s *config.Settings, c Case) Decision {
	if c.Freeze != "" {
		return Decision{}.stay(c.Freeze, c.Expiring)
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
	if d.Queue, err = destination(s, rule.Queue, c.Content); err != nil {
		return d.fail(err)
	}
	retries, delay := budget(s, rule, c.Attempts)
	switch {
	case delay > 0 && c.Now.Before(c.WaitFrom.Add(delay)):
		return d.stay(ReasonDelay, c.Expiring)
	case c.Attempts >= retries:
		return d.because(Poison, ReasonExhausted, "")
	case c.Hold != "":
		return d.stay(c.Hold, c.Expiring)
	}
	return d.because(Retry, "", "")
}

func (d Decision) because(outcome Outcome, reason, detail string) Decision {
	d.Outcome, d.Reason, d.Detail = outcome, reason, detail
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

// budget returns how many retries a key gets, and its delay after the given number of them.
func budget(s *config.Settings, rule config.Rule, attempts int) (retries int, delay time.Duration) {
	if retries = s.RetryCount; rule.RetryCount != nil {
		retries = *rule.RetryCount
	}
	for _, delays := range [][]time.Duration{rule.RetryDelays, s.RetryDelays} {
		if len(delays) > 0 {
			return retries, delays[min(attempts, len(delays)-1)]
		}
	}
	return retries, time.Duration(s.SleepDurationBetweenRetries) * time.Second
}

// destination resolves a rule's queue. One that the message itself names must be in AllowedQueues.
func destination(s *config.Settings, queue string, content *message.Content) (string, error) {
	var manager string
	switch queue {
	case config.DestinationQueue:
		queue = ""
		if dlh := content.DeadLetter(); dlh != nil {
			queue, manager = dlh.DestQName, dlh.DestQMgrName
		}
	case config.ReplyQueue:
		queue, manager = content.Message.Descriptor.ReplyToQ, content.Message.Descriptor.ReplyToQMgr
	default:
		return queue, nil
	}
	names := []string{queue + "@" + manager}
	if manager == "" || manager == s.QueueManagerName {
		names = []string{queue, queue + "@" + s.QueueManagerName}
	}
	for _, name := range names {
		if slices.Contains(s.AllowedQueues, name) && names[0] != s.BackoutQueueName {
			return names[0], nil
		}
	}
	return "", &message.Problem{Reason: ReasonNotAllowed, Detail: fmt.Sprintf("it names %q", names[0])}
}
