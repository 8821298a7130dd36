package store

import (
	"context"
	"slices"
	"time"
)

// StepKind is what happened to a message at one point. It may also be a JobKind.
type StepKind string

// The steps that are not jobs.
const (
	FirstSeen  StepKind = "first-seen"
	Attempt    StepKind = "attempt"
	WasParked  StepKind = "parked"
	CameBack   StepKind = "came-back"
	EditedInto StepKind = "edited"
)

// Step is one line of a message's history.
type Step struct {
	At   time.Time `json:"at"`
	Kind StepKind  `json:"kind"`
	Actor
	Attempt   int         `json:"attempt,omitempty"`
	JobID     int64       `json:"job_id,omitempty"`
	Outcome   MemberState `json:"outcome,omitempty"`
	Reason    string      `json:"reason,omitempty"`
	Rule      string      `json:"rule,omitempty"`
	To        string      `json:"to,omitempty"`
	MessageID int64       `json:"message_id,omitempty"` // the edited copy
}

// History returns what has happened to a parked message, oldest first.
func (s *Store) History(ctx context.Context, row Row) ([]Step, error) {
	var steps []Step
	if !row.FirstSeenAt.IsZero() {
		steps = append(steps, Step{At: row.FirstSeenAt, Kind: FirstSeen})
	}
	for i, at := range row.RetryTimes {
		steps = append(steps, Step{At: at, Kind: Attempt, Attempt: row.Attempts - len(row.RetryTimes) + i + 1})
	}
	steps = append(steps, Step{At: row.ParkedAt, Kind: WasParked, Reason: row.Reason, Rule: row.Rule})

	var step Step
	var options JobOptions
	err := s.each(ctx, sqlf(`
		SELECT CASE WHEN m.settled_at > 0 THEN m.settled_at ELSE j.created_at END, j.kind, j.actor, j.note, j.id, m.state, m.reason, j.options, 0
		FROM job_member m CROSS JOIN job j WHERE m.message_id = ? AND j.id = m.job_id
		UNION ALL
		SELECT p.parked_at, 'edited', j.actor, j.note, j.id, '', '', '{}', p.id
		FROM parked p CROSS JOIN job j WHERE p.edited_from = ? AND p.edited_from > 0
		AND j.id = (SELECT min(job_id) FROM job_member WHERE message_id = p.id)
		ORDER BY 5`, row.ID, row.ID),
		[]any{scanTime(&step.At), &step.Kind, &step.Name, &step.Note, &step.JobID, &step.Outcome, &step.Reason, scanJSON(&options), &step.MessageID},
		func() {
			step.To, options = options.To, JobOptions{}
			steps = append(steps, step)
		})
	if !row.CameBackAt.IsZero() {
		steps = append(steps, Step{At: row.CameBackAt, Kind: CameBack})
	}
	slices.SortStableFunc(steps, func(a, b Step) int { return a.At.Compare(b.At) })
	return steps, err
}
