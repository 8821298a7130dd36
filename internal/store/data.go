package store

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"boqd/internal/message"
)

// The ways in which one message's data can be unusable. Such a message fails alone.
const (
	ReasonDataMissing = "Its data is no longer in the database"
	ReasonDataDamaged = "Its stored descriptor is damaged"
)

// Data is a message exactly as it was parked, or why it cannot be read.
type Data struct {
	message.Message
	Problem error
}

// readData returns the data of up to 1,000 messages, with an entry for each id.
func (s *Store) readData(ctx context.Context, ids []int64) (map[int64]Data, error) {
	found := make(map[int64]Data, len(ids))
	if len(ids) == 0 {
		return found, nil
	}
	missing := Data{Problem: errors.New(ReasonDataMissing)} //nolint:staticcheck // operators read it as a reason
	for _, id := range ids {
		found[id] = missing
	}
	var id int64
	var mqmd, data []byte
	// Both drivers hand over a fresh slice, which a plain *[]byte would copy once more.
	withoutCopy := scanner[[]byte](func(b []byte) error {
		data = b
		return nil
	})
	err := s.each(ctx, sqlf(`SELECT message_id, descriptor, data FROM message_data WHERE message_id ?`, amongIDs(ids)),
		[]any{&id, &mqmd, withoutCopy}, func() {
			descriptor, err := message.ParseMQMD(mqmd)
			if err != nil {
				err = fmt.Errorf("%s: %w", ReasonDataDamaged, err)
			}
			found[id] = Data{message.Message{Descriptor: descriptor, Data: data}, err}
		})
	return found, err
}

// EachData visits rows in order with their data, holding few bytes at a time.
func (s *Store) EachData(ctx context.Context, rows []Row, visit func(Row, Data) error) error {
	const bytesAtOnce = 4 << 20
	for len(rows) > 0 {
		var ids []int64
		size := 0
		for _, row := range rows[:min(len(rows), maxBatch)] {
			size += row.Size
			if size > bytesAtOnce && len(ids) > 0 {
				break
			}
			ids = append(ids, row.ID)
		}
		found, err := s.readData(ctx, ids)
		if err != nil {
			return err
		}
		for _, row := range rows[:len(ids)] {
			if err := visit(row, found[row.ID]); err != nil {
				return err
			}
		}
		rows = rows[len(ids):]
	}
	return nil
}

// digest identifies a message's exact descriptor and data.
func digest(mqmd, dataHash []byte) Hash {
	hash := sha256.New()
	hash.Write(mqmd)
	hash.Write(dataHash)
	return Hash(hash.Sum(nil))
}

// saveData stores the data of parked messages. One that was parked before gets the data that it has now.
func (tx *txn) saveData(parked []*Change) {
	size, largest := 0, 0
	for _, c := range parked {
		size += len(c.Message.Data)
		largest = max(largest, len(c.Message.Data))
	}
	// Where the server has lz4, that stores large bodies half again as fast as its default does.
	const compressedFrom = 1500 // with its descriptor, a row of 2 KB
	if largest > compressedFrom && tx.session.postgres {
		tx.exec(`SELECT set_config(name, 'lz4', true) FROM pg_settings WHERE name = 'default_toast_compression' AND 'lz4' = ANY (enumvals)`)
	}
	if megabytes := size >> 20; megabytes > 10 && tx.session.postgres {
		// PostgreSQL counts the time that a statement takes to arrive as idle.
		tx.exec(fmt.Sprintf(`SET LOCAL idle_in_transaction_session_timeout = '%ds'`, megabytes))
	}
	ids := numbers("message_id", parked, func(c *Change) int64 { return c.ID })
	tx.exec(`? ON CONFLICT (message_id) DO UPDATE SET descriptor = excluded.descriptor, data = excluded.data`, batch{
		ids,
		blobs("descriptor", parked, func(c *Change) []byte { return c.Message.Descriptor.MQMD() }),
		blobs("data", parked, func(c *Change) []byte { return c.Message.Data }),
	}.insertInto("message_data"))
	tx.exec(`? ON CONFLICT DO NOTHING`, batch{ids, hashes("digest", parked, (*Change).digest)}.insertInto("message_digest"))
}

func (c *Change) digest() Hash { return digest(c.Message.Descriptor.MQMD(), c.SHA256) }
