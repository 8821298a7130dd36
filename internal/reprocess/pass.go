package reprocess

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"time"

	"boqd/internal/fault"
	"boqd/internal/mq"
	"boqd/internal/mq/mqi"
	"boqd/internal/store"
)

// ErrNotWanted means that, with the lock held, a pass turned out not to be needed.
var ErrNotWanted = errors.New("the pass is no longer wanted")

// hands are the part of a pass that changes things. A plan is a pass with other hands.
type hands interface {
	room(*mq.Destination) (mq.Room, error)
	// move and park do a leading part of items, mark those that were still there as carried, and return their number.
	move(to *mq.Destination, items []*item, async *bool) (int, error)
	park(items []*item) (int, error)
	// close takes note of items that are dealt with, and of their bookkeeping.
	close(items []*item, changes store.Changes)
	// between is other work's chance between two batches.
	between() error
}

// pass is one sweep of the queue. One connection browses the next batch and loads its entries,
// while the other carries this one out, and the one before is being written down.
type pass struct {
	*shift
	*ledger
	Result
	hands       hands
	paused      bool
	guard       store.Guard
	probes      map[store.Hash]bool
	horizon     time.Duration // until the pass after next
	retriesLeft int
	blocked     map[string]bool // destinations that take no more in this pass, so that order is kept
	stuck       map[fault.Kind]*fault.Fault
	recording   *task

	backedOut      backedOut
	unseenBackouts bool // an earlier pass may have left some that this one has not met
	takenOver      map[mqi.Token]bool
}

// Pass makes one pass whose "now" is tick, if wanted, which may be nil, agrees once the lock is held.
// Cancelling ctx ends it after the batch in hand.
func (w *Worker) Pass(ctx context.Context, session *mq.Session, tick time.Time, wanted func(store.Queue) bool) (result Result, err error) {
	started := time.Now()
	err = w.onShift(ctx, session, func(s *shift) error {
		if wanted != nil && !wanted(s.lease.Queue) {
			return ErrNotWanted
		}
		if err := s.lease.BeginPass(s.ctx, tick); err != nil {
			return err
		}
		p := s.newPass(s.lease.Queue, s.lease.Queue.Epoch, tick)
		p.hands = &carrier{pass: p}
		err := p.run()
		p.Seconds = time.Since(started).Seconds()
		err = p.publish(err)
		result = p.Result
		return err
	})
	return result, err
}

func (s *shift) newPass(q store.Queue, epoch int64, tick time.Time) *pass {
	tick = tick.Truncate(time.Millisecond) // as the store keeps it
	next := s.Settings.Schedule.Next(tick)
	afterNext := s.Settings.Schedule.Next(next)
	p := &pass{
		shift: s, ledger: newLedger(epoch, tick, s.refreshAll), paused: q.Paused, guard: q.Guard, horizon: afterNext.Sub(tick),
		retriesLeft: retryAllowance(s.Settings.MaxRetriesPerSecond, afterNext.Sub(next)),
		blocked:     map[string]bool{}, stuck: map[fault.Kind]*fault.Fault{},
		backedOut: backedOut{}, unseenBackouts: q.Backouts, takenOver: map[mqi.Token]bool{},
	}
	p.At = tick.UTC()
	return p
}

func (p *pass) run() (err error) {
	defer func() { err = cmp.Or(err, p.recording.wait()) }()
	if err := p.recover(); err != nil {
		return err
	}
	if p.Depth, err = p.session.Depth(); err != nil {
		return err
	}
	if _, err := p.destination("", mq.ForMoves); mq.ConnectionLost(err) {
		return err
	} else if err != nil {
		p.block("", err)
	}
	if err := p.consultGuard(); err != nil {
		return err
	}
	browser, err := p.session.Browse()
	if err != nil {
		return err
	}
	defer browser.Close()
	return p.sweep(&sweep{shift: p.shift, browser: browser})
}

// sweep goes on until it has met as many messages as were there at the start.
func (p *pass) sweep(source *sweep) error {
	defer runtime.KeepAlive(ballast(p.Depth))
	var next batch
	var browsing *task
	defer func() { _ = browsing.wait() }()
	unmet := p.Depth
	prefetch := func() bool {
		if limit, earlier := min(p.batchSize(), unmet), p.recording; limit > 0 {
			browsing = start(func() (err error) {
				next, err = source.next(limit, earlier)
				return err
			})
		}
		return unmet > 0
	}
	for more := prefetch(); more; {
		if err := browsing.wait(); err != nil || p.stopping() {
			return err
		}
		items, met := p.meet(next)
		unmet -= met
		more = !next.last && prefetch()
		if err := p.carryOut(items); err != nil {
			return err
		}
	}
	p.Complete = !p.stopping()
	return nil
}

// ballast is memory to hold but never touch. Without it a pass's heap is so small that Go collects
// garbage every few batches, at a third of the pass's CPU.
func ballast(messages int) []byte { return make([]byte, min(messages<<10, 16<<20)) }

// meet gives a batch's messages their entries. It returns those to decide on, and how many count towards the pass's end.
func (p *pass) meet(b batch) (items []*item, met int) {
	p.turnPage()
	for _, it := range b.items {
		if it.descriptor.BackoutCount > 0 {
			p.backedOut.add(it)
		}
		if !p.takenOver[it.Token] {
			p.open(it, b.entries)
			it.bounce, items = p.isBounce(it), append(items, it)
		}
		if !it.bounce {
			met++
		}
	}
	return items, met
}

func (p *pass) carryOut(items []*item) error {
	for _, it := range items {
		it.Decision = p.decide(it)
		it.Content = nil
	}
	err := p.retryAll(items)
	if err == nil {
		err = p.parkAll(items)
	}
	// What was committed before an error is still written down.
	retried := p.Retried
	for _, it := range items {
		p.note(it)
		p.count(it)
	}
	changes := p.changes()
	changes.Retried = p.Retried - retried
	if p.hands.close(items, changes); err != nil {
		return err
	}
	return p.hands.between()
}

func (p *pass) decide(it *item) Decision {
	if it.unreadable != nil {
		p.stuck[fault.MessageUnreadable] = it.unreadable
		return Decision{Outcome: Wait, Reason: ReasonUnreadable}
	}
	c := Case{Description: it.Description, Now: p.now, Expiring: it.expiresWithin(p.horizon)}
	c.Attempts, c.WaitFrom = p.standing(it.entry)
	switch {
	case it.bounce:
		c.Freeze = ReasonBounce
	case p.paused:
		c.Freeze = ReasonPaused
	case p.guard.State == store.GuardHolding && !p.probes[it.KeyHash]:
		c.Hold = ReasonGuard
	}
	return Decide(p.Settings, c)
}
