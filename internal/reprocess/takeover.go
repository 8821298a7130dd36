package reprocess

import (
	"slices"

	"boqd/internal/store"
)

// interrupted holds the rows whose MQ commit may not have happened, by fingerprint.
// If it did not, the message is back on the queue, and must get that row rather than a second one.
type interrupted map[store.Hash][]store.Taking

func newInterrupted(takings []store.Taking) interrupted {
	rows := interrupted{}
	for _, t := range takings {
		rows[t.Fingerprint] = append(rows[t.Fingerprint], t)
	}
	return rows
}

// claim gives a message its row, once, or returns 0.
//
// The same token proves it to be the same message. Tokens may change when the queue manager restarts,
// so a BackoutCount that has risen will do too. Among twins the closest count wins, which leaves
// the lower rows for the twins that can match nothing else.
func (rows interrupted) claim(it *item) (rowID int64) {
	if len(rows) == 0 || it.unreadable != nil {
		return 0
	}
	id := fingerprint(it.descriptor, it.BodyHash)
	twins := rows[id]
	best := slices.IndexFunc(twins, func(t store.Taking) bool { return t.Token == it.Token })
	if best < 0 {
		for i, t := range twins {
			if t.BackoutCount < it.descriptor.BackoutCount && (best < 0 || t.BackoutCount > twins[best].BackoutCount) {
				best = i
			}
		}
	}
	if best < 0 {
		return 0
	}
	rowID = twins[best].RowID
	if rows[id] = slices.Delete(twins, best, best+1); len(twins) == 1 {
		delete(rows, id)
	}
	return rowID
}

// unclaimed returns the rows that no message came for.
func (rows interrupted) unclaimed() (ids []int64) {
	for _, twins := range rows {
		for _, t := range twins {
			ids = append(ids, t.RowID)
		}
	}
	return ids
}
