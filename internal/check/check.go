// Package check finds out, before any message moves, whether boqd could do its work.
package check

import (
	"context"
	"errors"
	"fmt"

	"boqd/internal/config"
	"boqd/internal/fault"
	"boqd/internal/mq"
	"boqd/internal/store"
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
}

type checker struct {
	settings      config.Settings
	session       *mq.Session
	siblingAtWork bool
	findings      []Finding
}

// Run makes every check that it can. It puts and takes no message, and changes nothing in the database.
func Run(ctx context.Context, settings config.Settings, endpoint mq.Endpoint) []Finding {
	c := &checker{settings: settings}
	if err := c.database(ctx); err != nil {
		c.fault(Error, "database", err)
	}
	var err error
	if c.session, err = endpoint.Dial(nil); err != nil {
		c.fault(Error, "connection", err)
		return c.findings
	}
	defer c.session.Close()
	c.ok("connection", "Queue manager %s accepts both of boqd's connections.", settings.QueueManagerName)
	c.queues()
	return c.findings
}

func (c *checker) database(ctx context.Context) error {
	db, err := store.Open(c.settings.DatabaseURL.Reveal())
	if err != nil {
		return err
	}
	defer db.Close()
	schema, err := db.Schema(ctx)
	if err != nil {
		return err
	}
	if err := db.CheckWritable(ctx); err != nil {
		return err
	}
	switch schema {
	case store.NoSchema:
		c.ok("database", "It can be written, and has no tables yet: boqd run creates them.")
		return nil
	case store.OlderSchema:
		c.ok("database", "It can be written, and has the format of an older boqd: boqd run migrates it, which shuts older instances out.")
		return nil
	}
	c.ok("database", "It can be written, and its tables are up to date.")
	q, err := db.FindQueue(ctx, c.settings.FullQueueName())
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err == nil {
		c.siblingAtWork, err = db.SiblingAtWork(ctx, q.QueueID, "")
	}
	return err
}

func (c *checker) ok(subject, format string, args ...any) {
	c.add(Finding{Level: OK, Subject: subject, Text: fmt.Sprintf(format, args...)})
}

func (c *checker) add(f Finding) { c.findings = append(c.findings, f) }

func (c *checker) fault(level Level, subject string, err error) {
	finding := Finding{Level: level, Subject: subject, Text: err.Error()}
	if f, ok := errors.AsType[*fault.Fault](err); ok {
		if finding.Text, finding.Mend = f.Cause, f.Advice; f.Detail != "" {
			finding.Text += " (" + f.Detail + ")"
		}
		if f.Kind == fault.QueueMissing {
			finding.MQSC = fmt.Sprintf("DEFINE QLOCAL('%s')", f.Object)
		}
	}
	c.add(finding)
}
