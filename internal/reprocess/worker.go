package reprocess

import (
	"context"
	"log/slog"
	"time"

	"boqd/internal/config"
	"boqd/internal/mq"
	"boqd/internal/store"
)

// Worker does one queue's work in MQ. One goroutine uses it at a time, and changes its fields only between calls.
type Worker struct {
	Settings  *config.Settings
	Store     *store.Store // its clock is the worker's too
	QueueID   int64
	Instance  string
	Describer store.Describer
	Logger    *slog.Logger
	// Replayed, if set, hears how many messages each replay batch sent.
	Replayed func(sent int)

	notices     notices
	turns       jobTurns
	nextRetryAt time.Time // for MaxRetriesPerSecond
}

// lockedSession is a connection that holds the queue's lock in MQ, and its lease in the database.
type lockedSession struct {
	session      *mq.Session
	lock         *mq.Lock
	lease        *store.Lease
	destinations *destinations
	committer    *committer
}

// withLock locks the queue, shuts earlier workers out of the database, settles the replays that they left open, and works.
func (w *Worker) withLock(ctx context.Context, session *mq.Session, work func(*lockedSession) error) error {
	ctx = context.WithoutCancel(ctx)
	w.notices.logger = w.Logger
	lock, err := session.Lock()
	if err != nil {
		return err
	}
	locked := &lockedSession{session: session, lock: lock, destinations: w.newDestinations(session), committer: newCommitter()}
	locked.lease, err = w.Store.Acquire(ctx, w.QueueID, w.Instance)
	if err == nil {
		err = w.settleBatches(ctx, locked)
	}
	if err == nil {
		err = work(locked)
	}

	locked.destinations.closeAll()
	if unlockErr := lock.Unlock(); unlockErr != nil && !mq.ConnectionLost(err) {
		err = unlockErr
	}
	if locked.lease != nil {
		_ = locked.lease.Release(ctx) // only what the dashboard shows; the next lease overwrites it
	}
	return err
}
