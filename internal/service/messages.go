package service

import (
	"context"
	"strings"

	"boqd/internal/message"
	"boqd/internal/store"
)

// List returns one page of the messages that match.
func (s *Session) List(ctx context.Context, f store.Filter, paging store.Paging) (store.Page, error) {
	return s.db.List(ctx, f, paging)
}

// Count returns how many messages match, where that is known without visiting each.
func (s *Session) Count(ctx context.Context, f store.Filter) (messages int, known bool, err error) {
	return s.db.Count(ctx, f)
}

// Groups returns the largest groups among the messages that match.
func (s *Session) Groups(ctx context.Context, f store.Filter, by store.Dimension, limit int) ([]store.Group, error) {
	return s.db.Groups(ctx, f, by, limit)
}

// Story is a message's record, with all that has happened to it.
type Story struct {
	store.Row
	Events []store.Step `json:"events"`
}

// Story tells of one message.
func (s *Session) Story(ctx context.Context, id int64) (Story, error) {
	row, err := s.db.Row(ctx, id)
	if err != nil {
		return Story{}, err
	}
	return s.storyOf(ctx, row)
}

// storyOf names the request queue, which a stored step leaves empty, as other destinations are named.
func (s *Session) storyOf(ctx context.Context, row store.Row) (Story, error) {
	events, err := s.db.History(ctx, row)
	if err != nil {
		return Story{}, err
	}
	queue, err := s.db.Queue(ctx, row.QueueID)
	for i, step := range events {
		wasSent := step.Kind == store.Attempt || step.Kind == store.StepKind(store.Replay) && step.Outcome == store.Succeeded
		if wasSent && step.To == "" {
			events[i].To = queue.RequestQueueName()
		}
	}
	return Story{row, events}, err
}

// Trace is a page of stories. Next is empty at the end.
type Trace struct {
	Messages []Story `json:"messages"`
	Next     string  `json:"next,omitempty"`
}

// Trace tells the story of each message that has an order number, key, MsgId or CorrelId, oldest first.
// queue may be empty, for all.
func (s *Session) Trace(ctx context.Context, value, queue string, paging store.Paging) (Trace, error) {
	if strings.TrimSpace(value) == "" {
		return Trace{}, store.Invalid("give an order number, key, MsgId or CorrelId to trace")
	}
	paging.OldestFirst = true
	page, err := s.db.List(ctx, store.Filter{State: store.AllStates, Search: value, Queue: queue}, paging)
	if err != nil {
		return Trace{}, err
	}
	trace := Trace{Messages: []Story{}, Next: page.Next}
	for _, row := range page.Rows {
		story, err := s.storyOf(ctx, row)
		if err != nil {
			return Trace{}, err
		}
		trace.Messages = append(trace.Messages, story)
	}
	return trace, nil
}

// Data returns a parked message exactly as it was taken.
func (s *Session) Data(ctx context.Context, id int64) (message.Message, error) {
	row, err := s.db.Row(ctx, id)
	if err != nil {
		return message.Message{}, err
	}
	return s.dataOf(ctx, row)
}

func (s *Session) dataOf(ctx context.Context, row store.Row) (message.Message, error) {
	if !row.HasData {
		return message.Message{}, store.Invalid("message %d has never been parked, so boqd has no copy of it", row.ID)
	}
	var found store.Data
	err := s.readData(ctx, []store.Row{row}, func(_ store.Row, data store.Data) error {
		found = data
		return nil
	})
	if err == nil && found.Problem != nil {
		err = store.Invalid("message %d cannot be read: %s", row.ID, found.Problem)
	}
	return found.Message, err
}

// readData is the one way in which messages' bytes leave the service. The rows must come from the session's own view.
func (s *Session) readData(ctx context.Context, rows []store.Row, visit func(store.Row, store.Data) error) error {
	return s.db.EachData(ctx, rows, visit)
}
