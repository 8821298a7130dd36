package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"boqd/internal/expression"
	"boqd/internal/key"
	"boqd/internal/route"
)

func (s *Settings) validateKeyStrategy() error {
	for i, name := range s.MessageKeyStrategy {
		s.MessageKeyStrategy[i] = strings.ToLower(name)
	}
	_, err := key.New(s.MessageKeyStrategy, s.MessageKeyExpression, nil)
	return err
}

func (s *Settings) validateRules(compiled conditions) error {
	names := uniqueNames{}
	return each("Rules", s.Rules, func(setting string, rule *Rule) error {
		if err := names.add(setting+".Name", rule.Name); err != nil {
			return err
		}
		if err := cmp.Or(rule.compile(compiled), s.validateAction(rule)); err != nil {
			return fmt.Errorf("%s %q: %w", setting, rule.Name, err)
		}
		return nil
	})
}

// conditions holds compiled conditions by their text, so that queues which share a rule compile it once.
type conditions map[string]*expression.Program

func (r *Rule) compile(compiled conditions) (err error) {
	r.Condition = compiled[r.When]
	if r.When == "" || r.Condition != nil {
		return nil
	}
	if r.Condition, err = expression.CompileCondition(r.When); err != nil {
		return fmt.Errorf("in When: %w", err)
	}
	compiled[r.When] = r.Condition
	return nil
}

func (s *Settings) validateAction(rule *Rule) error {
	if err := oneOf("Action", &rule.Action, ActionRetry, ActionPark, ActionLeave, ActionDiscard); err != nil {
		return err
	}
	if rule.Action != ActionRetry {
		if setting := rule.retrySetting(); setting != "" {
			return fmt.Errorf("%s applies only to the action retry, not to %s", setting, rule.Action)
		}
		return nil
	}
	if rule.RetryCount != nil {
		if err := inRange("RetryCount", *rule.RetryCount, 0, math.MaxInt32); err != nil {
			return err
		}
	}
	return cmp.Or(validateDelays(rule.RetryDelays), s.validateRuleQueue(rule))
}

// retrySetting names a setting of the rule that only a retry uses, if it has one.
func (r *Rule) retrySetting() string {
	switch {
	case r.RetryCount != nil:
		return "RetryCount"
	case len(r.RetryDelays) > 0:
		return "RetryDelays"
	case r.Queue != "":
		return "Queue"
	case r.KeepDeadLetterHeader:
		return "KeepDeadLetterHeader"
	}
	return ""
}

func (s *Settings) validateRuleQueue(rule *Rule) error {
	if rule.Queue == "" {
		return nil
	}
	if !strings.HasPrefix(rule.Queue, "$") {
		return s.validateTarget("Queue", rule.Queue)
	}
	rule.Queue = strings.ToUpper(rule.Queue)
	if rule.Queue != route.DeadLetterDestination && rule.Queue != route.ReplyQueue {
		return fmt.Errorf("its Queue must be a queue, %s or %s, not %q", route.DeadLetterDestination, route.ReplyQueue, rule.Queue)
	}
	if len(s.AllowedQueues) == 0 {
		return errors.New("AllowedQueues is required with Queue " + rule.Queue + ", or a message could send itself anywhere")
	}
	return nil
}
