package reprocess

import (
	"cmp"
	"time"

	"boqd/internal/fault"
	"boqd/internal/mq"
	"boqd/internal/store"
)

// Result is what a pass did. Blocked is a fault that held retries back without ending the pass.
type Result struct {
	store.PassSummary
	Blocked *fault.Fault
}

func (p *pass) count(it *item) {
	switch {
	case it.Outcome == Wait:
		p.Waiting++
		if e := it.entry; e != nil && (p.OldestWaiting.IsZero() || e.FirstSeenAt.Before(p.OldestWaiting)) {
			p.OldestWaiting = e.FirstSeenAt.UTC()
		}
	case !it.carried:
	case it.Outcome == Retry:
		p.Retried++
	case it.Outcome == Poison:
		p.Poison++
	case it.Outcome == DeadLetter:
		p.DeadLetter++
	case it.Outcome == Discard:
		p.Discarded++
	}
}

func (p *pass) block(destination string, err error) {
	p.blocked[destination] = true
	p.Blocked = cmp.Or(p.Blocked, FaultOf(err))
}

// publish records how the pass ended.
func (p *pass) publish(failure error) error {
	p.Complete = p.Complete && failure == nil
	end := store.PassEnd{RequestQueue: p.session.RequestQueue, Guard: p.guard, Backouts: !p.Complete || len(p.backedOut) > 0}
	if p.Complete {
		for _, kind := range []fault.Kind{fault.MessageUnreadable, fault.MessageUnstorable} {
			p.notice(string(kind), p.stuck[kind], p.stuck[kind] != nil)
		}
		if end.GoneBefore = p.staleBefore; p.Waiting == 0 {
			end.GoneBefore = p.now.Add(time.Millisecond)
		}
	}
	if failure == nil {
		p.Depth, failure = p.session.Depth()
	}
	// A lost connection is this instance's trouble, not the queue's.
	if end.Fault = p.Blocked; failure != nil && !mq.ConnectionLost(failure) {
		end.Fault = FaultOf(failure)
	}
	end.Pass, end.Notices = p.PassSummary, p.currentNotices()
	waitingKeys, err := p.lease.EndPass(p.ctx, end)
	if err == nil && p.Complete {
		p.refreshAll = waitingKeys > p.Waiting
	}
	return cmp.Or(failure, err)
}
