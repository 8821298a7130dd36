package reprocess

import (
	"cmp"
	"context"
	"errors"
	"time"

	"boqd/internal/fault"
	"boqd/internal/mq"
	"boqd/internal/store"
)

// ErrNotWanted means that, with the lock held, a pass turned out not to be needed.
var ErrNotWanted = errors.New("the pass is no longer wanted")

// Result is what a pass did. Blocked is a fault that held retries back without ending the pass.
type Result struct {
	store.PassSummary
	Blocked *fault.Fault
}

// Pass makes one pass whose "now" is tick, if wanted, which may be nil, agrees once the lock is held.
// Cancelling ctx ends it after the batch in hand.
func (w *Worker) Pass(ctx context.Context, session *mq.Session, tick time.Time, wanted func(store.Queue) bool) (Result, error) {
	var result Result
	err := w.withLock(ctx, session, func(locked *lockedSession) (err error) {
		if wanted != nil && !wanted(locked.lease.Queue) {
			return ErrNotWanted
		}
		result, err = w.realPass(ctx, locked, tick.Truncate(time.Millisecond)) // as the store keeps times
		return err
	})
	return result, err
}

func (w *Worker) realPass(ctx context.Context, locked *lockedSession, now time.Time) (Result, error) {
	started := time.Now()
	steady := context.WithoutCancel(ctx)
	q := locked.lease.Queue
	if err := locked.lease.BeginPass(steady, now); err != nil {
		return Result{}, err
	}
	outstanding, err := w.Store.Outstanding(steady, w.QueueID)
	if err != nil {
		return Result{}, err
	}
	// The destinations are looked at first, so that a message which has been read and backed out is met by the sweep.
	reading, err := lookAtDestinations(locked.session, outstanding.Destinations, q.Readers, now)
	if err != nil {
		return Result{}, err
	}

	recorder := &recorder{lease: locked.lease, now: now}
	mover := &mover{worker: w, locked: locked, recorder: recorder, now: now, backedOut: backedOut{complete: !q.Backouts}}
	p := w.newPass(locked.session, locked.destinations, q, q.Epoch, now, mover, recorder)
	p.isReal = true
	p.betweenBatches = (&interlude{replayer: w.newReplayer(locked), mover: mover, paused: q.Paused}).run
	failure := p.run(ctx, outstanding.Waiting)
	if failure == nil && p.summary.Complete {
		failure = p.concludeAbsences(steady, locked.lease, reading)
	}
	if failure == nil {
		failure = p.explainDepth()
	}
	p.summary.Complete = p.summary.Complete && failure == nil
	p.summary.Seconds = time.Since(started).Seconds()

	end := p.end(failure)
	end.Readers = reading.readerSince
	end.Backouts = !p.summary.Complete || len(mover.backedOut.byFingerprint) > 0
	err = locked.lease.EndPass(steady, end)
	return Result{p.summary, p.dispatcher.fault}, cmp.Or(failure, err)
}

// concludeAbsences records what follows from the messages that a complete pass did not meet.
func (p *pass) concludeAbsences(ctx context.Context, lease *store.Lease, reading readership) error {
	if !p.scan.metAllWaiting() {
		if err := lease.MarkGone(ctx, p.scan.recogniser.met.has, p.now); err != nil {
			return err
		}
	}
	for destination, sentBy := range reading.readUpTo {
		if err := lease.MarkRecovered(ctx, destination, sentBy, p.now); err != nil {
			return err
		}
	}
	return nil
}

// explainDepth reads the queue's depth again, and splits it into what waits and the rest.
func (p *pass) explainDepth() error {
	level, err := p.session.BackoutLevel()
	if err != nil {
		return err
	}
	s := &p.summary
	s.Depth = level.Depth
	rest := max(s.Depth-s.Waiting, 0)
	if s.Complete {
		s.Hidden = min(rest, p.scan.hidden())
	}
	s.Unseen = rest - s.Hidden
	return nil
}

func (p *pass) end(failure error) store.PassEnd {
	notices := &p.worker.notices
	if p.summary.Complete {
		for _, kind := range []fault.Kind{fault.MessageUnreadable, fault.MessageUnstorable} {
			notices.set(string(kind), p.dispatcher.stuck[kind])
		}
	}
	if failure != nil { // the depth is still the one at the start
		s := &p.summary
		s.Depth = max(s.Depth-s.Retried-s.Poison-s.DeadLetter-s.Discarded, s.Waiting)
		s.Unseen = s.Depth - s.Waiting
	}
	end := store.PassEnd{
		Pass: p.summary, RequestQueue: p.session.RequestQueue, Fault: p.dispatcher.fault, Notices: notices.list(),
		Guard: withRound(p.guard, p.worker.Settings.OutageGuard, store.Round{At: p.now.UTC(), Retries: p.summary.Retried}),
	}
	// A lost connection is this instance's trouble, not the queue's.
	if failure != nil && !mq.ConnectionLost(failure) {
		end.Fault = fault.Of(failure)
	}
	return end
}

// interlude notices a pause between two batches of a pass, and gives jobs their turn.
type interlude struct {
	replayer *replayer
	mover    *mover

	paused     bool
	lookedAt   time.Time
	jobsActive bool
}

func (i *interlude) run(ctx context.Context) (paused bool, err error) {
	if !i.jobsActive && time.Since(i.lookedAt) < PollInterval {
		return i.paused, nil
	}
	i.lookedAt = time.Now()
	w := i.replayer.worker
	q, job, err := w.nextJob(context.WithoutCancel(ctx))
	if err != nil {
		return false, err
	}
	i.paused = q.Paused
	i.jobsActive = job != nil && !w.turns.dueAt(job).After(w.Store.Now())
	if !i.jobsActive {
		return i.paused, nil
	}
	if err := i.mover.recorder.wait(); err != nil {
		return false, err
	}
	i.mover.spare = spareRoom{} // the replay may use it up
	return i.paused, i.replayer.takeTurn(ctx, job)
}
