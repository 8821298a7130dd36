package reprocess

import (
	"cmp"
	"math"
	"slices"

	"boqd/internal/mq"
	"boqd/internal/mq/mqi"
	"boqd/internal/store"
)

// A park that is interrupted between its two commits leaves unconfirmed rows. If its gets were backed
// out, the messages are on the queue again and must get those rows rather than second ones. If they
// were committed, no other message may be mistaken for them, or that message would be lost.
//
// The same token proves a message to be the one that was taken. Tokens may change when the queue manager
// restarts, so a BackoutCount that has risen must do too. But an identical twin can have been backed
// out on its own account. So each row notes how many such twins there were, and no twin is taken
// while the row is in doubt: any beyond that number are the park's own.

// backedOut is the messages on the queue whose BackoutCount is above zero, by fingerprint.
type backedOut map[store.Hash]map[mqi.Token]bool

func (b backedOut) add(it *item) {
	id := it.fingerprint()
	if b[id] == nil {
		b[id] = map[mqi.Token]bool{}
	}
	b[id][it.Token] = true
}

func (b backedOut) remove(it *item) {
	if len(b) == 0 {
		return
	}
	id := it.fingerprint()
	if delete(b[id], it.Token); len(b[id]) == 0 {
		delete(b, id)
	}
}

// findBackedOut looks over the whole queue, and shows each message to visit.
func (p *pass) findBackedOut(open func() (*mq.Browser, error), visit func(*item)) error {
	err := p.survey(open, math.MaxInt, func(b batch) error {
		for _, it := range b.items {
			if it.Content = nil; it.descriptor.BackoutCount > 0 {
				p.backedOut.add(it)
			}
			visit(it)
		}
		return nil
	})
	p.unseenBackouts = err != nil || p.stopping()
	return err
}

// recover settles interrupted parks, before any other message is taken.
func (p *pass) recover() error {
	if p.QueueID == 0 {
		return nil
	}
	takings, err := p.Store.Unconfirmed(p.ctx, p.QueueID)
	if err != nil || len(takings) == 0 {
		return err
	}
	rows, twins := map[store.Hash][]store.Taking{}, map[store.Hash][]*item{}
	for _, t := range takings {
		rows[t.Fingerprint] = append(rows[t.Fingerprint], t)
	}
	unreadable := false
	err = p.findBackedOut(p.session.Browse, func(it *item) {
		if id := it.fingerprint(); rows[id] != nil {
			twins[id] = append(twins[id], it)
		}
		unreadable = unreadable || it.unreadable != nil && it.descriptor.BackoutCount > 0
	})
	if err != nil || p.stopping() {
		return err
	}
	var owed []*item
	var gone store.Changes
	for id := range rows {
		claimants, unclaimed := claim(rows[id], twins[id])
		owed = append(owed, claimants...)
		// A message that cannot be read may be the one that a row is waiting for.
		if !unreadable {
			gone.Confirm = append(gone.Confirm, unclaimed...)
		}
	}
	p.hands.close(nil, gone)
	slices.SortFunc(owed, func(a, b *item) int { return cmp.Compare(a.row.RowID, b.row.RowID) })
	for _, it := range owed {
		// One at a time, in case it was the size of their unit of work that made it fail.
		it.Decision, p.takenOver[it.Token] = Decision{Outcome: DeadLetter, Reason: ReasonInterrupted}, true
		if err := p.parkAll([]*item{it}); err != nil {
			return err
		}
	}
	p.hands.close(owed, store.Changes{})
	return p.recording.wait()
}

// claim pairs the rows of one fingerprint with the messages that have it, one to one.
func claim(rows []store.Taking, twins []*item) (claimants []*item, unclaimed []int64) {
	surplus := -slices.MaxFunc(rows, func(a, b store.Taking) int { return a.BackedOutTwins - b.BackedOutTwins }).BackedOutTwins
	pair := func(row store.Taking, matches func(*item) bool) bool {
		i := slices.IndexFunc(twins, matches)
		if i >= 0 {
			twins[i].row, claimants = row, append(claimants, twins[i])
			twins = slices.Delete(twins, i, i+1)
		}
		return i >= 0
	}
	rows = slices.DeleteFunc(rows, func(row store.Taking) bool {
		return pair(row, func(it *item) bool { return it.Token == row.Token })
	})
	for _, it := range twins {
		surplus += int(min(it.descriptor.BackoutCount, 1))
	}
	// The rows that are hardest to match go first.
	slices.SortFunc(rows, func(a, b store.Taking) int { return cmp.Compare(b.BackoutCount, a.BackoutCount) })
	for _, row := range rows {
		if surplus > 0 && pair(row, func(it *item) bool { return it.descriptor.BackoutCount > row.BackoutCount }) {
			surplus--
		} else {
			unclaimed = append(unclaimed, row.RowID)
		}
	}
	return claimants, unclaimed
}
