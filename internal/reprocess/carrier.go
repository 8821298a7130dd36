package reprocess

import (
	"runtime/debug"
	"slices"
	"time"

	"boqd/internal/message"
	"boqd/internal/mq"
	"boqd/internal/store"
	"boqd/internal/wait"
)

const hugeMessage = 32 << 20

// carrier is the hands of a real pass.
type carrier struct {
	*pass
	// confirming is the bodies of the last park, whose confirmation may not be written yet.
	confirming map[store.Hash]bool
	lookedAt   time.Time // for jobs
	jobsActive bool
	spare      spareRoom
}

// spareRoom is a tenth of a destination's room, which may be used for a second without asking again.
type spareRoom struct {
	mq.Room
	of    *mq.Destination
	until time.Time
}

// room first waits for MaxRetriesPerSecond, with no unit of work open.
func (c *carrier) room(to *mq.Destination) (mq.Room, error) {
	wait.For(c.life, time.Until(c.nextRetryAt))
	if spare := c.spare; spare.of == to && spare.Messages >= c.batchSize() && time.Now().Before(spare.until) {
		return spare.Room, nil
	}
	room, err := to.Room(c.Settings.MaxQueueFillPercent)
	if c.spare = (spareRoom{}); err == nil {
		c.spare = spareRoom{room, to, time.Now().Add(time.Second)}
		c.spare.Messages /= 10
	}
	return room, err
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
	c.spare.Messages -= done
	c.nextRetryAt = started.Add(timeFor(done, c.Settings.MaxRetriesPerSecond))
	return done, err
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
			if it.Length > hugeMessage {
				debug.FreeOSMemory() // of its browsed copy, before several more are made
			}
			m, found, err := u.Take(it.Ref)
			if err != nil {
				return err
			}
			if c.backedOut.remove(it); !found { // it has expired or been cleared
				continue
			}
			taken = append(taken, it)
			if err := use(u, it, m); err != nil {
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
			it.descriptor.BackoutCount++
			c.backedOut.add(it)
		}
	}
	return reached, err
}

// close writes changes down in the background, in order.
func (c *carrier) close(_ []*item, changes store.Changes) {
	earlier := c.recording
	changes.At = c.now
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
	c.spare = spareRoom{} // the replay may use it up
	return c.replayTurn(job, c.forget)
}
