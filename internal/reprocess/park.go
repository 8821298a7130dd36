package reprocess

import (
	"crypto/sha256"
	"errors"
	"slices"

	"boqd/internal/fault"
	"boqd/internal/message"
	"boqd/internal/mq"
	"boqd/internal/store"
)

// parkAll parks what the batch has to park. A message that cannot be taken or stored holds no other up.
func (p *pass) parkAll(items []*item) error {
	due := slices.DeleteFunc(slices.Clone(items), func(it *item) bool { return !it.Outcome.parks() })
	for len(due) > 0 && !p.stopping() {
		done, err := p.hands.park(due)
		if mq.BlamesMessage(err) || errors.Is(err, store.ErrRefused) {
			p.leaveStuck(due[0], err)
			done = 1
		} else if err != nil {
			return err
		}
		due = due[done:]
	}
	return nil
}

func (p *pass) leaveStuck(it *item, err error) {
	f, reason := mq.Unreadable(p.Settings.BackoutQueueName, err), ReasonUnreadable
	if errors.Is(err, store.ErrRefused) {
		f, reason = fault.New(fault.MessageUnstorable, p.Settings.BackoutQueueName, err), ReasonUnstorable
	}
	p.stuck[f.Kind], it.Decision = f, it.because(Wait, reason, "")
}

// park commits the rows first and MQ second, so a crash between the two leaves a copy in both
// places, never in neither. The rows stay unconfirmed until the MQ commit is known.
func (c *carrier) park(items []*item) (int, error) {
	if c.unseenBackouts {
		if err := c.findBackedOut(c.lock.Browse, func(*item) {}); err != nil || c.stopping() {
			return 0, err
		}
	}
	done, err := c.commitSome(len(items), new(false), func(n int, _ bool) (int, error) { return c.parkUnit(items[:n]) })
	if errors.Is(err, store.ErrRefused) && len(items) > 1 {
		return c.park(items[:len(items)/2])
	}
	return done, err
}

func (c *carrier) parkUnit(items []*item) (reached int, err error) {
	for _, it := range items {
		c.backedOut.remove(it) // what is left are the twins that stay behind
	}
	rows := c.newRowWriter(items)
	reached, err = c.takeAll(items, false, func(_ *mq.Unit, it *item, m message.Message) error {
		p := it.parking(m)
		if p.RowID == 0 {
			p.BackedOutTwins = len(c.backedOut[p.Fingerprint])
		}
		rows.add(p)
		return nil
	}, rows.commit)
	rows.abandon()
	for _, it := range items {
		if it.stored = rows.ids != nil; err != nil && it.descriptor.BackoutCount > 0 {
			c.backedOut.add(it)
		}
	}
	switch {
	case err != nil && rows.ids != nil:
		return reached, &finalError{err} // the next pass must find these rows their messages first
	case err == nil:
		c.confirming = map[store.Hash]bool{}
		for _, it := range items {
			c.confirming[it.BodyHash] = true
		}
		c.close(nil, store.Changes{Confirm: rows.ids})
	}
	return reached, err
}

// parking describes the message as it was taken, whose headers may differ from the browsed ones.
func (it *item) parking(m message.Message) *store.Parking {
	p := &store.Parking{Taking: it.row, NewRow: store.NewRow{
		Facts: it.Facts, Message: m, State: store.State(it.Outcome), Reason: it.Reason, Detail: it.Detail, Rule: it.Rule,
	}}
	p.Fingerprint, p.Token, p.BackoutCount = it.fingerprint(), it.Token, m.Descriptor.BackoutCount
	if p.Size = len(m.Data); it.bodyLength != p.Size {
		sum := sha256.Sum256(m.Data)
		p.SHA256 = sum[:]
	}
	if it.entry != nil {
		p.Budget = it.entry.Budget
	}
	return p
}
