package daemon

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"boqd/internal/config"
	"boqd/internal/fault"
	"boqd/internal/mq"
)

// Quiet queues take turns on a few sessions, of two connections each. A turn that lasts stops counting
// and keeps its session, so that a deep or hung queue holds no other up.
const (
	maxTurns           = 12
	maxTurnsPerManager = 4 // so that one that does not answer cannot take them all
	turnPatience       = 2 * time.Second
)

// manager is a queue manager as one login reaches it.
type manager struct {
	turns *semaphore.Weighted
	// dialling guards the rest. One failed try answers for every queue, or 200 would lock the account at once.
	dialling *semaphore.Weighted
	failure  *dialError
	retry    backoff
}

// dialError is why there is no connection, and when the next try will be.
type dialError struct {
	error
	retryAt time.Time
}

func (e *dialError) Unwrap() error { return e.error }

func (c *connections) manager(l login) *manager {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.managers[l] == nil {
		c.managers[l] = &manager{turns: semaphore.NewWeighted(maxTurnsPerManager), dialling: semaphore.NewWeighted(1)}
	}
	return c.managers[l]
}

// awaitTurn returns the function that ends the turn.
func (c *connections) awaitTurn(ctx context.Context, s config.Settings) (end func(), err error) {
	m := c.manager(loginOf(s))
	if err := m.turns.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	if err := c.turns.Acquire(ctx, 1); err != nil {
		m.turns.Release(1)
		return nil, err
	}
	release := sync.OnceFunc(func() {
		c.turns.Release(1)
		m.turns.Release(1)
	})
	overdue := time.AfterFunc(turnPatience, release)
	return func() {
		overdue.Stop()
		release()
	}, nil
}

func (c *connections) dial(ctx context.Context, s config.Settings, watchdog *mq.Watchdog) (*mq.Session, error) {
	m := c.manager(loginOf(s))
	if err := m.dialling.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer m.dialling.Release(1)
	if m.failure != nil && time.Now().Before(m.failure.retryAt) {
		return nil, m.failure
	}
	c.makeRoom()
	session, err := Endpoint(s, c.connect).Dial(watchdog)
	if err != nil {
		c.endLoan(nil)
		m.failure = &dialError{err, time.Now().Add(m.retry.after(fault.Of(err)))}
		return nil, m.failure
	}
	m.failure, m.retry = nil, backoff{}
	return session, nil
}
