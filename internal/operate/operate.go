// Package operate holds the operations that take more than one call to the store.
// Commands, pages and the API share them; for everything else they share the store itself.
package operate

import (
	"context"

	"boqd/internal/key"
	"boqd/internal/message"
	"boqd/internal/store"
)

// Operator acts on any queue of a store.
type Operator struct {
	*store.Store
	// Keys is the program's own key generator, or nil.
	Keys key.Generator
}

// EditAndReplay replays a copy of a parked message that has a new body, and keeps the original as discarded.
func (o Operator) EditAndReplay(ctx context.Context, id int64, body string, options store.JobOptions, by store.Actor) (job store.Job, copyID int64, err error) {
	row, err := o.Row(ctx, id)
	if err != nil {
		return job, 0, err
	}
	original, err := o.Message(ctx, id)
	if err != nil {
		return job, 0, err
	}
	edited, err := withBody(original, body)
	if err != nil {
		return job, 0, store.Invalid("message %d cannot take this body: %s", id, err)
	}
	queue, err := o.Queue(ctx, row.QueueID)
	if err != nil {
		return job, 0, err
	}
	describer, err := queue.Describer(o.Keys)
	if err != nil {
		return job, 0, err
	}
	return o.ReplayEdited(ctx, row, store.NewRow{Facts: describer.Describe(edited).Facts, Message: edited}, options, by)
}

func withBody(original message.Message, body string) (message.Message, error) {
	content, err := message.Parse(original)
	if err != nil {
		return original, err
	}
	return content.WithBody(body)
}
