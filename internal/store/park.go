package store

import (
	"context"
	"slices"
)

// Unconfirmed identifies the get behind a parked row, so that a backed-out message finds its row again.
type Unconfirmed struct {
	RowID        int64
	Fingerprint  Hash
	Token        Token
	BackoutCount int32
	// BackedOutTwins is how many identical messages stayed on the queue with a BackoutCount above zero.
	BackedOutTwins int
}

// Park durably stores messages that have been taken in a unit of work which is still open. Their rows stay
// unconfirmed until MQ's commit is known. A get with no change is of a message that has its row already.
func (l *Lease) Park(ctx context.Context, changes []*Change, gets []Unconfirmed) error {
	return l.write(ctx, func(tx *txn) error {
		tx.save(changes, l.Queue.Epoch)
		tx.addTotals(totalsOf(changes))
		for chunk := range slices.Chunk(gets, maxBatch) {
			tx.exec(`? ON CONFLICT (message_id) DO UPDATE SET token = excluded.token, backout_count = excluded.backout_count`, batch{
				numbers("message_id", chunk, func(u Unconfirmed) int64 { return u.RowID }),
				numbers("queue_id", chunk, func(Unconfirmed) int64 { return tx.queueID }),
				hashes("fingerprint", chunk, func(u Unconfirmed) Hash { return u.Fingerprint }),
				blobs("token", chunk, func(u Unconfirmed) []byte { return u.Token[:] }),
				numbers("backout_count", chunk, func(u Unconfirmed) int32 { return u.BackoutCount }),
				numbers("backed_out_twins", chunk, func(u Unconfirmed) int { return u.BackedOutTwins }),
			}.insertInto("unconfirmed"))
		}
		return nil
	})
}

// Unconfirmed returns the rows whose MQ commit is not known to have happened.
func (s *Store) Unconfirmed(ctx context.Context, queueID int64) ([]Unconfirmed, error) {
	return all(ctx, s.session,
		sqlf(`SELECT message_id, fingerprint, token, backout_count, backed_out_twins FROM unconfirmed WHERE queue_id = ? ORDER BY message_id`, queueID),
		func(u *Unconfirmed) []any {
			return []any{&u.RowID, scanInto(u.Fingerprint[:]), scanInto(u.Token[:]), &u.BackoutCount, &u.BackedOutTwins}
		})
}

// confirm notes that rows' messages have left the queue, and returns how many were unconfirmed.
func (tx *txn) confirm(ids []int64) (confirmed int) {
	for chunk := range slices.Chunk(ids, maxBatch) {
		confirmed += tx.exec(`DELETE FROM unconfirmed WHERE message_id ?`, amongIDs(chunk))
	}
	if confirmed > 0 {
		tx.exec(`UPDATE queue SET unannounced = unannounced + ? WHERE id = ?`, confirmed, tx.queueID)
	}
	return confirmed
}
