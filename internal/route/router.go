package route

import (
	"cmp"
	"fmt"

	"boqd/internal/expression"
	"boqd/internal/message"
)

// Router finds the homes of parked messages. It is safe for concurrent use.
type Router struct {
	Table
	conditions []*expression.Program // one for each rule; nil matches every message
}

// Router compiles the table's rules.
func (t Table) Router() (Router, error) {
	router := Router{Table: t, conditions: make([]*expression.Program, len(t.Rules))}
	for i, rule := range t.Rules {
		if rule.When == "" {
			continue
		}
		condition, err := expression.CompileCondition(rule.When)
		if err != nil {
			return Router{}, fmt.Errorf("compile the rule %q: %w", rule.When, err)
		}
		router.conditions[i] = condition
	}
	return router, nil
}

// Route is where a replay sends a message, and in what form.
type Route struct {
	Home                 string
	KeepDeadLetterHeader bool
}

// Replay returns the route of a message's first retry, since a replay starts its attempts afresh.
// Rules that park or discard are passed over, so that a payment which one of them parked still goes where payments go.
// addressedTo is the destination of a dead-letter header that an earlier retry took off, if there was one.
func (r Router) Replay(m message.Message, addressedTo string) Route {
	content, _ := message.Parse(m) // the headers that can be read still count
	rule := r.firstRule(content)
	addressee := cmp.Or(r.Addressee(content), addressedTo)
	return Route{Home: r.Home(content, rule.Queue, addressee), KeepDeadLetterHeader: rule.KeepDeadLetterHeader}
}

func (r Router) firstRule(content *message.Content) Rule {
	for i, condition := range r.conditions {
		if condition == nil {
			return r.Rules[i]
		}
		// A condition that fails on a message does not match it.
		if matched, _ := condition.Matches(content, 0); matched {
			return r.Rules[i]
		}
	}
	return Rule{}
}
