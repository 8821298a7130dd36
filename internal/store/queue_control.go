package store

import "context"

// SetPaused stops or resumes a queue's retries and replays.
func (s *Store) SetPaused(ctx context.Context, queue string, paused bool, by Actor) error {
	return s.changeQueue(ctx, queue, func(tx *txn) error {
		if tx.exec(`UPDATE queue SET paused = ? WHERE id = ? AND paused <> ?`, paused, tx.queueID, paused) == 0 {
			return nil
		}
		if paused {
			tx.addEvent(QueuePaused, by, 0, EventData{})
			return nil
		}
		tx.addEvent(QueueResumed, by, 0, EventData{})
		// A pause does not count towards timeouts.
		tx.exec(`UPDATE job SET progress_at = ? WHERE queue_id = ? AND finished_at = 0`, tx.now, tx.queueID)
		return nil
	})
}

// RequestPass asks the queue's worker for a pass now.
func (s *Store) RequestPass(ctx context.Context, queue string, by Actor) error {
	return s.changeQueue(ctx, queue, func(tx *txn) error {
		if tx.exec(`UPDATE queue SET pass_requested = true WHERE id = ? AND NOT pass_requested`, tx.queueID) > 0 {
			tx.addEvent(PassRequested, by, 0, EventData{})
		}
		return nil
	})
}

// Forget removes a queue that has no parked message and no running instance. Its audit log stays.
func (s *Store) Forget(ctx context.Context, queue string, by Actor) error {
	return s.changeQueue(ctx, queue, func(tx *txn) error {
		var instances, parked, jobs int
		tx.get(sqlf(`SELECT count(*) FROM (?) live WHERE queue_id = ?`, liveInstances(tx.now), tx.queueID), &instances)
		tx.get(sqlf(`SELECT count(*) FROM message WHERE queue_id = ? AND parked_as <> ''`, tx.queueID), &parked)
		tx.get(sqlf(`SELECT count(*) FROM job WHERE queue_id = ? AND finished_at = 0`, tx.queueID), &jobs)
		switch {
		case instances > 0:
			return Invalid("%s has a running instance: stop it first", queue)
		case parked > 0:
			return Invalid("%s still has %d stored messages, so it cannot be forgotten", queue, parked)
		case jobs > 0:
			return Invalid("%s has a job that has not ended: cancel it first", queue)
		}
		for _, table := range []string{"message", "activity", "webhook_cursor", "instance"} {
			tx.exec(`DELETE FROM `+table+` WHERE queue_id = ?`, tx.queueID)
		}
		tx.deleteTallies(`true`)
		tx.exec(`UPDATE queue SET forgotten = true, paused = false WHERE id = ?`, tx.queueID)
		tx.addEvent(QueueForgotten, by, 0, EventData{})
		return nil
	})
}

func (s *Store) changeQueue(ctx context.Context, queue string, change func(*txn) error) error {
	q, err := s.FindQueue(ctx, queue)
	if err != nil {
		return err
	}
	return s.write(ctx, q.QueueID, change)
}
