package reprocess

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"boqd/internal/fault"
	"boqd/internal/mq"
	"boqd/internal/mq/mqi"
	"boqd/internal/store"
)

// executor is the part of a pass that changes things. A dry run uses one that changes nothing.
type executor interface {
	// meet is told of every message that is browsed.
	meet(items []*item)
	room(ctx context.Context, to *mq.Destination) (mq.Room, error)
	// move and park deal with a leading part of items, and return its length. An error is about the first of the rest.
	move(to *mq.Destination, items []*item) (int, error)
	park(ctx context.Context, items []*item) (int, error)
}

// dispatcher is the fourth stage of a pass. It carries out a batch's decisions, and changes those that turn out not to hold.
type dispatcher struct {
	executor     executor
	destinations *destinations
	backoutQueue string
	horizon      time.Duration // until the pass after next
	retriesLeft  int           // under MaxRetriesPerSecond

	// blocked destinations take no more in this pass, so that their messages keep their order.
	blocked map[string]bool
	fault   *fault.Fault                // of the first destination to be blocked
	stuck   map[fault.Kind]*fault.Fault // why some messages can be neither moved nor parked
}

func (d *dispatcher) dispatch(ctx context.Context, items []*item) error {
	byQueue := map[string][]*item{}
	for _, it := range only(items, func(it *item) bool { return it.decision.Outcome == Retry }) {
		byQueue[it.decision.Queue] = append(byQueue[it.decision.Queue], it)
	}
	for _, queue := range slices.Sorted(maps.Keys(byQueue)) {
		d.destinations.trim()
		if err := d.retryAll(ctx, queue, byQueue[queue]); err != nil {
			return err
		}
	}
	// Parks come last, because a retry that fails can become one.
	return d.parkAll(ctx, items)
}

// retryAll moves one destination's retries, in the order of the backout queue.
func (d *dispatcher) retryAll(ctx context.Context, queue string, due []*item) error {
	for len(due) > 0 && ctx.Err() == nil {
		switch {
		case d.blocked[queue]:
			d.leave(due, ReasonNoRoom)
			return nil
		case d.retriesLeft <= 0:
			d.leave(due, ReasonRateLimit)
			return nil
		}
		done, err := d.retrySome(ctx, queue, due)
		if err != nil {
			return err
		}
		due = due[done:]
	}
	return nil
}

// retrySome settles at least the first message, or blocks the destination. Its error ends the pass.
func (d *dispatcher) retrySome(ctx context.Context, queue string, due []*item) (int, error) {
	to, err := d.destinations.open(queue, mq.ForMoves)
	if err != nil {
		return 0, d.block(queue, err)
	}
	room, err := d.executor.room(ctx, to)
	if err != nil {
		return 0, d.block(queue, err)
	}
	due = due[:min(len(due), room.Messages, d.retriesLeft)]

	// Headers may shrink or go on the way, so only the body tells for certain without a put.
	switch tooBig := slices.IndexFunc(due, func(it *item) bool { return it.bodyLength > room.MaxLength }); {
	case tooBig == 0:
		refuse(due[0], to, to.TooBig())
		return 1, nil
	case tooBig > 0:
		due = due[:tooBig]
	}

	done, err := d.executor.move(to, due)
	d.retriesLeft -= done
	switch {
	case isPutError(err) && mq.BlamesMessage(err):
		refuse(due[0], to, err)
		return 1, nil
	case isPutError(err):
		return 0, d.block(queue, err)
	case mq.BlamesMessage(err):
		d.leaveStuck(due[0], err)
		return 1, nil
	}
	return done, err
}

// parkAll parks what the batch has to park. A message that cannot be taken or stored holds no other up.
func (d *dispatcher) parkAll(ctx context.Context, items []*item) error {
	due := only(items, func(it *item) bool { return it.decision.Outcome.parks() })
	for len(due) > 0 && ctx.Err() == nil {
		done, err := d.executor.park(ctx, due)
		if mq.BlamesMessage(err) || errors.Is(err, store.ErrRefused) {
			d.leaveStuck(due[0], err)
			done = 1
		} else if err != nil {
			return err
		}
		due = due[done:]
	}
	return nil
}

// block stops a destination for the rest of the pass. A lost connection is not the destination's fault, and is returned.
func (d *dispatcher) block(queue string, err error) error {
	if mq.ConnectionLost(err) {
		return err
	}
	d.blocked[queue] = true
	d.fault = cmp.Or(d.fault, fault.Of(err))
	return nil
}

func (d *dispatcher) leave(items []*item, reason string) {
	for _, it := range items {
		it.decision = it.decision.stay(reason, it.expiresWithin(d.horizon))
	}
}

func (d *dispatcher) leaveStuck(it *item, err error) {
	cause, reason := mq.Unreadable(d.backoutQueue, err), ReasonUnreadable
	if errors.Is(err, store.ErrRefused) {
		cause, reason = fault.New(fault.MessageUnstorable, d.backoutQueue, err), ReasonUnstorable
	}
	d.stuck[cause.Kind] = cause
	it.decision = it.decision.because(Wait, reason, "")
}

func refuse(it *item, to *mq.Destination, err error) {
	it.decision = it.decision.because(DeadLetter, refusal(err), "it was sent to "+to.Name)
}

func refusal(err error) string { return fmt.Sprintf("%s: %s", ReasonRefused, mqi.ReasonOf(err)) }
