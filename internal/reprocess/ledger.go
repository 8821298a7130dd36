package reprocess

import (
	"slices"
	"time"

	"boqd/internal/store"
)

const (
	// seenRefresh is how old an entry's last-seen time gets before a pass rewrites it.
	// It must be well under a day, the shortest life of an entry.
	seenRefresh = 4 * time.Hour
	// keptRetryTimes bounds an entry's history.
	keptRetryTimes = 50
)

// ledger is a pass's view of entries. A batch's entries are loaded while the batch before is
// still being carried out, so what that one touched overrides them.
type ledger struct {
	epoch             int64
	now, staleBefore  time.Time
	current, previous map[store.Hash]*store.Entry
	changed           map[store.Hash]*store.Entry
	arrivals          []store.Hash
	// unrecorded is the retries that no stored entry tells of: a key's second body, or all of a plan's.
	unrecorded map[[2]int64]bool
}

func newLedger(epoch int64, now time.Time, refreshAll bool) *ledger {
	l := &ledger{epoch: epoch, now: now, staleBefore: now.Add(-seenRefresh), unrecorded: map[[2]int64]bool{}}
	if refreshAll {
		l.staleBefore = now
	}
	l.turnPage()
	return l
}

func (l *ledger) turnPage() {
	l.previous, l.current = l.current, map[store.Hash]*store.Entry{}
	l.changed, l.arrivals = map[store.Hash]*store.Entry{}, nil
}

// open finds or creates the entry of a message.
func (l *ledger) open(it *item, loaded map[store.Hash]*store.Entry) {
	if !it.keyed() {
		if it.unreadable == nil {
			l.arrivals = append(l.arrivals, it.BodyHash)
		}
		return
	}
	e, touched := l.current[it.KeyHash]
	if !touched {
		if e, touched = l.previous[it.KeyHash]; !touched {
			e = loaded[it.KeyHash]
		}
	}
	if e == nil || e.EndedIn != 0 && e.EndedIn != l.epoch {
		e = &store.Entry{Budget: store.Budget{FirstSeenAt: l.now}}
	}
	if e.FirstSeenAt.Equal(l.now) {
		l.arrivals = append(l.arrivals, it.BodyHash)
	}
	it.entry, l.current[it.KeyHash] = e, e
}

// forget is for keys whose entries a replay has deleted.
func (l *ledger) forget(keys []store.Hash) {
	for _, key := range keys {
		l.current[key] = nil
	}
}

// standing is a key's attempts and the start of its wait, as they were before this pass,
// so that all its messages share one outcome.
func (l *ledger) standing(e *store.Entry) (attempts int, waitFrom time.Time) {
	switch {
	case e == nil:
		return 0, l.now
	case e.ChargedIn == l.epoch:
		return e.Attempts - 1, time.Time{}
	case e.Attempts == 0:
		return 0, e.FirstSeenAt
	}
	return e.Attempts, e.RetriedAt()
}

// isBounce reports whether an earlier batch retried a message with this key and body.
func (l *ledger) isBounce(it *item) bool {
	e := it.entry
	return e != nil && e.ChargedIn == l.epoch && e.ChargedBody == shortHash(it.BodyHash) || l.unrecorded[it.identity()]
}

// note enters what became of a message. A known message that goes on waiting changes nothing.
func (l *ledger) note(it *item) {
	e := it.entry
	switch {
	case e == nil:
		return
	case it.carried && it.Outcome == Retry:
		if e.ChargedIn == l.epoch {
			l.unrecorded[it.identity()] = true
		} else {
			e.ChargedIn, e.ChargedBody, e.Attempts = l.epoch, shortHash(it.BodyHash), e.Attempts+1
			e.RetryTimes = append(slices.Clone(e.RetryTimes[max(len(e.RetryTimes)+1-keptRetryTimes, 0):]), l.now)
		}
		e.Waiting = false
	case it.stored:
		e.EndedIn, e.Waiting = l.epoch, false // the store did the same along with the row
		return
	case it.Outcome != Wait:
		return
	case e.Waiting && e.Reason == it.Reason && e.Rule == it.Rule && !e.SeenAt.Before(l.staleBefore):
		return
	default:
		e.Waiting = true
	}
	e.Facts, e.SeenAt, e.Reason, e.Rule = it.Facts, l.now, it.Reason, it.Rule
	l.changed[it.KeyHash] = e
}

// changes returns copies, which can be written while the next batch goes on.
func (l *ledger) changes() store.Changes {
	c := store.Changes{Arrivals: l.arrivals}
	for _, e := range l.changed {
		c.Entries = append(c.Entries, new(*e))
	}
	return c
}
