package check

import (
	"fmt"
	"slices"

	"boqd/internal/config"
)

// tally sorts queues by their worst finding.
type tally struct {
	sound, warned, unchecked int
	failed                   []string
}

func (t *tally) add(queue string, findings []Finding) {
	has := func(level Level) bool {
		return slices.ContainsFunc(findings, func(f Finding) bool { return f.Level == level })
	}
	switch {
	case has(Error):
		t.failed = append(t.failed, queue)
	case has(Warning):
		t.warned++
	default:
		t.sound++
	}
}

func (t *tally) summary() Finding {
	total := t.sound + t.warned + len(t.failed) + t.unchecked
	f := Finding{Level: OK, Subject: "queues", Text: fmt.Sprintf("%d of %d passed every check", t.sound, total)}
	if t.warned > 0 {
		f.Level = Warning
		f.Text += fmt.Sprintf("; %d can work, with warnings", t.warned)
	}
	if t.unchecked > 0 {
		f.Level = Error
		f.Text += fmt.Sprintf("; %d could not be checked", t.unchecked)
	}
	if len(t.failed) > 0 {
		f.Level = Error
		f.Text += fmt.Sprintf("; %d cannot work: %s", len(t.failed), config.SomeNames(t.failed))
	}
	f.Text += "."
	return f
}
