package reprocess

import (
	"cmp"
	"fmt"
	"slices"

	"boqd/internal/mq"
	"boqd/internal/mq/mqi"
)

// retryAll moves a batch's retries, each destination's in the order of the backout queue.
func (p *pass) retryAll(items []*item) error {
	due := slices.DeleteFunc(slices.Clone(items), func(it *item) bool { return it.Outcome != Retry })
	for _, it := range due {
		if it.Queue == p.session.RequestQueue {
			it.Queue = ""
		}
	}
	slices.SortStableFunc(due, func(a, b *item) int { return cmp.Compare(a.Queue, b.Queue) })
	for len(due) > 0 {
		queue, n := due[0].Queue, 1
		for n < len(due) && due[n].Queue == queue {
			n++
		}
		if err := p.retryTo(queue, due[:n]); err != nil {
			return err
		}
		due = due[n:]
	}
	return nil
}

func (p *pass) retryTo(queue string, due []*item) error {
	for async := true; len(due) > 0 && !p.stopping(); {
		switch {
		case p.blocked[queue]:
			p.holdBack(due, ReasonNoRoom)
			return nil
		case p.retriesLeft <= 0:
			p.holdBack(due, ReasonRateLimit)
			return nil
		}
		done, err := p.retrySome(queue, due, &async)
		if err != nil {
			return err
		}
		due = due[done:]
	}
	return nil
}

// retrySome settles at least the first message, or blocks the destination. Its error ends the pass.
func (p *pass) retrySome(queue string, due []*item, async *bool) (done int, err error) {
	var room mq.Room
	to, err := p.destination(queue, mq.ForMoves)
	if err == nil {
		room, err = p.hands.room(to)
	}
	if mq.ConnectionLost(err) {
		return 0, err
	} else if err != nil {
		p.block(queue, err)
		return 0, nil
	}

	due = due[:min(len(due), room.Messages, p.retriesLeft)]
	// Headers may shrink or go on the way, so only the body tells for certain without a put.
	switch tooBig := slices.IndexFunc(due, func(it *item) bool { return it.bodyLength > room.MaxLength }); {
	case tooBig == 0:
		due[0].refused(to, to.TooBig())
		return 1, nil
	case tooBig > 0:
		due = due[:tooBig]
	}

	done, err = p.hands.move(to, due, async)
	p.retriesLeft -= done
	switch {
	case isPutError(err) && mq.BlamesMessage(err):
		due[0].refused(to, err)
		return 1, nil
	case isPutError(err):
		p.block(queue, err)
		return 0, nil
	case mq.BlamesMessage(err):
		p.leaveStuck(due[0], err)
		return 1, nil
	}
	return done, err
}

func (it *item) refused(to *mq.Destination, err error) {
	it.Decision = it.because(DeadLetter, refusal(err), "it was sent to "+to.Name)
}

func refusal(err error) string { return fmt.Sprintf("%s: %s", ReasonRefused, mqi.ReasonOf(err)) }

func (p *pass) holdBack(items []*item, reason string) {
	for _, it := range items {
		it.Decision = it.stay(reason, it.expiresWithin(p.horizon))
	}
}
