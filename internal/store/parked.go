package store

import (
	"context"
	"fmt"
	"time"

	"boqd/internal/message"
)

// State is where a message stands.
type State string

// Waiting messages are still on the backout queue. The other states are those of parked rows.
const (
	Waiting    State = "waiting"
	Poison     State = "poison"
	DeadLetter State = "dead-letter"
	Replayed   State = "replayed"
	Discarded  State = "discarded"
)

var (
	unhandledStates = []State{Poison, DeadLetter}
	parkedStates    = []State{Poison, DeadLetter, Replayed, Discarded}
)

// Row is a parked message without its bytes or, with no ID, a waiting key.
type Row struct {
	ID int64 `json:"id"`
	QueueRef
	State State `json:"state"`
	Facts
	Budget
	Reason      string    `json:"reason"`
	Detail      string    `json:"detail,omitempty"`
	Rule        string    `json:"rule,omitempty"`
	ParkedAt    time.Time `json:"parked_at,omitzero"`
	HasExpiry   bool      `json:"has_expiry"` // the sender set one
	Held        bool      `json:"held"`
	Unconfirmed bool      `json:"unconfirmed"`
	CameBackAt  time.Time `json:"came_back_at,omitzero"`
	EditedFrom  int64     `json:"edited_from,omitempty"`
}

const parkedColumns = `p.id, q.id, q.queue_manager, q.name, p.state, ` + summaryColumns + `,
	p.reason, p.detail, p.rule, p.parked_at, p.expiry >= 0, p.held,
	EXISTS (SELECT 1 FROM unconfirmed u WHERE u.message_id = p.id), p.came_back_at, p.edited_from`

func (r *Row) fields() []any {
	fields := append([]any{&r.ID, &r.QueueID, &r.QueueManager, &r.Queue, &r.State}, summaryFields(&r.Facts, &r.Budget)...)
	return append(fields, &r.Reason, &r.Detail, &r.Rule, scanTime(&r.ParkedAt), &r.HasExpiry, &r.Held,
		&r.Unconfirmed, scanTime(&r.CameBackAt), &r.EditedFrom)
}

// Row returns one parked row.
func (s *Store) Row(ctx context.Context, id int64) (Row, error) {
	var r Row
	query := sqlf(`SELECT `+parkedColumns+` FROM parked p JOIN queue q ON q.id = p.queue_id WHERE p.id = ?`, id)
	if err := s.get(ctx, query, r.fields()...); err != nil {
		return r, fmt.Errorf("message %d: %w", id, err)
	}
	return r, nil
}

// Message returns a parked message exactly as it was taken.
func (s *Store) Message(ctx context.Context, id int64) (message.Message, error) {
	found, err := s.Messages(ctx, []int64{id})
	m, exists := found[id]
	if err == nil && !exists {
		err = fmt.Errorf("message %d: %w", id, ErrNotFound)
	}
	return m, err
}

// Messages returns those of up to 1,000 parked messages that exist.
func (s *Store) Messages(ctx context.Context, ids []int64) (map[int64]message.Message, error) {
	found := make(map[int64]message.Message, len(ids))
	if len(ids) == 0 {
		return found, nil
	}
	var id int64
	var m message.Message
	descriptor := scanner[[]byte](func(mqmd []byte) (err error) {
		m.Descriptor, err = message.ParseMQMD(mqmd)
		return err
	})
	// Both drivers hand over a fresh slice, which a plain *[]byte would copy once more.
	data := scanner[[]byte](func(b []byte) error { m.Data = b; return nil })
	err := s.each(ctx, sqlf(`SELECT message_id, descriptor, data FROM message_data WHERE message_id ?`, amongIDs(ids)),
		[]any{&id, descriptor, data}, func() { found[id] = m })
	return found, err
}

// EachMessage visits rows in order with their messages, holding few bytes at a time.
// It passes over rows that have expired since they were listed.
func (s *Store) EachMessage(ctx context.Context, rows []Row, visit func(Row, message.Message) error) error {
	const bytesAtOnce = 4 << 20
	for len(rows) > 0 {
		ids, size := []int64{rows[0].ID}, rows[0].Size
		for len(ids) < min(len(rows), maxBatch) && size+rows[len(ids)].Size <= bytesAtOnce {
			size += rows[len(ids)].Size
			ids = append(ids, rows[len(ids)].ID)
		}
		found, err := s.Messages(ctx, ids)
		if err != nil {
			return err
		}
		for _, row := range rows[:len(ids)] {
			if m, exists := found[row.ID]; exists {
				if err := visit(row, m); err != nil {
					return err
				}
			}
		}
		rows = rows[len(ids):]
	}
	return nil
}
