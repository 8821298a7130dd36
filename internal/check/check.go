// Package check finds out, before any message moves, whether boqd could do its work.
package check

import (
	"context"
	"errors"
	"fmt"

	"boqd/internal/config"
	"boqd/internal/fault"
	"boqd/internal/mq"
)

// Level is how much a finding matters.
type Level string

// With a warning boqd works, short of something; with an error it does not.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Error   Level = "error"
)

// Finding is the result of one check.
type Finding struct {
	Level   Level  `json:"level"`
	Subject string `json:"subject"`
	Text    string `json:"text"`
	Mend    string `json:"mend,omitempty"`
	MQSC    string `json:"mqsc,omitempty"`
	Queue   string `json:"queue,omitempty"` // QUEUE@QMGR, if several are checked and it is about one
}

// EndpointOf says how to reach a queue.
type EndpointOf func(config.Settings) mq.Endpoint

// run gathers the findings about the database, each connection and each queue.
type run struct {
	endpointOf    EndpointOf
	severalQueues bool
	siblingAtWork map[string]bool  // by QUEUE@QMGR
	refusedBy     map[login]string // the queue manager that refused it
	findings      []Finding
	tally         tally
}

// Run makes every check that it can of one or more queues. With several, a summary follows their findings.
// It puts and takes no message, and changes nothing in the database.
func Run(ctx context.Context, queues []config.Settings, endpointOf EndpointOf) []Finding {
	r := &run{endpointOf: endpointOf, severalQueues: len(queues) > 1, siblingAtWork: map[string]bool{}, refusedBy: map[login]string{}}
	if err := r.database(ctx, queues); err != nil {
		r.findings = append(r.findings, findingOf(Error, "database", err))
	}
	for _, c := range byConnection(queues, endpointOf) {
		if ctx.Err() != nil {
			r.leaveUnchecked(Finding{Level: Error, Subject: "connection", Text: "The check was stopped."}, c.queues)
			continue
		}
		r.connection(c)
	}
	if r.severalQueues {
		r.findings = append(r.findings, r.tally.summary())
	}
	return r.findings
}

// queue checks one queue, and reports whether the connection was lost meanwhile.
func (r *run) queue(session *mq.Session, settings config.Settings) (lost bool) {
	name := settings.FullQueueName()
	c := &checker{settings: settings, session: session, siblingAtWork: r.siblingAtWork[name]}
	c.queues()
	for _, f := range c.findings {
		if r.severalQueues {
			f.Queue = name
		}
		r.findings = append(r.findings, f)
	}
	r.tally.add(name, c.findings)
	return c.connectionLost
}

// checker checks one queue and its destinations.
type checker struct {
	settings       config.Settings
	session        *mq.Session
	siblingAtWork  bool
	connectionLost bool
	findings       []Finding
}

func (c *checker) ok(subject, format string, args ...any) {
	c.add(Finding{Level: OK, Subject: subject, Text: fmt.Sprintf(format, args...)})
}

func (c *checker) add(f Finding) { c.findings = append(c.findings, f) }

func (c *checker) fault(level Level, subject string, err error) {
	c.connectionLost = c.connectionLost || mq.ConnectionLost(err)
	c.add(findingOf(level, subject, err))
}

func findingOf(level Level, subject string, err error) Finding {
	finding := Finding{Level: level, Subject: subject, Text: err.Error()}
	if f, ok := errors.AsType[*fault.Fault](err); ok {
		finding.Text = f.Cause
		finding.Mend = f.Advice
		if f.Detail != "" {
			finding.Text += " (" + f.Detail + ")"
		}
		if f.Kind == fault.QueueMissing {
			finding.MQSC = fmt.Sprintf("DEFINE QLOCAL('%s')", f.Object)
		}
	}
	return finding
}
