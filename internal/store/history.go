package store

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// StepKind is what happened to a message at one point. It may also be a JobKind.
type StepKind string

// The steps that are not jobs.
const (
	FirstSeen    StepKind = "first-seen"
	Attempt      StepKind = "attempt"
	CameBack     StepKind = "came-back"
	WasRecovered StepKind = "recovered"
	WasGone      StepKind = "gone"
	WasParked    StepKind = "parked"
	WasExpired   StepKind = "expired"
	EditedInto   StepKind = "edited"
)

// Match is how a message that came back was told from the other sends of its key.
type Match string

// The matches, from the surest down.
const (
	ByMsgID       Match = "msg-id"
	ByBody        Match = "body"
	ByMessageType Match = "type"
)

// Step is one line of a message's history.
type Step struct {
	At   time.Time `json:"at"`
	Kind StepKind  `json:"kind"`
	Actor
	Attempt      int         `json:"attempt,omitempty"`
	RecognisedBy Match       `json:"recognised_by,omitempty"`
	JobID        int64       `json:"job_id,omitempty"`
	Outcome      MemberState `json:"outcome,omitempty"`
	Reason       string      `json:"reason,omitempty"`
	Rule         string      `json:"rule,omitempty"`
	To           string      `json:"to,omitempty"`
	MessageID    int64       `json:"message_id,omitempty"` // the edited copy
}

// storedStep is a line of the history column. What a job did is read from its members, so only its place is kept here.
type storedStep struct {
	Kind         StepKind `json:"kind"`
	At           int64    `json:"at"`
	Attempt      int      `json:"attempt,omitempty"`
	RecognisedBy Match    `json:"by,omitempty"`
	JobID        int64    `json:"job,omitempty"`
	Reason       string   `json:"reason,omitempty"`
	Rule         string   `json:"rule,omitempty"`
	To           string   `json:"to,omitempty"`
}

func historyText(steps ...Step) string {
	var lines strings.Builder
	for _, s := range steps {
		lines.WriteString(jsonText(storedStep{s.Kind, toMillis(s.At), s.Attempt, s.RecognisedBy, s.JobID, searchable(s.Reason), s.Rule, s.To}))
		lines.WriteByte('\n')
	}
	return lines.String()
}

func parseHistory(text string) ([]Step, error) {
	var steps []Step
	attempts := 0
	for line := range strings.Lines(text) {
		var s storedStep
		if err := json.Unmarshal([]byte(line), &s); err != nil {
			return nil, err
		}
		// Format 1 did not number its attempts.
		if s.Kind == Attempt && s.Attempt == 0 {
			attempts++
			s.Attempt = attempts
		}
		steps = append(steps, Step{
			At: fromMillis(s.At), Kind: s.Kind, Attempt: s.Attempt, RecognisedBy: s.RecognisedBy,
			JobID: s.JobID, Reason: s.Reason, Rule: s.Rule, To: s.To,
		})
	}
	return steps, nil
}

// History returns what has happened to a message, oldest first.
func (s *Store) History(ctx context.Context, row Row) ([]Step, error) {
	var text string
	if err := s.get(ctx, sqlf(`SELECT history FROM message WHERE id = ?`, row.ID), &text); err != nil {
		return nil, fmt.Errorf("message %d: %w", row.ID, err)
	}
	steps, err := parseHistory(text)
	if err != nil {
		return nil, fmt.Errorf("read the history of message %d: %w", row.ID, err)
	}
	if !row.FirstSeenAt.IsZero() {
		steps = slices.Insert(steps, 0, Step{At: row.FirstSeenAt, Kind: FirstSeen})
	}
	jobSteps, err := s.jobSteps(ctx, row.ID)
	if err != nil {
		return nil, err
	}
	for _, step := range jobSteps {
		steps = withJobStep(steps, step)
	}
	// Format 1 noted a return on the row alone.
	if row.State == Replayed && !row.CameBackAt.IsZero() {
		steps = append(steps, Step{At: row.CameBackAt, Kind: CameBack})
	}
	return steps, nil
}

func (s *Store) jobSteps(ctx context.Context, id int64) ([]Step, error) {
	return all(ctx, s.session, sqlf(`
		SELECT CASE WHEN m.settled_at > 0 THEN m.settled_at ELSE j.created_at END, j.kind, j.actor, j.note, j.id,
			m.state, m.reason, coalesce(m.destination, ''), 0
		FROM job_member m CROSS JOIN job j WHERE m.message_id = ? AND j.id = m.job_id AND m.state <> 'skipped'
		UNION ALL
		SELECT j.created_at, 'edited', j.actor, j.note, j.id, '', '', '', p.id
		FROM message p CROSS JOIN job j WHERE p.edited_from = ? AND p.edited_from > 0
		AND j.id = (SELECT min(job_id) FROM job_member WHERE message_id = p.id)
		ORDER BY 5`, id, id), func(s *Step) []any {
		return []any{scanTime(&s.At), &s.Kind, &s.Name, &s.Note, &s.JobID, &s.Outcome, &s.Reason, &s.To, &s.MessageID}
	})
}

// withJobStep puts a job's step in the place that the history keeps for it, or else by its time.
// Times alone would not do for a replay, because a pass dates its steps with its scheduled time.
func withJobStep(steps []Step, step Step) []Step {
	if kept := slices.IndexFunc(steps, func(s Step) bool { return s.JobID == step.JobID }); kept >= 0 {
		steps[kept] = step
		return steps
	}
	place := len(steps)
	for place > 0 && (steps[place-1].At.After(step.At) || steps[place-1].JobID > step.JobID) {
		place--
	}
	return slices.Insert(steps, place, step)
}
