package reprocess

import (
	"crypto/sha256"
	"errors"
	"time"

	"boqd/internal/message"
	"boqd/internal/mq"
	"boqd/internal/store"
)

// carrier is the hands of a real pass.
type carrier struct {
	*pass
	toConfirm  []int64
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
	done, err := c.commitSome(len(items), async, func(n int, async bool) (reached int, err error) {
		err = c.lock.Unit(async, func(u *mq.Unit) error {
			return takeEach(u, items[:n], &reached, func(it *item, m message.Message) error {
				if !it.KeepDeadLetterHeader {
					m, _ = m.WithoutDeadLetterHeader() // the decision found it readable
				}
				return u.Put(to, m)
			})
		})
		return reached, err
	})
	if rate := c.Settings.MaxRetriesPerSecond; rate > 0 {
		c.nextRetryAt = started.Add(time.Duration(done) * time.Second / time.Duration(rate))
	}
	markCarried(items[:done])
	return done, err
}

// park commits the rows first and MQ second, so a crash between the two leaves a copy in both
// places, never in neither. The rows stay unconfirmed until the MQ commit is known.
func (c *carrier) park(items []*item) (int, error) {
	var ids []int64
	done, err := c.commitSome(len(items), new(false), func(n int, _ bool) (reached int, err error) {
		err = c.lock.Unit(false, func(u *mq.Unit) error {
			var parkings []*store.Parking
			err := takeEach(u, items[:n], &reached, func(it *item, m message.Message) error {
				parkings = append(parkings, it.parking(m))
				return nil
			})
			if ids = nil; err != nil || len(parkings) == 0 {
				return err
			}
			if err := c.recording.wait(); err != nil {
				return err
			}
			if ids, err = c.lease.Park(c.ctx, c.now, parkings); err != nil {
				return err
			}
			// If the MQ commit fails and the unit is done again, these rows are used again.
			for i, it := range taken(items[:n]) {
				it.rowID = ids[i]
			}
			return nil
		})
		return reached, err
	})
	if errors.Is(err, store.ErrRefused) && len(items) > 1 {
		return c.park(items[:len(items)/2])
	}
	if done > 0 {
		c.toConfirm = append(c.toConfirm, ids...)
	}
	markCarried(items[:done])
	return done, err
}

func takeEach(u *mq.Unit, items []*item, reached *int, use func(*item, message.Message) error) error {
	for ; *reached < len(items); *reached++ {
		it := items[*reached]
		m, found, err := u.Take(it.Ref)
		if it.gone = !found; found {
			err = use(it, m)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func taken(items []*item) (found []*item) {
	for _, it := range items {
		if !it.gone {
			found = append(found, it)
		}
	}
	return found
}

func markCarried(items []*item) {
	for _, it := range items {
		it.carried = !it.gone
	}
}

// parking describes the message as it was taken, whose headers may differ from the browsed ones.
func (it *item) parking(m message.Message) *store.Parking {
	row := store.NewRow{Facts: it.Facts, Message: m, State: store.State(it.Outcome), Reason: it.Reason, Detail: it.Detail, Rule: it.Rule}
	if row.Size = len(m.Data); it.bodyLength != row.Size {
		sum := sha256.Sum256(m.Data)
		row.SHA256 = sum[:]
	}
	if it.entry != nil {
		row.Budget = it.entry.Budget
	}
	return &store.Parking{NewRow: row, Taking: store.Taking{
		RowID: it.rowID, Fingerprint: fingerprint(it.descriptor, it.BodyHash), Token: it.Token, BackoutCount: m.Descriptor.BackoutCount,
	}}
}

// close writes the batch down in the background.
func (c *carrier) close(_ []*item, changes store.Changes) error {
	if err := c.recording.wait(); err != nil {
		return err
	}
	changes.Confirm, c.toConfirm = c.toConfirm, nil
	c.recording = start(func() error { return c.lease.Record(c.ctx, changes) })
	return nil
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
