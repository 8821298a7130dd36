package store

import "context"

// ReasonImported is the reason of an imported message.
const ReasonImported = "imported"

// Importer feeds the job of one import. One goroutine uses it at a time.
//
// It knows a record by its exact descriptor and data. Each stored message accounts for one record
// of the file, so a file that holds a record twice leaves two messages, however often it is imported.
type Importer struct {
	store           *Store
	Job             Job
	allowDuplicates bool
	// lastTwin is, for a record that the file repeats, the last message that accounted for one.
	lastTwin map[Hash]int64
}

// BeginImport records the job of an import.
func (s *Store) BeginImport(ctx context.Context, queueID int64, allowDuplicates bool, by Actor) (*Importer, error) {
	const commandGoneAfter = 5 * 60
	importer := &Importer{store: s, allowDuplicates: allowDuplicates, lastTwin: map[Hash]int64{}}
	err := s.writeCheckingForCopy(ctx, queueID, func(tx *txn) error {
		importer.Job = tx.addJob(Import, Running, JobOptions{TimeoutSeconds: commandGoneAfter}, by)
		tx.addEvent(JobCreated, by, importer.Job.ID, EventData{Kind: Import})
		return nil
	})
	return importer, err
}

// Add stores up to 1,000 records as dead letters, skips those that are stored already, and notes the refused ones.
func (im *Importer) Add(ctx context.Context, records []*Change, refused []Member) error {
	return im.store.write(ctx, im.Job.QueueID, func(tx *txn) error {
		if state := tx.job(im.Job.ID).State; state != Running {
			return Invalid("job %d is %s", im.Job.ID, state)
		}
		members := refused
		stored := im.findStored(tx, records)
		var fresh []*Change
		for _, record := range records {
			id := record.digest()
			if len(stored[id]) == 0 {
				fresh = append(fresh, record)
				continue
			}
			members = append(members, Member{MessageID: stored[id][0], State: Skipped})
			im.accountedFor(id, stored[id][0])
			stored[id] = stored[id][1:]
		}
		tx.addParked(fresh, DeadLetter, ReasonImported)
		for _, record := range fresh {
			members = append(members, Member{MessageID: record.ID, State: Succeeded})
			im.accountedFor(record.digest(), record.ID)
		}
		tx.addImportMembers(im.Job.ID, members)
		tx.exec(`UPDATE job SET total = total + ?, succeeded = succeeded + ?, failed = failed + ?, skipped = skipped + ?, progress_at = ? WHERE id = ?`,
			len(fresh)+len(refused), len(fresh), len(refused), len(records)-len(fresh), tx.now, im.Job.ID)
		return nil
	})
}

// findStored returns, by digest, the queue's messages that equal some of the records and account for none yet.
func (im *Importer) findStored(tx *txn, records []*Change) map[Hash][]int64 {
	stored := map[Hash][]int64{}
	if im.allowDuplicates {
		return stored
	}
	// A message that was parked again in another form has two digests, and still accounts for one record.
	taken := map[int64]bool{}
	find := func(which statement, limit int) {
		var id Hash
		var messageID int64
		tx.each(sqlf(`
			SELECT d.digest, d.message_id FROM message_digest d
			WHERE ? AND (SELECT queue_id FROM message WHERE id = d.message_id) = ?
			AND ? ORDER BY d.digest, d.message_id LIMIT ?`,
			which, tx.queueID, notInJob(`d.message_id`, im.Job.ID), limit),
			[]any{scanInto(id[:]), &messageID}, func() {
				if !taken[messageID] {
					taken[messageID] = true
					stored[id] = append(stored[id], messageID)
				}
			})
	}
	counts := map[Hash]int{}
	for _, record := range records {
		counts[record.digest()]++
	}
	var singles []Hash
	for id, count := range counts {
		last, repeated := im.lastTwin[id]
		if count == 1 && !repeated {
			singles = append(singles, id)
			continue
		}
		// Starting after the last twin keeps a million equal records from taking quadratic time.
		im.lastTwin[id] = last
		find(sqlf(`d.digest = ? AND d.message_id > ?`, id[:], last), count)
	}
	if len(singles) > 0 {
		find(sqlf(`d.digest ?`, amongHashes(singles)), unlimited)
	}
	return stored
}

func (im *Importer) accountedFor(record Hash, messageID int64) {
	if _, repeated := im.lastTwin[record]; repeated {
		im.lastTwin[record] = messageID
	}
}

func (tx *txn) addImportMembers(jobID int64, members []Member) {
	if len(members) == 0 {
		return
	}
	tx.exec(`?`, batch{
		numbers("job_id", members, func(Member) int64 { return jobID }),
		newColumn("message_id", "bigint", members, func(m Member) *int64 {
			if m.MessageID == 0 {
				return nil
			}
			return &m.MessageID
		}),
		numbers("line", members, func(m Member) int { return m.Line }),
		texts("state", members, func(m Member) MemberState { return m.State }),
		texts("reason", members, func(m Member) string { return searchable(m.Reason) }),
		numbers("settled_at", members, func(Member) int64 { return toMillis(tx.now) }),
	}.insertInto("job_member"))
}

// End ends the import's job in the given state, unless it has ended already.
func (im *Importer) End(ctx context.Context, as JobState) (Job, error) {
	var job Job
	err := im.store.write(ctx, im.Job.QueueID, func(tx *txn) error {
		if running := tx.job(im.Job.ID); running.State == Running {
			tx.stop(running, as)
		}
		job = tx.job(im.Job.ID)
		return nil
	})
	return job, err
}
