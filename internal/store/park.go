package store

import (
	"context"
	"iter"
	"time"
)

// Taking identifies the get behind a parked row, so that a backed-out message finds its row again.
type Taking struct {
	RowID        int64 // 0 until the row exists
	Fingerprint  Hash
	Token        [16]byte
	BackoutCount int32
	// BackedOutTwins is how many identical messages stayed on the queue with a BackoutCount above zero.
	BackedOutTwins int
}

// Parking is a taken message on its way to a new row or, if Taking.RowID is set, to the row it already has.
type Parking struct {
	NewRow
	Taking
}

// Park durably stores taken messages as unconfirmed rows, ends their keys' budgets, and returns the rows' ids.
// It writes each part, of up to 1,000, as it comes, and commits after the last. Cancel ctx to store none.
func (l *Lease) Park(ctx context.Context, at time.Time, parts iter.Seq[[]*Parking]) (ids []int64, err error) {
	err = l.write(ctx, func(tx *txn) error {
		for part := range parts {
			tx.park(at, l.Queue.Epoch, part)
			for _, p := range part {
				ids = append(ids, p.RowID)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return ids, nil
}

func (tx *txn) park(at time.Time, epoch int64, parkings []*Parking) {
	var fresh []*NewRow
	var keys []Hash
	for i, p := range parkings {
		if p.Position = i; p.RowID == 0 {
			fresh, keys = append(fresh, &p.NewRow), append(keys, p.KeyHash)
		}
	}
	for position, id := range tx.insertRows(fresh, at, nil) {
		parkings[position].RowID = id
	}
	tx.exec(`? ON CONFLICT (message_id) DO UPDATE SET token = excluded.token, backout_count = excluded.backout_count`, batch{
		numbers("message_id", parkings, func(p *Parking) int64 { return p.RowID }),
		numbers("queue_id", parkings, func(*Parking) int64 { return tx.queueID }),
		blobs("fingerprint", parkings, func(p *Parking) []byte { return p.Fingerprint[:] }),
		blobs("token", parkings, func(p *Parking) []byte { return p.Token[:] }),
		numbers("backout_count", parkings, func(p *Parking) int32 { return p.BackoutCount }),
		numbers("backed_out_twins", parkings, func(p *Parking) int { return p.BackedOutTwins }),
	}.insertInto("unconfirmed"))
	if len(fresh) > 0 {
		tx.exec(`UPDATE entry SET ended_in = ?, waiting = false WHERE queue_id = ? AND ended_in = 0 AND key_hash ?`,
			epoch, tx.queueID, amongHashes(keys))
	}
}

// Unconfirmed returns the takings of rows whose MQ commit is not known to have happened.
func (s *Store) Unconfirmed(ctx context.Context, queueID int64) ([]Taking, error) {
	return all(ctx, s.session,
		sqlf(`SELECT message_id, fingerprint, token, backout_count, backed_out_twins FROM unconfirmed WHERE queue_id = ? ORDER BY message_id`, queueID),
		func(t *Taking) []any {
			return []any{&t.RowID, scanInto(t.Fingerprint[:]), scanInto(t.Token[:]), &t.BackoutCount, &t.BackedOutTwins}
		})
}
