package reprocess

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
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
	stop         <-chan struct{}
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
		Worker: w, ctx: context.WithoutCancel(ctx), stop: ctx.Done(), session: session,
		destinations: map[destinationKey]*mq.Destination{}, unitLimit: store.MaxUnitOfWork,
	}
}

func (s *shift) stopping() bool {
	select {
	case <-s.stop:
		return true
	default:
		return false
	}
}

func (s *shift) sleep(d time.Duration) {
	select {
	case <-s.stop:
	case <-time.After(d):
	}
}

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

// notice raises or clears something that operators should know but that blocks no work. It is logged once.
func (w *Worker) notice(id string, f *fault.Fault, applies bool) {
	switch _, known := w.notices[id]; {
	case !applies:
		delete(w.notices, id)
	case !known:
		if w.notices == nil {
			w.notices = map[string]*fault.Fault{}
		}
		if !slices.ContainsFunc(w.currentNotices(), func(told *fault.Fault) bool { return fault.Same(told, f) }) {
			w.Logger.Warn("needs attention", "cause", f.Cause, "advice", f.Advice, "detail", f.Detail)
		}
		w.notices[id] = f
	}
}

func (w *Worker) currentNotices() []*fault.Fault {
	sorted := slices.SortedFunc(maps.Values(w.notices), func(a, b *fault.Fault) int { return strings.Compare(a.Cause, b.Cause) })
	return slices.CompactFunc(sorted, fault.Same)
}

// FaultOf words any error of a worker. What did not come from MQ came from the database.
func FaultOf(err error) *fault.Fault {
	if f, ok := errors.AsType[*fault.Fault](err); ok || err == nil {
		return f
	}
	return store.Fault(err)
}

// task is work in another goroutine, which its owner must wait for.
type task struct {
	done chan struct{}
	err  error
}

func start(work func() error) *task {
	t := &task{done: make(chan struct{})}
	go func() {
		defer close(t.done)
		t.err = work()
	}()
	return t
}

// wait may be called on a nil task, and more than once.
func (t *task) wait() error {
	if t == nil {
		return nil
	}
	<-t.done
	return t.err
}
