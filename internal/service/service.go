// Package service is the only door through which commands, pages and the API reach the database.
//
// It decides what a principal may see and do, and holds every check, preview and confirmation,
// so that the front ends only read input and word results. They use the store's types, but none of its methods.
package service

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"boqd/internal/config"
	"boqd/internal/key"
	"boqd/internal/store"
)

// ErrNotOperator means that a viewer tried to act.
var ErrNotOperator = errors.New("only an operator can do this")

// Service is safe for concurrent use.
type Service struct {
	store *store.Store
	keys  key.Generator
	// ownQueues returns this instance's queues, each as QUEUE@QMGR.
	ownQueues func() []string
}

// New makes a service. keys is the program's own key generator, or nil.
func New(db *store.Store, keys key.Generator, ownQueues func() []string) *Service {
	return &Service{store: db, keys: keys, ownQueues: ownQueues}
}

// Open makes a service for a command, on the database that the settings name. Only given a queue to register
// does it create that database, or add the queue to it.
func Open(ctx context.Context, settings config.Settings, register *config.Settings, keys key.Generator, logger *slog.Logger) (*Service, error) {
	db, err := store.Open(settings.DatabaseURL.Reveal())
	if err != nil {
		return nil, err
	}
	err = db.Attach(ctx, logger)
	if register != nil && errors.Is(err, store.ErrNoDatabase) {
		err = db.Migrate(ctx, logger)
	}
	if register != nil && err == nil {
		_, err = db.Register(ctx, register.QueueManagerName, register.BackoutQueueName, Profile(*register), false)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return New(db, keys, settings.QueueNames), nil
}

// Close closes the database.
func (s *Service) Close() error { return s.store.Close() }

// Now is the time by the database's clock.
func (s *Service) Now() time.Time { return s.store.Now() }

// SessionKey returns the key with which all instances sign dashboard logins.
func (s *Service) SessionKey(ctx context.Context) ([]byte, error) { return s.store.SessionKey(ctx) }

// Principal is who is asking.
type Principal struct {
	Name       string // for the audit log
	IsOperator bool
	// Anonymous means that nobody signed in, which only an instance with no login allows.
	Anonymous bool
}

// Session is what one principal can see and do, for the length of a request or a command.
type Session struct {
	principal Principal
	db        *store.Store // in which only the principal's queues exist
	keys      key.Generator
	ownQueues func() []string
}

// For returns a principal's session.
func (s *Service) For(ctx context.Context, principal Principal) (*Session, error) {
	db := s.store
	if principal.Anonymous {
		var err error
		if db, err = s.openQueues(ctx); err != nil {
			return nil, err
		}
	}
	return &Session{principal: principal, db: db, keys: s.keys, ownQueues: s.ownQueues}, nil
}

// openQueues keeps an instance with no login from showing the queues that their own instances guard with one.
func (s *Service) openQueues(ctx context.Context) (*store.Store, error) {
	guarded, err := s.store.QueuesBehindLogin(ctx)
	if err != nil {
		return nil, err
	}
	own := s.ownQueues()
	return s.store.Within(ctx, func(q store.Queue) bool {
		return slices.Contains(own, q.FullName()) || q.OpenDashboard && !slices.Contains(guarded, q.QueueID)
	})
}

// actor names the principal in the audit log.
func (s *Session) actor(note string) store.Actor {
	return store.Actor{Name: s.principal.Name, Note: note}
}

// act runs a change if the principal is an operator.
func (s *Session) act(note string, change func(by store.Actor) error) error {
	if !s.principal.IsOperator {
		return ErrNotOperator
	}
	return change(s.actor(note))
}

type sessionKey struct{}

// NewContext lets a request carry its session to its handler.
func NewContext(ctx context.Context, s *Session) context.Context {
	return context.WithValue(ctx, sessionKey{}, s)
}

// From returns the session that NewContext put in ctx.
func From(ctx context.Context) *Session { return ctx.Value(sessionKey{}).(*Session) }
