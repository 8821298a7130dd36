package reprocess

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"boqd/internal/config"
	"boqd/internal/fault"
	"boqd/internal/mq"
	"boqd/internal/store"
)

// Worker does one queue's work in MQ. One goroutine uses it at a time.
type Worker struct {
	Settings  *config.Settings
	Store     *store.Store // its clock is the worker's too
	QueueID   int64
	Instance  string
	Describer store.Describer
	Logger    *slog.Logger
	// Replayed, if set, hears how many messages each replay batch sent.
	Replayed func(sent int)

	notices     map[string]*fault.Fault
	jobPauses   map[int64]jobPause
	lastJob     int64
	nextRetryAt time.Time // for MaxRetriesPerSecond
	refreshAll  bool      // some entry is marked as waiting, yet its message has gone
}

// shift is a worker's time with the queue's lock and lease.
type shift struct {
	*Worker
	// ctx is for the store, and is never cancelled: the batch in hand is always written down.
	ctx          context.Context
	life         context.Context // ends when the worker should stop
	session      *mq.Session
	lock         *mq.Lock
	lease        *store.Lease
	destinations map[destinationKey]*mq.Destination
	unitLimit    int
	ahead        readAhead
}

type destinationKey struct {
	name    string
	purpose mq.Purpose
}

// onShift locks the queue, shuts earlier workers out of the database, settles what they left, and works.
func (w *Worker) onShift(ctx context.Context, session *mq.Session, work func(*shift) error) (err error) {
	s := w.newShift(ctx, session)
	if s.lock, err = session.Lock(); err != nil {
		return err
	}
	defer func() {
		s.closeDestinations()
		if unlockErr := s.lock.Unlock(); unlockErr != nil && !mq.ConnectionLost(err) {
			err = unlockErr
		}
		if s.lease != nil {
			_ = s.lease.Release(s.ctx) // only what the dashboard shows; the next lease overwrites it
		}
	}()
	lease, err := w.Store.Acquire(s.ctx, w.QueueID, w.Instance)
	if err != nil {
		return err
	}
	s.lease = lease
	if err := s.settleBatches(); err != nil {
		return err
	}
	return work(s)
}

func (w *Worker) newShift(ctx context.Context, session *mq.Session) *shift {
	return &shift{
		Worker: w, ctx: context.WithoutCancel(ctx), life: ctx, session: session,
		destinations: map[destinationKey]*mq.Destination{}, unitLimit: store.MaxUnitOfWork,
	}
}

func (s *shift) stopping() bool { return s.life.Err() != nil }

func (s *shift) destination(name string, purpose mq.Purpose) (*mq.Destination, error) {
	key := destinationKey{name, purpose}
	if d := s.destinations[key]; d != nil {
		return d, nil
	}
	d, err := s.session.Open(name, purpose)
	if err != nil {
		return nil, err
	}
	s.destinations[key] = d
	s.notice(fmt.Sprint(key), fault.New(fault.ContextNotKept, d.Name, nil), !d.KeepsContext())
	return d, nil
}

func (s *shift) closeDestinations() {
	for _, d := range s.destinations {
		d.Close()
	}
	clear(s.destinations)
}
