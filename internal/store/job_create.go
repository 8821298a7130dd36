package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// CreateJobs records one job for each queue that has eligible rows, and fixes its members.
// Holds, releases and restores need no worker, so they are carried out at once.
func (s *Store) CreateJobs(ctx context.Context, r JobRequest) ([]Job, error) {
	if err := s.checkIDs(ctx, r.Filter.IDs); err != nil {
		return nil, err
	}
	p, queueIDs, err := s.preview(ctx, &r)
	switch {
	case err != nil:
		return nil, err
	case p.Matched == 0:
		return nil, Invalid("no message matches")
	case p.Eligible == 0:
		return nil, Invalid("none of the %d matching messages is eligible: each is in another job, handled already, or not yet confirmed", p.Matched)
	}
	r.Filter.MaxID = p.MaxID
	jobIDs := map[int64]int64{}
	err = s.eachIDs(ctx, r.Filter, jobKinds[r.Kind].states, func(queueID int64, ids []int64) error {
		if !slices.Contains(queueIDs, queueID) {
			return nil
		}
		return s.write(ctx, queueID, func(tx *txn) error {
			if jobIDs[queueID] == 0 {
				jobIDs[queueID] = tx.addJob(r.Kind, Preparing, r.Options, r.By)
			}
			return tx.addMembers(jobIDs[queueID], r, ids)
		})
	})
	// A caller that has gone away must not leave its rows locked in half a job.
	return s.launch(context.WithoutCancel(ctx), r, queueIDs, jobIDs, err)
}

func (s *Store) checkIDs(ctx context.Context, ids []int64) error {
	if len(ids) == 0 || len(ids) > MaxIDs {
		return nil
	}
	existing, err := all(ctx, s.session, sqlf(`SELECT id FROM parked WHERE id ? ORDER BY id`, amongIDs(ids)), itself[int64])
	for _, id := range ids {
		if _, exists := slices.BinarySearch(existing, id); !exists && err == nil {
			err = fmt.Errorf("message %d: %w", id, ErrNotFound)
		}
	}
	return err
}

func (s *Store) launch(ctx context.Context, r JobRequest, queueIDs []int64, jobIDs map[int64]int64, failure error) (jobs []Job, err error) {
	for _, queueID := range queueIDs {
		id := jobIDs[queueID]
		if id == 0 {
			continue
		}
		if failure != nil {
			_ = s.CancelJob(ctx, id, r.By) // if this fails too, the job times out
			continue
		}
		err = s.write(ctx, queueID, func(tx *txn) error {
			tx.start(id, r.By)
			return nil
		})
		if err == nil && r.Kind != Replay && r.Kind != Discard {
			err = s.ApplyJob(ctx, id)
		}
		job, readErr := s.Job(ctx, id)
		if err = errors.Join(err, readErr); err != nil {
			return jobs, err
		}
		jobs = append(jobs, job)
	}
	return jobs, failure
}

func (tx *txn) addJob(kind JobKind, state JobState, options JobOptions, by Actor) (id int64) {
	by = by.printable()
	tx.get(sqlf(`
		INSERT INTO job (queue_id, kind, state, options, actor, note, created_at, progress_at)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING id`,
		tx.queueID, kind, state, jsonText(options), by.Name, by.Note, tx.now, tx.now), &id)
	return id
}

func (tx *txn) addMembers(jobID int64, r JobRequest, ids []int64) error {
	var members []int64
	var id int64
	var hasExpiry bool
	withExpiry := 0
	tx.each(sqlf(`SELECT p.id, p.expiry >= 0 FROM parked p WHERE p.id ? AND `+eligible(r.Kind), amongIDs(ids)),
		[]any{&id, &hasExpiry}, func() {
			if members = append(members, id); hasExpiry {
				withExpiry++
			}
		})
	if r.Options.AllOrNone && len(members) < len(ids) {
		return Invalid("%d of these messages cannot be replayed now, so none will be", len(ids)-len(members))
	}
	if len(members) > 0 {
		tx.exec(`INSERT INTO job_member (job_id, message_id, state) SELECT ?, id, 'pending' FROM parked WHERE id ?`, jobID, amongIDs(members))
	}
	if tx.exec(`
		UPDATE job SET total = total + ?, skipped = skipped + ?, with_expiry = with_expiry + ?, progress_at = ?
		WHERE id = ? AND state = 'preparing'`, len(members), len(ids)-len(members), withExpiry, tx.now, jobID) == 0 {
		return Invalid("job %d was stopped while it was being prepared", jobID)
	}
	return nil
}

func (tx *txn) start(jobID int64, by Actor) {
	tx.exec(`UPDATE job SET state = 'running', uncounted = true, progress_at = ? WHERE id = ? AND state = 'preparing'`, tx.now, jobID)
	job := tx.job(jobID)
	tx.addEvent(JobCreated, by, jobID, EventData{Kind: job.Kind, Messages: job.Total})
}
