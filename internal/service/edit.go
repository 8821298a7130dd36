package service

import (
	"bytes"
	"context"
	"errors"

	"boqd/internal/message"
	"boqd/internal/store"
)

// Edit is a new body for a parked message.
type Edit struct {
	ID      int64
	Body    string
	Options store.JobOptions
	// AllowMalformed lets the edit break a body that was XML or JSON.
	AllowMalformed bool
	Note           string
}

// Review is an edit that has passed its checks.
type Review struct {
	// Broken, if set, says how the edit makes well-formed XML or JSON unreadable.
	Broken       *message.Problem
	Destinations []store.Destination // the one that the copy would go to

	original store.Row
	edited   *store.Change
}

// ReviewEdit checks an edit, and changes nothing.
func (s *Session) ReviewEdit(ctx context.Context, edit Edit) (Review, error) {
	row, err := s.db.Row(ctx, edit.ID)
	if err != nil {
		return Review{}, err
	}
	if row.State != store.Poison && row.State != store.DeadLetter {
		return Review{}, store.Invalid("message %d cannot be edited: it is in a job, handled already, or not yet confirmed", edit.ID)
	}
	original, err := s.dataOf(ctx, row)
	if err != nil {
		return Review{}, err
	}
	before, err := message.Parse(original)
	if err != nil {
		return Review{}, store.Invalid("this body cannot be edited, because an MQ header in front of it cannot be read")
	}
	edited, err := before.WithBody(edit.Body)
	if err != nil {
		return Review{}, store.Invalid("message %d cannot take this body: %s", edit.ID, err)
	}
	if bytes.Equal(edited.Data, original.Data) {
		return Review{}, store.Invalid("nothing has changed: edit the body, or replay the message as it is")
	}
	queue, err := s.db.Queue(ctx, row.QueueID)
	if err != nil {
		return Review{}, err
	}
	describer, err := queue.Describer(s.keys)
	if err != nil {
		return Review{}, err
	}
	review := Review{original: row, edited: describer.Prepare(edited, &row)}
	review.Destinations = queue.Destinations(review.edited.Home, edit.Options)
	if syntaxProblem(before) == nil {
		after, _ := message.Parse(edited) // it has the original's headers
		review.Broken = syntaxProblem(after)
	}
	return review, nil
}

// EditAndReplay replays a copy of a parked message that has a new body. The original is superseded.
func (s *Session) EditAndReplay(ctx context.Context, edit Edit) (job store.Job, copyID int64, err error) {
	err = s.act(edit.Note, func(by store.Actor) error {
		review, err := s.ReviewEdit(ctx, edit)
		if err != nil {
			return err
		}
		if review.Broken != nil && !edit.AllowMalformed {
			return store.Invalid("the original is well formed, and the edit is not (%s): mend it, or allow a malformed body", review.Broken)
		}
		job, err = s.db.ReplayEdited(ctx, review.original, review.edited, edit.Options, by)
		copyID = review.edited.ID
		return err
	})
	return job, copyID, err
}

// syntaxProblem is nil for a body that is XML or JSON from end to end.
func syntaxProblem(content *message.Content) *message.Problem {
	var err error
	if content.Outline().Type == message.TypeJSON {
		_, err = content.JSON()
	} else {
		_, err = content.XML()
	}
	problem, _ := errors.AsType[*message.Problem](err)
	return problem
}
