package store

import (
	"context"
	"math"
	"time"

	"boqd/internal/fault"
	"boqd/internal/message"
)

// EventType says what happened.
type EventType string

// The types of event. The first group can be sent to webhooks.
const (
	MessagesParked   EventType = "messages.parked"
	JobFinished      EventType = "job.finished"
	QueueBlocked     EventType = "queue.blocked"
	QueueRecovered   EventType = "queue.recovered"
	RowsExpiring     EventType = "rows.expiring"
	RowsExpired      EventType = "rows.expired"
	JobPaused        EventType = "job.paused"
	DatabaseRestored EventType = "database.restored"

	MessagesDeleted  EventType = "messages.deleted"
	QueueForgotten   EventType = "queue.forgotten"
	QueueRecounted   EventType = "queue.recounted"
	SettingsReloaded EventType = "settings.reloaded"
	QueuePaused      EventType = "queue.paused"
	QueueResumed     EventType = "queue.resumed"
	PassRequested    EventType = "pass.requested"
	JobCreated       EventType = "job.created"
	JobResumed       EventType = "job.resumed"
	JobCancelled     EventType = "job.cancelled"
	JobResolved      EventType = "job.resolved"
	MessageEdited    EventType = "message.edited"
	MessageExported  EventType = "messages.exported"
)

// routine events are for webhooks only: the audit log leaves them out, and they expire.
const routine = `e.type IN ('messages.parked', 'rows.expiring')`

// Actor is who asked for something, and why. The zero Actor is boqd itself.
type Actor struct {
	Name string `json:"actor"`
	Note string `json:"note,omitempty"`
}

func (a Actor) printable() Actor {
	return Actor{message.Printable(a.Name, maxName), message.Printable(a.Note, maxDetail)}
}

// EventData holds the particulars of an event. Only Deleted has anything from a message, and no webhook gets that.
type EventData struct {
	Kind      JobKind      `json:"kind,omitempty"`
	State     JobState     `json:"state,omitempty"`
	Status    JobStatus    `json:"status,omitempty"` // why boqd itself paused a job
	Outcome   MemberState  `json:"outcome,omitempty"`
	Messages  int          `json:"messages,omitempty"`
	Succeeded int          `json:"succeeded,omitempty"`
	Failed    int          `json:"failed,omitempty"`
	Cancelled int          `json:"cancelled,omitempty"`
	Expired   int          `json:"expired,omitempty"`
	Unhandled int          `json:"unhandled,omitempty"` // of the messages that retention deleted
	Jobs      int          `json:"jobs,omitempty"`      // that a restore left paused
	Deleted   []Deleted    `json:"deleted,omitempty"`
	Entries   int          `json:"entries,omitempty"`
	MessageID int64        `json:"message_id,omitempty"`
	Settings  []string     `json:"settings,omitempty"` // the names of those that changed
	Format    string       `json:"format,omitempty"`
	Fault     *fault.Fault `json:"fault,omitempty"`
}

// Deleted is what remains of a deleted message.
type Deleted struct {
	ID          int64  `json:"id"`
	OrderNumber string `json:"order_number"`
	SHA256      Hex    `json:"sha256"`
}

// Event is one line of the audit log.
type Event struct {
	ID int64 `json:"id"`
	QueueRef
	At   time.Time `json:"at"`
	Type EventType `json:"type"`
	Actor
	JobID int64     `json:"job_id,omitempty"`
	Data  EventData `json:"data"`
}

const selectEvent = `
	SELECT e.id, q.id, q.queue_manager, q.name, e.at, e.type, e.actor, e.note, e.job_id, e.data
	FROM event e CROSS JOIN queue q WHERE q.id = e.queue_id `

func (e *Event) fields() []any {
	return []any{&e.ID, &e.QueueID, &e.QueueManager, &e.Queue, scanTime(&e.At), &e.Type, &e.Name, &e.Note, &e.JobID, scanJSON(&e.Data)}
}

func (tx *txn) addEvent(kind EventType, by Actor, jobID int64, data EventData) {
	by = by.printable()
	tx.exec(`INSERT INTO event (queue_id, at, type, actor, note, job_id, data) VALUES (?, ?, ?, ?, ?, ?, ?)`,
		tx.queueID, tx.now, kind, by.Name, by.Note, jobID, jsonText(data))
}

// AddEvent records something that changed nothing else in the store.
func (s *Store) AddEvent(ctx context.Context, queueID int64, kind EventType, by Actor, data EventData) error {
	return s.write(ctx, queueID, func(tx *txn) error {
		tx.addEvent(kind, by, 0, data)
		return nil
	})
}

// Audit returns events newest first, starting below the id before; 0 starts at the newest.
func (s *Store) Audit(ctx context.Context, before int64, limit int) ([]Event, error) {
	return all(ctx, s.session,
		sqlf(selectEvent+`AND e.id < ? AND ? AND NOT `+routine+` ORDER BY e.id DESC LIMIT ?`, orNewest(before), s.visible("e.queue_id"), limit), (*Event).fields)
}

func orNewest(before int64) int64 {
	if before == 0 {
		return math.MaxInt64
	}
	return before
}
