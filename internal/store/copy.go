package store

import (
	"context"
	"strconv"
)

// A restored backup or a promoted standby may lack the last things that happened. Its live jobs may
// have sent more than it knows, so they must not go on by themselves.

// ReasonRestored is why a batch that was open in a copy is in doubt.
const ReasonRestored = "the database was restored or promoted while its batch was open"

// writeCheckingForCopy is write for whatever starts, resumes or ends work. It first stops the queue's
// jobs if the database is a copy, so that only work which is asked for after that goes on.
func (s *Store) writeCheckingForCopy(ctx context.Context, queueID int64, body func(*txn) error) error {
	identity, err := s.identity(ctx)
	if err != nil {
		return err
	}
	return s.write(ctx, queueID, func(tx *txn) error {
		tx.checkForCopy(identity)
		return body(tx)
	})
}

func (tx *txn) checkForCopy(identity string) {
	var stored string
	tx.get(sqlf(`SELECT database_id FROM queue WHERE id = ?`, tx.queueID), &stored)
	if stored == identity {
		return
	}
	tx.exec(`UPDATE queue SET database_id = ? WHERE id = ?`, identity, tx.queueID)
	if stored == "" { // the queue is new, or from format 1
		return
	}
	jobIDs := tx.ids(sqlf(`SELECT id FROM job WHERE queue_id = ? AND state IN ('running', 'paused') AND kind <> 'import'`, tx.queueID))
	tx.addEvent(DatabaseRestored, Actor{}, 0, EventData{Jobs: len(jobIDs)})
	for _, id := range jobIDs {
		job := tx.job(id)
		tx.addEvent(JobPaused, Actor{}, id, EventData{Kind: job.Kind, Status: StatusRestored})
		tx.moveJob(job, JobIsPaused, StatusRestored)
	}
	var batches []ReplayBatch
	var next ReplayBatch
	tx.each(unsettledBatches(tx.queueID), next.fields(), func() { batches = append(batches, next) })
	for _, b := range batches {
		tx.settleBatch(b, InDoubt, ReasonRestored)
	}
}

// identity is the same for as long as the database is the very one that boqd has been writing to.
func (s *Store) identity(ctx context.Context) (string, error) {
	if !s.postgres {
		id, err := fileID(s.file.path)
		return id, classify(err)
	}
	// A dump gives new object ids, or another cluster. A promotion or a point-in-time recovery starts a new timeline.
	var objects string
	err := s.get(ctx, sqlf(`
		SELECT concat_ws('/', (SELECT system_identifier FROM pg_control_system()), oid, 'job'::regclass::oid)
		FROM pg_database WHERE datname = current_database()`), &objects)
	if err != nil {
		return "", err
	}
	var timeline int64
	err = s.get(ctx, sqlf(`SELECT ('x' || left(pg_walfile_name(pg_current_wal_lsn()), 8))::bit(32)::bigint`), &timeline)
	// Services that replace PostgreSQL's log with storage of their own have no timeline to tell.
	if state, _ := codes(err); err != nil && state != featureNotSupported && state != notInPrerequisiteState {
		return "", err
	}
	return objects + "/" + strconv.FormatInt(timeline, 10), nil
}
