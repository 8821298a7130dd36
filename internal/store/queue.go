package store

import (
	"context"
	"fmt"
	"time"

	"boqd/internal/fault"
)

// QueueRef names a backout queue.
type QueueRef struct {
	QueueID      int64  `json:"-"`
	QueueManager string `json:"queue_manager"`
	Queue        string `json:"queue"`
}

// FullName is QUEUE@QMGR, which FindQueue and filters accept.
func (q QueueRef) FullName() string { return q.Queue + "@" + q.QueueManager }

// Profile is the part of a queue's settings that other instances need to show and operate it.
type Profile struct {
	AllowedQueues  []string `json:"allowed_queues,omitempty"`
	KeyStrategy    []string `json:"key_strategy,omitempty"`
	KeyExpression  string   `json:"key_expression,omitempty"`
	UseKeyAsIt     bool     `json:"use_key_as_it"`
	EntryDays      int      `json:"entry_days"`
	PoisonDays     int      `json:"poison_days"`
	DeadLetterDays int      `json:"dead_letter_days"`
}

// PassSummary is what a pass found and did.
type PassSummary struct {
	At            time.Time `json:"at,omitzero"`
	Seconds       float64   `json:"seconds"`
	Complete      bool      `json:"complete"`
	Retried       int       `json:"retried"`
	Poison        int       `json:"poison"`
	DeadLetter    int       `json:"dead_letter"`
	Discarded     int       `json:"discarded"`
	Waiting       int       `json:"waiting"`
	Depth         int       `json:"depth"` // at the end of the pass, without receipts
	OldestWaiting time.Time `json:"oldest_waiting,omitzero"`
}

// GuardState is what the outage guard is doing.
type GuardState string

// The guard is watching, unless it holds retries back or has let go after its longest hold.
const (
	GuardWatching GuardState = ""
	GuardHolding  GuardState = "holding"
	GuardLetGo    GuardState = "let-go"
)

// Guard is the outage guard's memory.
type Guard struct {
	State    GuardState `json:"state,omitempty"`
	Since    time.Time  `json:"since,omitzero"`
	Sample   int        `json:"sample,omitempty"` // the retries that it last judged by
	Returned int        `json:"returned,omitempty"`
}

// Queue is a backout queue's row.
type Queue struct {
	QueueRef
	Profile
	RequestQueue   string         `json:"request_queue"`
	Paused         bool           `json:"paused"`
	PassRequested  bool           `json:"pass_requested"`
	LastPass       PassSummary    `json:"last_pass"`
	LastGoodPassAt time.Time      `json:"last_good_pass_at,omitzero"`
	Guard          Guard          `json:"guard"`
	Fault          *fault.Fault   `json:"fault,omitempty"`
	Notices        []*fault.Fault `json:"notices,omitempty"`
	UID            []byte         `json:"-"`
	Epoch          int64          `json:"-"`
	Worker         string         `json:"-"`
	Backouts       bool           `json:"-"` // some message on it may have a BackoutCount above zero
	LastTick       time.Time      `json:"-"`
	LastCompleteAt time.Time      `json:"-"`
	LastExpiryAt   time.Time      `json:"-"`
}

const selectQueue = `
	SELECT id, queue_manager, name, profile, request_queue, paused, pass_requested, last_pass, last_good_at, guard,
		fault, notices, uid, epoch, worker, backouts, last_tick, last_complete_at, last_expiry_at
	FROM queue `

func (q *Queue) fields() []any {
	return []any{
		&q.QueueID, &q.QueueManager, &q.Queue, scanJSON(&q.Profile), &q.RequestQueue, &q.Paused, &q.PassRequested,
		scanJSON(&q.LastPass), scanTime(&q.LastGoodPassAt), scanJSON(&q.Guard), scanJSON(&q.Fault), scanJSON(&q.Notices),
		&q.UID, &q.Epoch, &q.Worker, &q.Backouts, scanTime(&q.LastTick), scanTime(&q.LastCompleteAt), scanTime(&q.LastExpiryAt),
	}
}

func (tx *txn) queue() (q Queue) {
	tx.get(sqlf(selectQueue+`WHERE id = ?`, tx.queueID), q.fields()...)
	return q
}

// Register adds a queue if it is new. Its daemon passes replace, to publish its current profile.
func (s *Store) Register(ctx context.Context, queueManager, name string, profile Profile, replace bool) (q Queue, err error) {
	err = s.transact(ctx, func(tx *txn) error {
		tx.get(sqlf(`
			INSERT INTO queue (queue_manager, name, uid, profile) VALUES (?, ?, ?, ?)
			ON CONFLICT (queue_manager, name) DO UPDATE SET profile = CASE WHEN ? THEN excluded.profile ELSE queue.profile END
			RETURNING id`, queueManager, name, randomBytes(16), jsonText(profile), replace), &tx.queueID)
		q = tx.queue()
		return nil
	})
	return q, err
}

// Queue returns a queue by id.
func (s *Store) Queue(ctx context.Context, id int64) (q Queue, err error) {
	err = s.get(ctx, sqlf(selectQueue+`WHERE id = ?`, id), q.fields()...)
	return q, err
}

// FindQueue returns the queue named QUEUE@QMGR, or QUEUE where that is unambiguous.
func (s *Store) FindQueue(ctx context.Context, name string) (Queue, error) {
	name = searchable(name)
	found, err := all(ctx, s.session, sqlf(selectQueue+`WHERE name = ? OR name || '@' || queue_manager = ?`, name, name), (*Queue).fields)
	switch {
	case err != nil:
		return Queue{}, err
	case len(found) == 0:
		return Queue{}, fmt.Errorf("queue %s: %w", name, ErrNotFound)
	case len(found) > 1:
		return Queue{}, Invalid("several queue managers have a queue %s: write it as %s", name, found[0].FullName())
	}
	return found[0], nil
}

// SetPaused stops or resumes a queue's retries and replays.
func (s *Store) SetPaused(ctx context.Context, queue string, paused bool, by Actor) error {
	event := QueueResumed
	if paused {
		event = QueuePaused
	}
	return s.setFlag(ctx, queue, "paused", paused, event, by)
}

// RequestPass asks the queue's worker for a pass now.
func (s *Store) RequestPass(ctx context.Context, queue string, by Actor) error {
	return s.setFlag(ctx, queue, "pass_requested", true, PassRequested, by)
}

func (s *Store) setFlag(ctx context.Context, queue, flag string, value bool, event EventType, by Actor) error {
	q, err := s.FindQueue(ctx, queue)
	if err != nil {
		return err
	}
	return s.write(ctx, q.QueueID, func(tx *txn) error {
		if tx.exec(`UPDATE queue SET `+flag+` = ? WHERE id = ? AND `+flag+` <> ?`, value, q.QueueID, value) > 0 {
			tx.addEvent(event, by, 0, EventData{})
			if event == QueueResumed { // a pause does not count towards timeouts
				tx.exec(`UPDATE job SET progress_at = ? WHERE queue_id = ? AND finished_at = 0`, tx.now, q.QueueID)
			}
		}
		return nil
	})
}
