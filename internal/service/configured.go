package service

import (
	"context"
	"slices"

	"boqd/internal/store"
)

// ConfiguredQueues returns the configured queues as QUEUE@QMGR, in the settings' order:
// those that are in the database, and those that no daemon has added to it yet.
func (s *Session) ConfiguredQueues(ctx context.Context) (known, unknown []string, err error) {
	queues, err := s.db.Queues(ctx)
	if err != nil {
		return nil, nil, err
	}
	stored := map[string]bool{}
	for _, q := range queues {
		stored[q.FullName()] = true
	}
	for _, name := range s.ownQueues() {
		if stored[name] {
			known = append(known, name)
		} else {
			unknown = append(unknown, name)
		}
	}
	return known, unknown, nil
}

// KeepToConfigured returns a session and a filter that together reach the configured queues and no others.
// It fails if the database has none of them, so that a mistake in the settings does not give an empty list.
func (s *Session) KeepToConfigured(ctx context.Context, f store.Filter) (*Session, store.Filter, error) {
	own := s.ownQueues()
	known, _, err := s.ConfiguredQueues(ctx)
	if err != nil {
		return nil, f, err
	}
	if len(own) == 1 || len(known) == 0 {
		f.Queue = own[0] // The store refuses a queue that it lacks, by name.
		return s, f, nil
	}
	db, err := s.db.Within(ctx, func(q store.Queue) bool { return slices.Contains(known, q.FullName()) })
	return s.on(db), f, err
}

// KeepTo returns a session in which only one queue exists, named QUEUE or QUEUE@QMGR. An empty name keeps all.
func (s *Session) KeepTo(ctx context.Context, queue string) (*Session, error) {
	if queue == "" {
		return s, nil
	}
	q, err := s.db.FindQueue(ctx, queue)
	if err != nil {
		return nil, err
	}
	return s.on(s.db.Only([]int64{q.QueueID})), nil
}

func (s *Session) on(view *store.Store) *Session {
	narrowed := *s
	narrowed.db = view
	return &narrowed
}
