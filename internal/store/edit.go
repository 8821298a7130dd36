package store

import "context"

// ReasonEdited is the reason of an edited copy.
const ReasonEdited = "edited copy"

// ReplayEdited stores an edited copy of a parked message and records its replay. The original is
// superseded in the same transaction, so that only the copy can ever be sent.
func (s *Store) ReplayEdited(ctx context.Context, original Row, edited *Change, options JobOptions, by Actor) (Job, error) {
	request := JobRequest{Kind: Replay, Options: options, By: by}
	if err := request.check(); err != nil {
		return Job{}, err
	}
	var job Job
	err := s.writeCheckingForCopy(ctx, original.QueueID, func(tx *txn) error {
		queue := tx.queue()
		if err := queue.checkDestination(options); err != nil {
			return err
		}
		superseded := tx.exec(`UPDATE message AS p SET state = 'superseded', changed_at = ? WHERE p.id = ? AND p.state = ? AND ?`,
			tx.now, original.ID, original.State, eligible(Replay))
		if superseded == 0 {
			return Invalid("message %d cannot be edited: it is in a job, handled already, or not yet confirmed", original.ID)
		}
		edited.editedFrom = original.ID
		tx.addParked([]*Change{edited}, original.State, ReasonEdited)
		job = tx.addJob(request.Kind, Preparing, request.Options, by)
		if err := tx.addMembers(job, []int64{edited.ID}); err != nil {
			return err
		}
		tx.addEvent(MessageEdited, by, job.ID, EventData{MessageID: original.ID})
		job = tx.start(job.ID)
		return nil
	})
	return job, err
}

// addParked stores messages that did not come from the backout queue, and gives them their ids.
func (tx *txn) addParked(messages []*Change, state State, reason string) {
	for i, id := range tx.newIDs(len(messages)) {
		c := messages[i]
		c.ID = id
		c.State = state
		c.Reason = reason
		c.ChangedAt = tx.now
		c.Steps = []Step{{At: tx.now, Kind: WasParked, Reason: reason}}
	}
	tx.save(messages, 0)
}
