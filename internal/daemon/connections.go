package daemon

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"boqd/internal/config"
	"boqd/internal/mq"
	"boqd/internal/mq/mqi"
)

// maxSessions is the number beyond which an idle session is closed.
const maxSessions = 15

// loan is a session that one queue is using, or was the last to use.
type loan struct {
	*mq.Session
	login login
	// The queues that it was last set up for, as they are configured.
	backoutQueue, requestQueue string
}

// connections lends sessions to queues.
type connections struct {
	connect mqi.Connect
	turns   *semaphore.Weighted
	closing sync.WaitGroup

	mu       sync.Mutex
	managers map[login]*manager
	idle     []*loan // longest idle first
	lent     int
}

func newConnections(connect mqi.Connect) *connections {
	return &connections{connect: connect, turns: semaphore.NewWeighted(maxTurns), managers: map[login]*manager{}}
}

// borrow returns a session for a queue, which must then be given back or written off.
func (c *connections) borrow(ctx context.Context, s config.Settings, watchdog *mq.Watchdog) (*loan, error) {
	l := c.takeIdle(loginOf(s))
	if l == nil {
		session, err := c.dial(ctx, s, watchdog)
		if err != nil {
			return nil, err
		}
		return &loan{session, loginOf(s), s.BackoutQueueName, s.QueueName}, nil
	}
	l.Watch(watchdog)
	if l.backoutQueue != s.BackoutQueueName || l.requestQueue != s.QueueName { // else it keeps the request queue that it has derived
		l.backoutQueue, l.requestQueue = s.BackoutQueueName, s.QueueName
		l.BackoutQueue, l.RequestQueue = s.BackoutQueueName, s.QueueName
	}
	return l, nil
}

func (c *connections) takeIdle(wanted login) *loan {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, l := range slices.Backward(c.idle) {
		if l.login == wanted {
			c.idle = slices.Delete(c.idle, i, i+1)
			c.lent++
			return l
		}
	}
	return nil
}

// makeRoom counts a new session. It waits only a little for the sessions that it closes, since their queue manager may not answer.
func (c *connections) makeRoom() {
	c.mu.Lock()
	c.lent++
	closing := c.trim()
	c.mu.Unlock()
	patience := time.After(turnPatience / 2)
	for _, closed := range closing {
		select {
		case <-closed:
		case <-patience:
			return
		}
	}
}

// giveBack takes a session that has no unit of work open.
func (c *connections) giveBack(l *loan) {
	l.Watch(nil)
	c.endLoan(l)
}

// writeOff is for a session that was lost, which its borrower closes. The idle ones of its login have probably gone the same way.
func (c *connections) writeOff(l *loan) {
	c.endLoan(nil)
	c.closeIdle(func(idle *loan) bool { return idle.login == l.login })
}

func (c *connections) endLoan(returned *loan) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lent--
	if returned != nil {
		c.idle = append(c.idle, returned)
	}
	c.trim()
}

// trim needs the mutex. It closes the sessions that are too many, or whose login is no longer in the settings.
func (c *connections) trim() []chan struct{} {
	surplus := c.lent + len(c.idle) - maxSessions
	return c.closeWhere(func(l *loan) bool {
		surplus--
		return surplus >= 0 || c.managers[l.login] == nil
	})
}

// keepOnly forgets the logins that no queue has.
func (c *connections) keepOnly(queues []assignment) {
	inUse := map[login]bool{}
	for _, q := range queues {
		inUse[loginOf(q.settings)] = true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.managers, func(l login, _ *manager) bool { return !inUse[l] })
	c.trim()
}

func (c *connections) closeIdle(unwanted func(*loan) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closeWhere(unwanted)
}

// closeWhere needs the mutex. It does not wait, but returns channels that say when each session is closed.
func (c *connections) closeWhere(unwanted func(*loan) bool) (closing []chan struct{}) {
	var kept []*loan
	for _, l := range c.idle {
		if !unwanted(l) {
			kept = append(kept, l)
			continue
		}
		closed := make(chan struct{})
		closing = append(closing, closed)
		c.closing.Go(func() {
			defer close(closed)
			_ = l.Close() // with no unit of work open it cannot fail
		})
	}
	c.idle = kept
	return closing
}

func (c *connections) close() {
	c.closeIdle(func(*loan) bool { return true })
	c.closing.Wait()
}
