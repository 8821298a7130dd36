package store

import "context"

// BeginImport records the job of an import, which its command then feeds.
func (s *Store) BeginImport(ctx context.Context, queueID int64, by Actor) (job Job, err error) {
	const commandGoneAfter = 5 * 60
	err = s.write(ctx, queueID, func(tx *txn) error {
		id := tx.addJob(Import, Running, JobOptions{TimeoutSeconds: commandGoneAfter}, by)
		tx.addEvent(JobCreated, by, id, EventData{Kind: Import})
		job = tx.job(id)
		return nil
	})
	return job, err
}

// AddImported stores up to 1,000 records of the file with the given SHA-256, and notes the refused ones.
// A record that the queue already has from that file is skipped.
func (s *Store) AddImported(ctx context.Context, job Job, file Hash, rows []*NewRow, refused []Member) error {
	return s.write(ctx, job.QueueID, func(tx *txn) error {
		if state := tx.job(job.ID).State; state != Running {
			return Invalid("job %d is %s", job.ID, state)
		}
		stored := len(tx.insertRows(rows, tx.now, file[:]))
		if len(refused) > 0 {
			tx.exec(`?`, batch{
				numbers("job_id", refused, func(Member) int64 { return job.ID }),
				numbers("line", refused, func(m Member) int { return m.Line }),
				texts("state", refused, func(Member) string { return string(Failed) }),
				texts("reason", refused, func(m Member) string { return searchable(m.Reason) }),
			}.insertInto("job_member"))
		}
		tx.exec(`UPDATE job SET total = total + ?, succeeded = succeeded + ?, failed = failed + ?, skipped = skipped + ?, progress_at = ? WHERE id = ?`,
			stored+len(refused), stored, len(refused), len(rows)-stored, tx.now, job.ID)
		return nil
	})
}

// EndImport ends an import's job in the given state, unless it has ended already.
func (s *Store) EndImport(ctx context.Context, job Job, as JobState) (ended Job, err error) {
	err = s.write(ctx, job.QueueID, func(tx *txn) error {
		if tx.job(job.ID).State == Running {
			tx.stop(job.ID, as)
		}
		tx.publish(job.ID, nil)
		ended = tx.job(job.ID)
		return nil
	})
	return ended, err
}
