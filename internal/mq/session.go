// Package mq browses, takes, puts and commits, above the MQI verbs, and knows what reason codes mean.
// Its errors carry a *fault.Fault.
package mq

import (
	"errors"
	"os"
	"strings"

	"boqd/internal/fault"
	"boqd/internal/mq/mqi"
)

// Endpoint says how to reach a backout queue.
type Endpoint struct {
	Connect      mqi.Connect
	Options      mqi.ConnectOptions
	TokenFile    string // read at each connect, because tokens are short-lived
	BackoutQueue string
	RequestQueue string // derived from BackoutQueue if empty
}

// Session is two connections to one queue manager: one browses while the other takes and puts.
type Session struct {
	Endpoint
	browsing, working *conn
	// ManagerID tells queue managers of one name apart. It is empty without authority to ask.
	ManagerID string
}

// Dial connects. The watchdog may be nil.
func (e Endpoint) Dial(watchdog *Watchdog) (*Session, error) {
	s := &Session{Endpoint: e}
	var browsingID string
	var err error
	if s.working, s.ManagerID, err = e.dial(watchdog); err == nil {
		s.browsing, browsingID, err = e.dial(watchdog)
	}
	if err == nil && browsingID != s.ManagerID {
		err = fault.New(fault.SplitConnections, e.Options.QueueManager, nil)
	}
	if err != nil {
		_ = s.Close() // no unit of work has begun, so it cannot fail
		return nil, err
	}
	return s, nil
}

func (e Endpoint) dial(watchdog *Watchdog) (c *conn, managerID string, err error) {
	options := e.Options
	if e.TokenFile != "" {
		token, err := os.ReadFile(e.TokenFile)
		if options.Token = strings.Trim(string(token), "\ufeff \t\r\n"); options.Token == "" {
			return nil, "", fault.New(fault.TokenUnreadable, e.TokenFile, err)
		}
	}
	c = &conn{manager: options.QueueManager, watchdog: watchdog}
	returned := watchdog.watch(c, connectPatience)
	c.verbs, err = e.Connect(options)
	if returned(); err != nil {
		return nil, "", connectFault(err, options.QueueManager)
	}
	attributes, err := c.inquireOnce(mqi.Object{}, mqi.QueueManagerIdentifier)
	if ConnectionLost(err) {
		return c, "", err
	}
	return c, attributes.Texts[mqi.QueueManagerIdentifier], nil
}

// Watch hands the session's calls to another watchdog, which may be nil.
func (s *Session) Watch(watchdog *Watchdog) {
	s.working.watchdog = watchdog
	s.browsing.watchdog = watchdog
}

// IsAtRest reports whether no unit of work is open, so that the session can serve another queue.
func (s *Session) IsAtRest() bool { return !s.working.inUnit && !s.browsing.inUnit }

// Close backs out and disconnects. If it fails, a unit of work may still be open, and
// disconnecting would commit it: call Close again later, or exit, which backs it out.
func (s *Session) Close() error {
	return errors.Join(s.working.close(), s.browsing.close())
}

// FindRequestQueue returns the configured name or, of X.REQ and X, the one that exists.
func (s *Session) FindRequestQueue() (string, error) {
	if s.RequestQueue != "" {
		return s.RequestQueue, nil
	}
	stem := s.BackoutQueue[:max(len(s.BackoutQueue)-len(".BOQ"), 0)]
	var existing []string
	for _, name := range []string{stem + ".REQ", stem} {
		err := s.CanOpen(mqi.Object{Queue: name}, mqi.OpenOutput)
		if ConnectionLost(err) {
			return "", err
		}
		if mqi.ReasonOf(err) != mqi.UnknownObjectName {
			existing = append(existing, name)
		}
	}
	if len(existing) != 1 {
		return "", fault.New(fault.RequestQueueUnknown, s.BackoutQueue, nil)
	}
	s.RequestQueue = existing[0]
	return s.RequestQueue, nil
}

// Object reads QUEUE or QUEUE@QMGR.
func (s *Session) Object(name string) mqi.Object {
	queue, manager, _ := strings.Cut(name, "@")
	if manager == s.Options.QueueManager {
		manager = ""
	}
	return mqi.Object{Queue: queue, QueueManager: manager}
}
