package reprocess

import (
	"cmp"
	"context"
	"slices"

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

// backedOut is the messages on the queue whose BackoutCount is above zero.
type backedOut struct {
	byFingerprint map[store.Hash]map[mqi.Token]bool
	// complete is false while an earlier pass may have left some that this one has not met.
	complete bool
}

// note adds a message if it has been backed out.
func (b *backedOut) note(it *item) {
	if it.descriptor.BackoutCount == 0 {
		return
	}
	if b.byFingerprint == nil {
		b.byFingerprint = map[store.Hash]map[mqi.Token]bool{}
	}
	if b.byFingerprint[it.fingerprint] == nil {
		b.byFingerprint[it.fingerprint] = map[mqi.Token]bool{}
	}
	b.byFingerprint[it.fingerprint][it.ref.Token] = true
}

func (b *backedOut) remove(it *item) {
	delete(b.byFingerprint[it.fingerprint], it.ref.Token)
	if len(b.byFingerprint[it.fingerprint]) == 0 {
		delete(b.byFingerprint, it.fingerprint)
	}
}

func (b *backedOut) twinsOf(it *item) int { return len(b.byFingerprint[it.fingerprint]) }

// interruptedParks is what a look over the whole queue says of the unconfirmed rows.
type interruptedParks struct {
	unfinished []*item // messages that have a row, and are still on the queue
	finished   []int64 // rows whose messages have left it
}

// findInterruptedParks changes nothing.
func (w *Worker) findInterruptedParks(ctx context.Context, open openBrowser) (interruptedParks, error) {
	var found interruptedParks
	if w.QueueID == 0 {
		return found, nil
	}
	unconfirmed, err := w.Store.Unconfirmed(context.WithoutCancel(ctx), w.QueueID)
	if err != nil || len(unconfirmed) == 0 {
		return found, err
	}
	rows := map[store.Hash][]store.Unconfirmed{}
	for _, row := range unconfirmed {
		rows[row.Fingerprint] = append(rows[row.Fingerprint], row)
	}
	twins := map[store.Hash][]*item{}
	anyUnreadable := false
	err = w.browseAll(ctx, open, func(it *item) {
		if rows[it.fingerprint] != nil {
			twins[it.fingerprint] = append(twins[it.fingerprint], it)
		}
		if it.descriptor.BackoutCount > 0 {
			anyUnreadable = anyUnreadable || it.unreadable != nil
		}
	})
	if err != nil || ctx.Err() != nil {
		return found, err
	}
	for fingerprint := range rows {
		claimants, unclaimed := pairUp(rows[fingerprint], twins[fingerprint])
		found.unfinished = append(found.unfinished, claimants...)
		// A message that cannot be read may be the one that a row is waiting for.
		if !anyUnreadable {
			found.finished = append(found.finished, unclaimed...)
		}
	}
	slices.SortFunc(found.unfinished, func(a, b *item) int { return cmp.Compare(a.record.ID, b.record.ID) })
	return found, nil
}

// pairUp pairs the rows of one fingerprint with the messages that have it, one to one.
func pairUp(rows []store.Unconfirmed, twins []*item) (claimants []*item, unclaimed []int64) {
	pair := func(row store.Unconfirmed, matches func(*item) bool) bool {
		i := slices.IndexFunc(twins, matches)
		if i < 0 {
			return false
		}
		twins[i].record.ID = row.RowID
		twins[i].hasRow = true
		claimants = append(claimants, twins[i])
		twins = slices.Delete(twins, i, i+1)
		return true
	}
	backedOutBefore := 0
	var withoutToken []store.Unconfirmed
	for _, row := range rows {
		backedOutBefore = max(backedOutBefore, row.BackedOutTwins)
		if !pair(row, func(it *item) bool { return it.ref.Token == row.Token }) {
			withoutToken = append(withoutToken, row)
		}
	}
	backedOutNow := only(twins, func(it *item) bool { return it.descriptor.BackoutCount > 0 })
	surplus := len(backedOutNow) - backedOutBefore

	// The rows that are hardest to match go first.
	slices.SortFunc(withoutToken, func(a, b store.Unconfirmed) int { return cmp.Compare(b.BackoutCount, a.BackoutCount) })
	for _, row := range withoutToken {
		if surplus > 0 && pair(row, func(it *item) bool { return it.descriptor.BackoutCount > row.BackoutCount }) {
			surplus--
		} else {
			unclaimed = append(unclaimed, row.RowID)
		}
	}
	return claimants, unclaimed
}
