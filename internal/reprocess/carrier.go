package reprocess

import (
	"crypto/sha256"
	"errors"
	"slices"
	"time"

	"boqd/internal/message"
	"boqd/internal/mq"
	"boqd/internal/store"
)

// carrier is the hands of a real pass.
type carrier struct {
	*pass
	// confirming is the bodies of the last park, whose confirmation may not be written yet.
	confirming map[store.Hash]bool
	lookedAt   time.Time // for jobs
	jobsActive bool
}

// room first waits for MaxRetriesPerSecond, with no unit of work open.
func (c *carrier) room(to *mq.Destination) (mq.Room, error) {
	c.sleep(time.Until(c.nextRetryAt))
	return to.Room(c.Settings.MaxQueueFillPercent)
}

// move commits in MQ first and is counted afterwards, so a crash can grant a retry but never spend one.
func (c *carrier) move(to *mq.Destination, items []*item, async *bool) (int, error) {
	started := time.Now()
	done, err := c.commitSome(len(items), async, func(n int, async bool) (int, error) {
		return c.takeAll(items[:n], async, func(u *mq.Unit, it *item, m message.Message) error {
			if !it.KeepDeadLetterHeader {
				m, _ = m.WithoutDeadLetterHeader() // the decision found it readable
			}
			return u.Put(to, m)
		}, nil)
	})
	if rate := c.Settings.MaxRetriesPerSecond; rate > 0 {
		c.nextRetryAt = started.Add(time.Duration(done) * time.Second / time.Duration(rate))
	}
	return done, err
}

// park commits the rows first and MQ second, so a crash between the two leaves a copy in both
// places, never in neither. The rows stay unconfirmed until the MQ commit is known.
func (c *carrier) park(items []*item) (int, error) {
	if c.unseenBackouts {
		if err := c.findBackedOut(c.lock.Browse, func(*item) {}); err != nil || c.stopping() {
			return 0, err
		}
	}
	var rowIDs []int64
	done, err := c.commitSome(len(items), new(false), func(n int, _ bool) (int, error) {
		var parkings []*store.Parking
		reached, err := c.takeAll(items[:n], false, func(_ *mq.Unit, it *item, m message.Message) error {
			parkings = append(parkings, it.parking(m))
			return nil
		}, func() (err error) {
			rowIDs, err = c.storeRows(parkings)
			for _, it := range items[:n] {
				it.stored = err == nil
			}
			return err
		})
		if err != nil && rowIDs != nil {
			err = &finalError{err} // the next pass must find these rows their messages first
		}
		return reached, err
	})
	if errors.Is(err, store.ErrRefused) && len(items) > 1 {
		return c.park(items[:len(items)/2])
	}
	if err == nil {
		c.confirming = map[store.Hash]bool{}
		for _, it := range items[:done] {
			c.confirming[it.BodyHash] = true
		}
		c.close(nil, store.Changes{Confirm: rowIDs})
	}
	return done, err
}

func (c *carrier) storeRows(parkings []*store.Parking) ([]int64, error) {
	if err := c.recording.wait(); err != nil || len(parkings) == 0 {
		return nil, err
	}
	for _, p := range parkings {
		if p.RowID == 0 {
			p.BackedOutTwins = len(c.backedOut[p.Fingerprint])
		}
	}
	return c.lease.Park(c.ctx, c.now, parkings)
}

// takeAll takes items in one unit of work, gives each to use, and calls finish, if any, before the commit.
// It is an attempt, and keeps the account of what has been backed out.
func (c *carrier) takeAll(items []*item, async bool, use func(*mq.Unit, *item, message.Message) error, finish func() error) (reached int, err error) {
	if slices.ContainsFunc(items, func(it *item) bool { return c.confirming[it.BodyHash] }) {
		if err := c.recording.wait(); err != nil {
			return len(items), err
		}
	}
	var taken []*item
	err = c.lock.Unit(async, func(u *mq.Unit) error {
		for ; reached < len(items); reached++ {
			it := items[reached]
			m, found, err := u.Take(it.Ref)
			if found {
				taken = append(taken, it)
				err = use(u, it, m)
			}
			if found || err == nil { // a message that is not found has expired or been cleared
				c.backedOut.remove(it)
			}
			if err != nil {
				return err
			}
		}
		if finish == nil {
			return nil
		}
		return finish()
	})
	for _, it := range taken {
		if it.carried = err == nil; !it.carried {
			c.backedOut.add(it)
		}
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

// close writes changes down in the background, in order.
func (c *carrier) close(_ []*item, changes store.Changes) {
	earlier := c.recording
	c.recording = start(func() error {
		if err := earlier.wait(); err != nil {
			return err
		}
		return c.lease.Record(c.ctx, changes)
	})
}

// between notices a pause, and gives jobs their turn.
func (c *carrier) between() error {
	if !c.jobsActive && time.Since(c.lookedAt) < PollInterval {
		return nil
	}
	c.lookedAt = time.Now()
	q, job, err := c.nextJob(c.ctx)
	if c.paused, c.jobsActive = q.Paused, job != nil && !c.dueAt(job).After(c.Store.Now()); err != nil || !c.jobsActive {
		return err
	}
	if err := c.recording.wait(); err != nil {
		return err
	}
	return c.replayTurn(job, c.forget)
}
