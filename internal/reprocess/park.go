package reprocess

import (
	"context"
	"crypto/sha256"
	"errors"

	"boqd/internal/message"
	"boqd/internal/mq"
	"boqd/internal/store"
)

// park commits the rows first and MQ second, so a crash between the two leaves a copy in both
// places, never in neither. The rows stay unconfirmed until the MQ commit is known.
func (m *mover) park(ctx context.Context, items []*item) (int, error) {
	if !m.backedOut.complete {
		// The other connection is busy browsing for the pass.
		if err := m.worker.browseAll(ctx, m.locked.lock.Browse, m.backedOut.note); err != nil || ctx.Err() != nil {
			return 0, err
		}
		m.backedOut.complete = true
	}
	done, err := m.locked.committer.commitSome(len(items), func(n int, _ bool) (int, error) {
		return m.parkUnit(context.WithoutCancel(ctx), items[:n])
	})
	if errors.Is(err, store.ErrRefused) && len(items) > 1 {
		return m.park(ctx, items[:len(items)/2]) // until the one that the database refuses is alone
	}
	return done, err
}

// parkUnit is a unitOfWork. Its transaction begins after the last get and ends before MQ's commit,
// so that a slow queue manager keeps no lock in the database.
func (m *mover) parkUnit(ctx context.Context, items []*item) (int, error) {
	for _, it := range items {
		m.backedOut.remove(it) // what is left are the twins that stay behind
	}
	var changes []*store.Change
	var gets []store.Unconfirmed
	prepareRow := func(_ *mq.Unit, it *item, taken message.Message) error {
		if !it.hasRow {
			changes = append(changes, m.parkedChange(it, taken))
		}
		gets = append(gets, store.Unconfirmed{
			RowID: it.record.ID, Fingerprint: it.fingerprint, Token: it.ref.Token,
			BackoutCount: taken.Descriptor.BackoutCount, BackedOutTwins: m.backedOut.twinsOf(it),
		})
		return nil
	}
	stored := false
	storeRows := func() error {
		if err := m.recorder.wait(); err != nil || len(gets) == 0 {
			return err
		}
		err := m.locked.lease.Park(ctx, changes, gets)
		stored = err == nil
		return err
	}
	reached, err := m.takeAll(items, false, prepareRow, storeRows)

	for _, it := range items {
		it.hasRow = it.hasRow || stored && !it.absent
		if err != nil {
			m.backedOut.note(it)
		}
	}
	switch {
	case err != nil && stored:
		return reached, &finalError{err} // the next pass must find these rows their messages first
	case err == nil:
		m.confirm(ctx, items, gets)
	}
	return reached, err
}

func (m *mover) confirm(ctx context.Context, items []*item, gets []store.Unconfirmed) {
	m.lastParked = map[store.Hash]bool{}
	for _, it := range items {
		m.lastParked[it.described.BodyHash] = true
	}
	var rows []int64
	for _, get := range gets {
		rows = append(rows, get.RowID)
	}
	m.recorder.confirm(ctx, rows)
}

// parkedChange describes the message as it was taken, whose headers may differ from the browsed ones.
func (m *mover) parkedChange(it *item, taken message.Message) *store.Change {
	c := changeTo(store.State(it.decision.Outcome), it, m.now)
	c.Steps = append(c.Steps, store.Step{At: m.now, Kind: store.WasParked, Reason: c.Reason, Rule: c.Rule})
	c.Message = taken
	c.Size = len(taken.Data)
	if c.Size != it.bodyLength {
		sum := sha256.Sum256(taken.Data)
		c.SHA256 = sum[:]
	}
	home := m.worker.Describer.Router.Replay(taken, c.AddressedTo).Home
	c.Home = m.locked.destinations.routes().Canonical(m.locked.destinations.resolved(home))
	return c
}
