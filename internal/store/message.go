package store

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// State is where a message stands.
type State string

// The states of a message. docs/architecture.md has the diagram.
const (
	Waiting    State = "waiting"   // on the backout queue
	Retried    State = "retried"   // sent, and not seen since
	Recovered  State = "recovered" // not back, and probably read
	Gone       State = "gone"      // left the backout queue, and boqd has no record of taking it
	Poison     State = "poison"
	DeadLetter State = "dead-letter"
	Expired    State = "expired" // unhandled past its retention, and kept
	Replayed   State = "replayed"
	Discarded  State = "discarded"
	Superseded State = "superseded" // replaced by an edited copy

	// replayRecovered is stored for a recovered message that was once parked. It is shown as Recovered,
	// and filters find it both as that and as Replayed.
	replayRecovered State = "replay-recovered"
)

// States lists the states in the order of a message's life.
var States = []State{Waiting, Retried, Recovered, Gone, Poison, DeadLetter, Expired, Replayed, Discarded, Superseded}

var (
	unhandledStates = []State{Poison, DeadLetter}
	handledStates   = []State{Replayed, replayRecovered, Discarded, Superseded}
	parkedStates    = slices.Concat(unhandledStates, []State{Expired}, handledStates)
	everyState      = slices.Concat([]State{Waiting, Retried, Recovered, Gone}, parkedStates)
)

// IsParked reports whether every message in the state has its data stored.
func (s State) IsParked() bool { return slices.Contains(parkedStates, s) }

// stored returns the values of the state column that a state stands for.
func (s State) stored() []State {
	if s == Replayed || s == Recovered {
		return []State{s, replayRecovered}
	}
	return []State{s}
}

// Row is a message's record, without its data.
type Row struct {
	ID int64 `json:"id"`
	QueueRef
	State State `json:"state"`
	Facts
	Budget
	Reason        string    `json:"reason"`
	Detail        string    `json:"detail,omitempty"`
	Rule          string    `json:"rule,omitempty"`
	NextAttemptAt time.Time `json:"next_attempt_at,omitzero"` // of a waiting message, where only its delay holds it
	ParkedAt      time.Time `json:"parked_at,omitzero"`
	ChangedAt     time.Time `json:"changed_at"` // when it entered its state
	HasData       bool      `json:"has_data"`   // it has been parked, so its bytes are stored
	HasExpiry     bool      `json:"has_expiry"` // the sender set one
	Held          bool      `json:"held"`
	Unconfirmed   bool      `json:"unconfirmed"`
	CameBackAt    time.Time `json:"came_back_at,omitzero"` // after its last replay
	EditedFrom    int64     `json:"edited_from,omitempty"`

	listedAt    time.Time
	addressedTo string
}

const rowColumns = `p.id, q.id, q.queue_manager, q.name,
	CASE WHEN p.state = 'replay-recovered' THEN 'recovered' ELSE p.state END,
	p.key_hash, p.key, p.order_number, p.type, p.application, p.msg_id, p.correl_id, p.size, p.sha256,
	p.attempts, p.first_seen_at, p.retry_times, p.reason, p.detail, p.rule, p.due_at,
	CASE WHEN p.parked_as = '' THEN 0 ELSE p.listed_at END, p.changed_at, p.parked_as <> '', p.expiry >= 0, p.held,
	EXISTS (SELECT 1 FROM unconfirmed u WHERE u.message_id = p.id), p.came_back_at, p.edited_from, p.listed_at, p.addressed_to`

func (r *Row) fields() []any {
	return []any{
		&r.ID, &r.QueueID, &r.QueueManager, &r.Queue, &r.State,
		scanInto(r.KeyHash[:]), &r.Key, &r.OrderNumber, &r.Type, &r.Application,
		(*[]byte)(&r.MsgID), (*[]byte)(&r.CorrelID), &r.Size, (*[]byte)(&r.SHA256),
		&r.Attempts, scanTime(&r.FirstSeenAt), scanTimes(&r.RetryTimes), &r.Reason, &r.Detail, &r.Rule, scanTime(&r.NextAttemptAt),
		scanTime(&r.ParkedAt), scanTime(&r.ChangedAt), &r.HasData, &r.HasExpiry, &r.Held,
		&r.Unconfirmed, scanTime(&r.CameBackAt), &r.EditedFrom, scanTime(&r.listedAt), &r.addressedTo,
	}
}

// Row returns one message's record.
func (s *Store) Row(ctx context.Context, id int64) (Row, error) {
	var row Row
	query := sqlf(`SELECT `+rowColumns+` FROM message p JOIN queue q ON q.id = p.queue_id WHERE p.id = ? AND ?`, id, s.visible("q.id"))
	if err := s.get(ctx, query, row.fields()...); err != nil {
		return row, fmt.Errorf("message %d: %w", id, err)
	}
	return row, nil
}
