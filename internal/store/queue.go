package store

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"boqd/internal/fault"
	"boqd/internal/route"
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
	AllowedQueues  []string    `json:"allowed_queues,omitempty"`
	Routes         route.Table `json:"routes,omitzero"`
	KeyStrategy    []string    `json:"key_strategy,omitempty"`
	KeyExpression  string      `json:"key_expression,omitempty"`
	UseKeyAsIt     bool        `json:"use_key_as_it"`
	EntryDays      int         `json:"entry_days"`
	PoisonDays     int         `json:"poison_days"`
	DeadLetterDays int         `json:"dead_letter_days"`
	// These say that unhandled messages are deleted after their days, and not kept as expired.
	DeletesPoison      bool `json:"deletes_poison"`
	DeletesDeadLetters bool `json:"deletes_dead_letters"`
	// OpenDashboard says that the queue's own instance shows it without a login.
	OpenDashboard bool `json:"open_dashboard"`
}

// PassSummary is what a pass found and did.
type PassSummary struct {
	At         time.Time `json:"at,omitzero"`
	Seconds    float64   `json:"seconds"`
	Complete   bool      `json:"complete"`
	Retried    int       `json:"retried"`
	Poison     int       `json:"poison"`
	DeadLetter int       `json:"dead_letter"`
	Discarded  int       `json:"discarded"`
	// Depth is the queue's at the end of the pass. It is the sum of the next three.
	Depth         int       `json:"depth"`
	Waiting       int       `json:"waiting"`
	Hidden        int       `json:"hidden"` // counted by MQ but not shown to the pass, as uncommitted puts are
	Unseen        int       `json:"unseen"` // arrived during the pass, or lay beyond where it was cut short
	OldestWaiting time.Time `json:"oldest_waiting,omitzero"`
}

// GuardState is what the outage guard is doing.
type GuardState string

// The guard is watching, unless it holds retries back or has had to let go.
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
	Rounds   []Round    `json:"rounds,omitempty"` // the latest passes that retried any, oldest first
	Depth    int        `json:"depth,omitempty"`  // the queue's, when the last pass began
}

// Round is the retries of one pass.
type Round struct {
	At      time.Time `json:"at"`
	Retries int       `json:"retries"`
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
	Backlog        Backlog        `json:"-"`
	LastTick       time.Time      `json:"-"`
	LastCompleteAt time.Time      `json:"-"`
	LastExpiryAt   time.Time      `json:"-"`
	// Readers says since when every pass has found a destination open for input.
	Readers map[string]time.Time `json:"-"`

	homesVersion string
}

// RequestQueueName is the configured name or else the derived one, which is empty until a pass has found it.
func (q Queue) RequestQueueName() string { return cmp.Or(q.Routes.RequestQueue, q.RequestQueue) }

const selectQueue = `
	SELECT id, queue_manager, name, profile, request_queue, paused, pass_requested, last_pass, last_good_at, guard, fault, notices,
		uid, lease_epoch, worker, backouts, backlog, last_tick, last_complete_at, last_expiry_at, readers, homes_version
	FROM queue `

func (q *Queue) fields() []any {
	return []any{
		&q.QueueID, &q.QueueManager, &q.Queue, scanJSON(&q.Profile), &q.RequestQueue, &q.Paused, &q.PassRequested,
		scanJSON(&q.LastPass), scanTime(&q.LastGoodPassAt), scanJSON(&q.Guard), scanJSON(&q.Fault), scanJSON(&q.Notices),
		&q.UID, &q.Epoch, &q.Worker, &q.Backouts, scanJSON(&q.Backlog), scanTime(&q.LastTick), scanTime(&q.LastCompleteAt),
		scanTime(&q.LastExpiryAt), scanJSON(&q.Readers), &q.homesVersion,
	}
}

func (tx *txn) queue() (q Queue) {
	tx.get(sqlf(selectQueue+`WHERE id = ?`, tx.queueID), q.fields()...)
	return q
}

// Register adds a queue if it is new. Its daemon passes replace, to publish its current profile.
func (s *Store) Register(ctx context.Context, queueManager, name string, profile Profile, replace bool) (Queue, error) {
	identity, err := s.identity(ctx)
	if err != nil {
		return Queue{}, err
	}
	var q Queue
	err = s.transact(ctx, func(tx *txn) error {
		tx.get(sqlf(`
			INSERT INTO queue (queue_manager, name, uid, profile, homes_version) VALUES (?, ?, ?, ?, ?)
			ON CONFLICT (queue_manager, name)
			DO UPDATE SET profile = CASE WHEN ? OR queue.forgotten THEN excluded.profile ELSE queue.profile END, forgotten = false
			RETURNING id`, queueManager, name, randomBytes(16), jsonText(profile), profile.Routes.Version(), replace), &tx.queueID)
		tx.checkForCopy(identity)
		q = tx.queue()
		return nil
	})
	return q, err
}

func (s *Store) queues(ctx context.Context, where statement) ([]Queue, error) {
	return all(ctx, s.session, sqlf(selectQueue+`WHERE NOT forgotten AND ? AND ? ORDER BY name, queue_manager`, s.visible("id"), where), (*Queue).fields)
}

// Queues returns every queue, by name.
func (s *Store) Queues(ctx context.Context) ([]Queue, error) { return s.queues(ctx, sqlf(`true`)) }

// Queue returns a queue by id.
func (s *Store) Queue(ctx context.Context, id int64) (Queue, error) {
	var q Queue
	err := s.get(ctx, sqlf(selectQueue+`WHERE id = ? AND ?`, id, s.visible("id")), q.fields()...)
	return q, err
}

// FindQueue returns the queue named QUEUE@QMGR, or QUEUE where that is unambiguous.
func (s *Store) FindQueue(ctx context.Context, name string) (Queue, error) {
	name = searchable(name)
	found, err := s.queues(ctx, sqlf(`(name = ? OR name || '@' || queue_manager = ?)`, name, name))
	switch {
	case err != nil:
		return Queue{}, err
	case len(found) == 0:
		return Queue{}, fmt.Errorf("queue %s: %w; a queue is in the database once boqd run has served it", name, ErrNotFound)
	case len(found) > 1:
		return Queue{}, Invalid("several queue managers have a queue %s: write it as %s", name, found[0].FullName())
	}
	return found[0], nil
}
