// Package sim is an IBM MQ queue manager in memory, for tests, benchmarks and the demo.
// Where IBM's documentation leaves room, it takes the reading that is hardest on its caller.
package sim

import (
	"crypto/rand"
	"sync"
	"time"

	"boqd/internal/mq/mqi"
)

// QueueManager is safe for concurrent use.
type QueueManager struct {
	name       string
	identifier string

	mu          sync.Mutex // guards what follows, and every queue and session
	spec        ManagerSpec
	queues      map[string]*queue
	sessions    map[*session]struct{} // live and orphaned
	stopped     bool
	restarts    uint32
	arrivals    uint64
	connections int

	now           func() time.Time
	intercept     func(Call) Fault
	keepOrphans   bool
	callLatency   time.Duration
	commitLatency time.Duration

	counts      Counts
	lastConnect connectRequest
}

// New returns a running queue manager with no queues.
func New(name string) *QueueManager {
	return &QueueManager{
		name:       name,
		identifier: rand.Text(),
		spec:       ManagerSpec{}.withDefaults(),
		queues:     map[string]*queue{},
		sessions:   map[*session]struct{}{},
		now:        time.Now,
	}
}

// SetClock replaces the clock behind expiry and put times. It must not call the queue manager.
func (qm *QueueManager) SetClock(now func() time.Time) {
	qm.mu.Lock()
	defer qm.mu.Unlock()
	qm.now = now
}

// Configure replaces the queue manager's settings.
func (qm *QueueManager) Configure(spec ManagerSpec) {
	qm.mu.Lock()
	defer qm.mu.Unlock()
	qm.spec = spec.withDefaults()
}

// Define creates a queue, or replaces its settings and keeps its messages.
func (qm *QueueManager) Define(name string, spec QueueSpec) {
	qm.mu.Lock()
	defer qm.mu.Unlock()
	qm.ensure(name).spec = spec.withDefaults()
}

// Delete removes a queue and its messages. Handles open on it get reason 2052.
func (qm *QueueManager) Delete(name string) {
	qm.mu.Lock()
	defer qm.mu.Unlock()
	if q := qm.queues[name]; q != nil {
		q.deleted = true
		delete(qm.queues, name)
	}
}

func (qm *QueueManager) ensure(name string) *queue {
	if qm.queues[name] == nil {
		qm.queues[name] = newQueue(name)
	}
	return qm.queues[name]
}

// base follows an alias. It returns nil if the alias leads nowhere.
func (qm *QueueManager) base(q *queue) *queue {
	if q.spec.AliasOf == "" {
		return q
	}
	return qm.queues[q.spec.AliasOf]
}

// Stop breaks every connection, backs out every unit of work and drops non-persistent messages.
// Tokens issued so far stop being valid, and connecting fails with reason 2059 until Start.
func (qm *QueueManager) Stop() {
	qm.mu.Lock()
	defer qm.mu.Unlock()
	qm.stopped = true
	qm.restarts++
	for s := range qm.sessions {
		s.unit.back(!qm.spec.SoftBackoutCount)
		s.end(mqi.ConnectionBroken)
	}
	for _, q := range qm.queues {
		q.dropNonPersistent()
	}
}

// Start ends a Stop.
func (qm *QueueManager) Start() {
	qm.mu.Lock()
	defer qm.mu.Unlock()
	qm.stopped = false
}
