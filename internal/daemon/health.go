package daemon

import (
	"log/slog"
	"sync"
	"sync/atomic"

	"boqd/internal/fault"
)

// part is something that can be at fault by itself.
type part string

const (
	partDatabase   part = "database"
	partConnection part = "connection"
	partCalls      part = "mq_calls"
	partQueue      part = "queues"
)

// health is this instance's faults. It logs when one begins, changes or ends, not at every try.
type health struct {
	logger   *slog.Logger
	prepared atomic.Bool   // the database has been migrated
	changed  chan struct{} // prompts a heartbeat

	mu     sync.Mutex
	faults map[part]*fault.Fault
}

func newHealth(logger *slog.Logger) *health {
	return &health{logger: logger, changed: make(chan struct{}, 1), faults: map[part]*fault.Fault{}}
}

func (h *health) report(p part, f *fault.Fault) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if fault.Same(h.faults[p], f) {
		return
	}
	if h.faults[p] = f; f == nil {
		h.logger.Info("recovered", "part", p)
	} else {
		h.logger.Error("blocked", "part", p, "cause", f.Cause, "advice", f.Advice, "detail", f.Detail)
	}
	select {
	case h.changed <- struct{}{}:
	default:
	}
}

func (h *health) fault(p part) *fault.Fault {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.faults[p]
}
