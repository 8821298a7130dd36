package mq

import (
	"sync"
	"time"

	"boqd/internal/fault"
)

// How long a call may take before it counts as hung. A connect waits out a TCP timeout
// for each address in its list, which is an outage and not a reason to restart.
const (
	callPatience    = time.Minute
	connectPatience = 10 * time.Minute
)

// Watchdog notices MQ calls that do not return; they cannot be cancelled. The zero value is ready.
type Watchdog struct {
	mu        sync.Mutex
	deadlines map[*conn]time.Time
}

// Hung returns a fault while some call is overdue.
func (w *Watchdog) Hung() *fault.Fault {
	w.mu.Lock()
	defer w.mu.Unlock()
	for c, deadline := range w.deadlines {
		if time.Now().After(deadline) {
			return fault.New(fault.Hung, c.manager, nil)
		}
	}
	return nil
}

func (w *Watchdog) watch(c *conn, patience time.Duration) (returned func()) {
	if w == nil {
		return func() {}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.deadlines == nil {
		w.deadlines = map[*conn]time.Time{}
	}
	w.deadlines[c] = time.Now().Add(patience)
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.deadlines, c)
	}
}
