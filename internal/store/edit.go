package store

import "context"

// ReplayEdited stores an edited copy of a parked message and records its replay. The original is kept
// as discarded, in the same transaction, so that only one of the two can be sent.
func (s *Store) ReplayEdited(ctx context.Context, original Row, edited NewRow, options JobOptions, by Actor) (job Job, copyID int64, err error) {
	request := JobRequest{Kind: Replay, Options: options, By: by}
	if err := request.check(); err != nil {
		return job, 0, err
	}
	edited.State, edited.Reason, edited.editedFrom = original.State, "edited copy", original.ID
	err = s.write(ctx, original.QueueID, func(tx *txn) error {
		queue := tx.queue()
		if err := queue.checkDestination(options); err != nil {
			return err
		}
		if tx.exec(`UPDATE parked AS p SET state = 'discarded' WHERE p.id = ? AND p.state = ? AND `+eligible(Replay), original.ID, original.State) == 0 {
			return Invalid("message %d cannot be edited: it is in a job, handled already, or not yet confirmed", original.ID)
		}
		copyID = tx.insertRows([]*NewRow{&edited}, tx.now, nil)[edited.Position]
		id := tx.addJob(Replay, Preparing, request.Options, by)
		err := tx.addMembers(id, request, []int64{copyID})
		tx.addEvent(MessageEdited, by, id, EventData{MessageID: original.ID})
		tx.start(id, by)
		job = tx.job(id)
		return err
	})
	return job, copyID, err
}
