package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// CreateJobs records one job for each queue that has eligible messages, and fixes its members.
// Jobs that send nothing need no worker, so they are carried out at once.
func (s *Store) CreateJobs(ctx context.Context, r JobRequest) ([]Job, error) {
	if err := s.checkIDs(ctx, r.Filter.IDs); err != nil {
		return nil, err
	}
	preview, _, err := s.preview(ctx, &r)
	switch {
	case err != nil:
		return nil, err
	case preview.Matched == 0:
		return nil, Invalid("no message matches")
	case preview.Eligible == 0:
		return nil, Invalid("none of the %d matching messages is eligible: each is in another job, handled already, or not yet confirmed", preview.Matched)
	}
	if err := r.checkCount(preview.Eligible); err != nil {
		return nil, err
	}
	r.Filter.MaxID = preview.MaxID
	drafts, err := s.draftJobs(ctx, r, preview.queues)
	// A caller that has gone away must not leave its messages locked in half a job.
	ctx = context.WithoutCancel(ctx)
	if err != nil {
		return nil, errors.Join(err, s.deleteDrafts(ctx, drafts))
	}
	return s.startJobs(ctx, drafts)
}

// checkCount refuses to act on another number of messages than was confirmed.
func (r JobRequest) checkCount(count int) error {
	if r.Confirmed != 0 && count != r.Confirmed {
		return Invalid("nothing was done: %d messages were confirmed, but some have changed since and %d are left", r.Confirmed, count)
	}
	return nil
}

func (s *Store) checkIDs(ctx context.Context, ids []int64) error {
	if len(ids) == 0 || len(ids) > MaxIDs {
		return nil
	}
	existing, err := all(ctx, s.session, sqlf(`SELECT p.id FROM ? WHERE ? ORDER BY 1`, withIDs(ids), s.visible("p.queue_id")), itself[int64])
	if err != nil {
		return err
	}
	for _, id := range ids {
		if _, exists := slices.BinarySearch(existing, id); !exists {
			return fmt.Errorf("message %d: %w", id, ErrNotFound)
		}
	}
	return nil
}

// draftJobs gathers the members of a job for each queue, 1,000 in a transaction. It returns the drafts even if it fails.
func (s *Store) draftJobs(ctx context.Context, r JobRequest, queues []Queue) ([]Job, error) {
	sel, err := s.selection(ctx, r.Filter, executors[r.Kind].byDefault)
	if err != nil {
		return nil, err
	}
	var drafts []Job
	err = s.eachIDs(ctx, sel, func(queueID int64, ids []int64) error {
		if !slices.ContainsFunc(queues, func(q Queue) bool { return q.QueueID == queueID }) {
			return nil
		}
		at := slices.IndexFunc(drafts, func(j Job) bool { return j.QueueID == queueID })
		if at < 0 {
			draft, err := s.addDraft(ctx, queueID, r)
			if err != nil {
				return err
			}
			at = len(drafts)
			drafts = append(drafts, draft)
		}
		return s.write(ctx, queueID, func(tx *txn) error {
			// They are chosen again under the queue's lock, as any may have changed since it was listed.
			unchanged := tx.ids(sqlf(`SELECT p.id FROM ? WHERE ?`, withIDs(ids), sel.inStates()))
			err := tx.addMembers(tx.job(drafts[at].ID), unchanged)
			drafts[at] = tx.job(drafts[at].ID)
			return err
		})
	})
	if err != nil {
		return drafts, err
	}
	total := 0
	for _, draft := range drafts {
		total += draft.Total
	}
	if total == 0 {
		return drafts, Invalid("another job has just taken these messages")
	}
	return drafts, r.checkCount(total)
}

func (s *Store) addDraft(ctx context.Context, queueID int64, r JobRequest) (Job, error) {
	var draft Job
	err := s.writeCheckingForCopy(ctx, queueID, func(tx *txn) error {
		draft = tx.addJob(r.Kind, Preparing, r.Options, r.By)
		return nil
	})
	return draft, err
}

// deleteDrafts leaves no trace of jobs that never started. If it fails, they time out.
func (s *Store) deleteDrafts(ctx context.Context, drafts []Job) (err error) {
	for _, draft := range drafts {
		err = errors.Join(err, s.write(ctx, draft.QueueID, func(tx *txn) error {
			if tx.job(draft.ID).State == Preparing {
				tx.exec(`DELETE FROM job_member WHERE job_id = ?`, draft.ID)
				tx.exec(`DELETE FROM job WHERE id = ?`, draft.ID)
			}
			return nil
		}))
	}
	return err
}

func (s *Store) startJobs(ctx context.Context, drafts []Job) ([]Job, error) {
	var jobs []Job
	for _, job := range drafts {
		err := s.write(ctx, job.QueueID, func(tx *txn) error {
			job = tx.start(job.ID)
			return nil
		})
		if err != nil {
			return jobs, err
		}
		if job.Kind != Replay {
			if err := s.CoordinateJob(ctx, job.ID); err != nil {
				return append(jobs, job), err
			}
			if job, err = s.Job(ctx, job.ID); err != nil {
				return jobs, err
			}
		}
		jobs = append(jobs, job)
	}
	return jobs, nil
}

func (tx *txn) addJob(kind JobKind, state JobState, options JobOptions, by Actor) Job {
	by = by.printable()
	var id int64
	tx.get(sqlf(`
		INSERT INTO job (queue_id, kind, state, options, actor, note, created_at, progress_at)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING id`,
		tx.queueID, kind, state, jsonText(options), by.Name, by.Note, tx.now, tx.now), &id)
	return tx.job(id)
}

// addMembers gives a draft those of the messages that are eligible, each with the destination that it has now.
func (tx *txn) addMembers(job Job, ids []int64) error {
	if job.State != Preparing {
		return Invalid("job %d was stopped while it was being prepared", job.ID)
	}
	if len(ids) == 0 {
		return nil
	}
	queue := tx.queue()
	var chosen []int64
	var id int64
	var home string
	var hasExpiry bool
	byHome := map[string]int{}
	tx.each(sqlf(`SELECT p.id, p.home, p.expiry >= 0 FROM ? WHERE ?`, withIDs(ids), eligible(job.Kind)), []any{&id, &home, &hasExpiry}, func() {
		chosen = append(chosen, id)
		byHome[home]++
		if hasExpiry {
			job.WithExpiry++
		}
	})
	skipped := len(ids) - len(chosen)
	if job.Options.AllOrNone && skipped > 0 {
		return Invalid("%d of these messages cannot be replayed now, so none will be", skipped)
	}
	if len(chosen) > 0 {
		tx.exec(`INSERT INTO job_member (job_id, message_id, state, destination) SELECT ?, id, 'pending', ? FROM message WHERE id ?`,
			job.ID, memberDestination(job, queue), amongIDs(chosen))
	}
	if job.Kind == Replay {
		for _, home := range slices.Sorted(maps.Keys(byHome)) {
			job.Destinations = withMessages(job.Destinations, queue.destination(home, job.Options), byHome[home])
		}
	}
	tx.exec(`UPDATE job SET total = total + ?, skipped = skipped + ?, with_expiry = ?, destinations = ?, progress_at = ? WHERE id = ?`,
		len(chosen), skipped, job.WithExpiry, jsonText(job.Destinations), tx.now, job.ID)
	return nil
}

// memberDestination is an expression over the message. NULL leaves the choice to the worker that sends it.
func memberDestination(job Job, queue Queue) statement {
	switch {
	case job.Options.To != "":
		return sqlf(`CAST(? AS text)`, job.Options.To)
	case job.Kind == Replay && queue.homesAreCurrent():
		return sqlf(`home`)
	}
	return sqlf(`NULL`)
}

// start lets a draft run, unless it has been cancelled meanwhile.
func (tx *txn) start(jobID int64) Job {
	job := tx.job(jobID)
	tx.addEvent(JobCreated, job.Actor, jobID, EventData{Kind: job.Kind, Messages: job.Total})
	if job.State == Preparing {
		tx.moveJob(job, Running, "")
	}
	return tx.job(jobID)
}
