package daemon

import (
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"boqd/internal/fault"
)

// condition is the fault, if any, of something that can be at fault by itself.
// It logs when one begins, changes or ends, not at every try.
type condition struct {
	part     string
	logger   *slog.Logger
	onChange func()
	current  atomic.Pointer[fault.Fault]
}

func (c *condition) report(f *fault.Fault) {
	if fault.Same(c.current.Swap(f), f) {
		return
	}
	if f == nil {
		c.logger.Info("recovered", "part", c.part)
	} else {
		c.logger.Error("blocked", "part", c.part, "cause", f.Cause, "advice", f.Advice, "detail", f.Detail)
	}
	c.onChange()
}

func (c *condition) fault() *fault.Fault { return c.current.Load() }

// Besides the queues, which go by their names, these two tell whether the database works.
const (
	bySupervisor = "supervisor"
	byPoller     = "poller"
)

// health is what is wrong with the instance as a whole.
type health struct {
	prepared atomic.Bool   // the database has been migrated
	changed  chan struct{} // prompts a heartbeat
	database *condition

	mu      sync.Mutex
	failing map[string]bool // those whose last use of the database failed
	notices map[fault.Kind]*fault.Fault
}

func newHealth(logger *slog.Logger) *health {
	h := &health{changed: make(chan struct{}, 1), failing: map[string]bool{}, notices: map[fault.Kind]*fault.Fault{}}
	h.database = h.newCondition("database", logger)
	return h
}

func (h *health) newCondition(part string, logger *slog.Logger) *condition {
	return &condition{part: part, logger: logger, onChange: h.promptHeartbeat}
}

func (h *health) promptHeartbeat() { signal(h.changed) }

// reportDatabase keeps a fault until all that met it work again: with a full disk, reading still does.
func (h *health) reportDatabase(user string, f *fault.Fault) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if f != nil {
		h.failing[user] = true
	} else {
		delete(h.failing, user)
	}
	if f != nil || len(h.failing) == 0 {
		h.database.report(f)
	}
}

func (h *health) databaseFault() *fault.Fault { return h.database.fault() }

// setNotice reports whether the notice, which may be nil, is news.
func (h *health) setNotice(kind fault.Kind, notice *fault.Fault) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	earlier := h.notices[kind]
	if fault.Same(earlier, notice) && (notice == nil || notice.Detail == earlier.Detail) {
		return false
	}
	h.notices[kind] = notice
	h.promptHeartbeat()
	return true
}

func (h *health) notice(kind fault.Kind) *fault.Fault {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.notices[kind]
}

func (h *health) allNotices() []*fault.Fault {
	both := []*fault.Fault{h.notice(fault.SettingsRefused), h.notice(fault.RestartNeeded)}
	return slices.DeleteFunc(both, func(f *fault.Fault) bool { return f == nil })
}

// signal leaves a mark in a channel with room for one, unless one is there.
func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
