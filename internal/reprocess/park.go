package reprocess

import (
	"context"
	"crypto/sha256"
	"errors"
	"slices"

	"boqd/internal/message"
	"boqd/internal/mq"
	"boqd/internal/store"
)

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
	rows := c.newRowWriter(len(items))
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

// rowWriter stores a unit's rows in one transaction, in three parts, so that the database
// writes most of them while the last messages are still being taken.
type rowWriter struct {
	part    []*store.Parking
	cuts    []int // how many messages are still to come where a part ends
	toCome  int
	parts   chan []*store.Parking
	writing *task
	cancel  context.CancelFunc
	ids     []int64 // set once they are committed
}

func (c *carrier) newRowWriter(messages int) *rowWriter {
	const smallestPart = 4
	ctx, cancel := context.WithCancel(c.ctx)
	w := &rowWriter{toCome: messages, parts: make(chan []*store.Parking, 3), cancel: cancel}
	if last := messages / 20; last >= smallestPart {
		w.cuts = []int{5 * last, last}
	}
	parts, earlier := w.parts, c.recording
	w.writing = start(func() (err error) {
		part, more := <-parts
		if err := earlier.wait(); err != nil || !more {
			return err
		}
		w.ids, err = c.lease.Park(ctx, c.now, func(yield func([]*store.Parking) bool) {
			for more && yield(part) {
				part, more = <-parts
			}
		})
		return err
	})
	return w
}

func (w *rowWriter) add(p *store.Parking) {
	w.part = append(w.part, p)
	if w.toCome--; slices.Contains(w.cuts, w.toCome) {
		w.parts <- w.part
		w.part = nil
	}
}

func (w *rowWriter) commit() error {
	if len(w.part) > 0 {
		w.parts <- w.part
	}
	return w.finish()
}

// abandon rolls back, unless commit came first.
func (w *rowWriter) abandon() {
	w.cancel()
	_ = w.finish() // commit has reported any error that matters
}

func (w *rowWriter) finish() error {
	if w.parts != nil {
		close(w.parts)
		w.parts = nil
	}
	return w.writing.wait()
}
