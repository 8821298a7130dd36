package store

import (
	"fmt"
	"time"

	"boqd/internal/message"
)

// NewRow is a message to store.
type NewRow struct {
	Facts
	Budget
	Message              message.Message
	State                State
	Reason, Detail, Rule string
	// Position is unique within one call and, for an import, is the record's place in its file.
	Position   int
	editedFrom int64
}

// insertRows returns the ids by position, and leaves out records of origin that are stored already.
func (tx *txn) insertRows(rows []*NewRow, at time.Time, origin []byte) map[int]int64 {
	ids := make(map[int]int64, len(rows))
	if len(rows) == 0 {
		return ids
	}
	b := append(summaryBatch(rows, func(r *NewRow) *Facts { return &r.Facts }, func(r *NewRow) *Budget { return &r.Budget }),
		numbers("queue_id", rows, func(*NewRow) int64 { return tx.queueID }),
		texts("state", rows, func(r *NewRow) string { return string(r.State) }),
		texts("parked_as", rows, func(r *NewRow) string {
			if r.State == Poison {
				return string(Poison)
			}
			return string(DeadLetter)
		}),
		blobs("body_hash", rows, func(r *NewRow) []byte { return r.BodyHash[:] }),
		texts("reason", rows, func(r *NewRow) string { return message.Printable(r.Reason, maxDetail) }),
		texts("detail", rows, func(r *NewRow) string { return message.Printable(r.Detail, maxDetail) }),
		texts("rule", rows, func(r *NewRow) string { return r.Rule }),
		times("parked_at", rows, func(*NewRow) time.Time { return at }),
		numbers("expiry", rows, func(r *NewRow) int32 { return r.Message.Descriptor.Expiry }),
		numbers("edited_from", rows, func(r *NewRow) int64 { return r.editedFrom }),
		blobs("origin", rows, func(*NewRow) []byte { return origin }),
		numbers("position", rows, func(r *NewRow) int { return r.Position }),
	)
	skipKnown := ""
	if origin != nil {
		skipKnown = `ON CONFLICT DO NOTHING`
	}
	var position int
	var id int64
	tx.each(sqlf(`? `+skipKnown+` RETURNING position, id`, b.insertInto("parked")), []any{&position, &id}, func() { ids[position] = id })

	var stored []*NewRow
	size := 0
	for _, r := range rows {
		if ids[r.Position] != 0 {
			stored, size = append(stored, r), size+len(r.Message.Data)
		}
	}
	if megabytes := size >> 20; megabytes > 10 && tx.session.postgres {
		// PostgreSQL counts the time that a statement takes to arrive as idle.
		tx.exec(fmt.Sprintf(`SET LOCAL idle_in_transaction_session_timeout = '%ds'`, megabytes))
	}
	if len(stored) > 0 {
		tx.exec(`?`, batch{
			numbers("message_id", stored, func(r *NewRow) int64 { return ids[r.Position] }),
			blobs("descriptor", stored, func(r *NewRow) []byte { return r.Message.Descriptor.MQMD() }),
			blobs("data", stored, func(r *NewRow) []byte { return r.Message.Data }),
		}.insertInto("message_data"))
	}
	return ids
}
