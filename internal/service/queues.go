package service

import (
	"context"
	"time"

	"boqd/internal/store"
)

// Only returns a session that sees one queue, named QUEUE or QUEUE@QMGR. Given no name, it returns s.
func (s *Session) Only(ctx context.Context, queue string) (*Session, error) {
	if queue == "" {
		return s, nil
	}
	q, err := s.db.FindQueue(ctx, queue)
	if err != nil {
		return nil, err
	}
	narrowed := *s
	narrowed.db = s.db.Only([]int64{q.QueueID})
	return &narrowed, nil
}

// Overview returns every queue with its state and counts, by name.
func (s *Session) Overview(ctx context.Context) ([]store.QueueStatus, error) {
	statuses, err := s.db.Overview(ctx)
	for _, status := range statuses {
		s.hideGuardedNotices(status.Instances)
	}
	return statuses, err
}

// hideGuardedNotices keeps an instance's notices behind its login: they quote its settings, which may name guarded queues.
func (s *Session) hideGuardedNotices(instances []store.Instance) {
	for i, instance := range instances {
		if s.principal.Anonymous && !instance.OpenDashboard {
			instances[i].Notices = nil
		}
	}
}

// QueueRefs names every queue, in order.
func (s *Session) QueueRefs(ctx context.Context) ([]store.QueueRef, error) {
	return s.db.QueueRefs(ctx)
}

// Queues returns every queue without its counts, by name.
func (s *Session) Queues(ctx context.Context) ([]store.Queue, error) { return s.db.Queues(ctx) }

// Status returns one queue of the overview, named QUEUE or QUEUE@QMGR.
func (s *Session) Status(ctx context.Context, queue string) (store.QueueStatus, error) {
	q, err := s.db.FindQueue(ctx, queue)
	if err != nil {
		return store.QueueStatus{}, err
	}
	status, err := s.db.Status(ctx, q.QueueID)
	s.hideGuardedNotices(status.Instances)
	return status, err
}

// Activity returns what a queue's passes did in its last points stretches of time.
func (s *Session) Activity(ctx context.Context, queue string, step time.Duration, points int) ([]store.Activity, error) {
	q, err := s.db.FindQueue(ctx, queue)
	if err != nil {
		return nil, err
	}
	return s.db.Activity(ctx, q.QueueID, step, points)
}

// Reports sums a period for one queue or, given no name, for each.
func (s *Session) Reports(ctx context.Context, queue string, since, until time.Time) ([]store.Report, error) {
	if !until.IsZero() && !since.Before(until) {
		return nil, store.Invalid("since must be before until")
	}
	narrowed, err := s.Only(ctx, queue)
	if err != nil {
		return nil, err
	}
	return narrowed.db.Reports(ctx, since, until)
}

// Audit returns events newest first, starting below the id before; 0 starts at the newest.
func (s *Session) Audit(ctx context.Context, before int64, limit int) ([]store.Event, error) {
	return s.db.Audit(ctx, before, limit)
}

// Pause stops a queue's retries and replays.
func (s *Session) Pause(ctx context.Context, queue, note string) error {
	return s.act(note, func(by store.Actor) error { return s.db.SetPaused(ctx, queue, true, by) })
}

// Resume lets a paused queue go on.
func (s *Session) Resume(ctx context.Context, queue, note string) error {
	return s.act(note, func(by store.Actor) error { return s.db.SetPaused(ctx, queue, false, by) })
}

// RequestPass asks a queue's worker for a pass now.
func (s *Session) RequestPass(ctx context.Context, queue, note string) error {
	return s.act(note, func(by store.Actor) error { return s.db.RequestPass(ctx, queue, by) })
}

// Forget removes a queue that has no parked message and no running instance.
func (s *Session) Forget(ctx context.Context, queue, note string) error {
	return s.act(note, func(by store.Actor) error { return s.db.Forget(ctx, queue, by) })
}

// Recount rebuilds the tallies that pages count from.
func (s *Session) Recount(ctx context.Context, note string) error {
	return s.act(note, func(by store.Actor) error { return s.db.Recount(ctx, by) })
}
