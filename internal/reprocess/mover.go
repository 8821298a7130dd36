package reprocess

import (
	"context"
	"runtime/debug"
	"slices"
	"time"

	"boqd/internal/message"
	"boqd/internal/mq"
	"boqd/internal/store"
	"boqd/internal/wait"
)

// mover is the executor of a real pass. This file has its retries, and park.go its parks.
type mover struct {
	worker   *Worker
	locked   *lockedSession
	recorder *recorder
	now      time.Time

	spare     spareRoom
	backedOut backedOut
	// lastParked is the bodies of the last park, whose confirmation may not be written yet.
	lastParked map[store.Hash]bool
}

// spareRoom is a tenth of a destination's room, which may be used for a second without asking again.
type spareRoom struct {
	room  mq.Room
	of    *mq.Destination
	until time.Time
}

func (m *mover) meet(items []*item) {
	m.locked.committer.beginBatch()
	for _, it := range items {
		m.backedOut.note(it)
	}
}

// room first waits for MaxRetriesPerSecond, with no unit of work open.
func (m *mover) room(ctx context.Context, to *mq.Destination) (mq.Room, error) {
	settings := m.worker.Settings
	wait.For(ctx, time.Until(m.worker.nextRetryAt))
	if m.spare.of == to && m.spare.room.Messages >= settings.BrowseBatchSize && time.Now().Before(m.spare.until) {
		return m.spare.room, nil
	}
	m.spare = spareRoom{}
	room, err := to.Room(settings.MaxQueueFillPercent)
	if err != nil {
		return room, err
	}
	m.spare = spareRoom{room, to, time.Now().Add(time.Second)}
	m.spare.room.Messages /= 10
	return room, nil
}

// move commits in MQ first and is recorded afterwards, so a crash can grant a retry but never spend one.
func (m *mover) move(to *mq.Destination, items []*item) (int, error) {
	started := time.Now()
	put := func(unit *mq.Unit, it *item, taken message.Message) error {
		if !it.decision.KeepDeadLetterHeader {
			taken, _ = taken.WithoutDeadLetterHeader() // the decision found it readable
		}
		return unit.Put(to, taken)
	}
	done, err := m.locked.committer.commitSome(len(items), func(n int, async bool) (int, error) {
		return m.takeAll(items[:n], async, put, func() error { return nil })
	})
	m.spare.room.Messages -= done
	m.worker.nextRetryAt = started.Add(timeFor(done, m.worker.Settings.MaxRetriesPerSecond))
	return done, err
}

// takeAll is a unitOfWork. It gets each message and gives it to use, and calls beforeCommit after the last.
func (m *mover) takeAll(items []*item, async bool, use func(*mq.Unit, *item, message.Message) error, beforeCommit func() error) (int, error) {
	// No twin of a message is taken while that message's row is in doubt: see recover.go.
	if slices.ContainsFunc(items, func(it *item) bool { return m.lastParked[it.described.BodyHash] }) {
		if err := m.recorder.wait(); err != nil {
			return len(items), err
		}
	}
	var taken []*item
	reached := 0
	err := m.locked.lock.Unit(async, func(unit *mq.Unit) error {
		for ; reached < len(items); reached++ {
			it := items[reached]
			got, err := m.take(unit, it)
			if err != nil {
				return err
			}
			if it.absent {
				continue
			}
			taken = append(taken, it)
			if err := use(unit, it, got); err != nil {
				return err
			}
		}
		return beforeCommit()
	})
	for _, it := range taken {
		it.left = err == nil
		if !it.left {
			it.descriptor.BackoutCount++
			m.backedOut.note(it)
		}
	}
	return reached, err
}

func (m *mover) take(unit *mq.Unit, it *item) (message.Message, error) {
	// Left to itself, Go would keep a huge message's browsed copy while several more are made.
	const huge = 32 << 20
	if it.ref.Length > huge {
		debug.FreeOSMemory()
	}
	got, found, err := unit.Take(it.ref)
	if err != nil {
		return got, err
	}
	it.absent = !found
	m.backedOut.remove(it)
	return got, nil
}
