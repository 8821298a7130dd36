package reprocess

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"boqd/internal/fault"
	"boqd/internal/store"
)

// notice raises or clears something that operators should know but that blocks no work. It is logged once.
func (w *Worker) notice(id string, f *fault.Fault, applies bool) {
	switch _, known := w.notices[id]; {
	case !applies:
		delete(w.notices, id)
	case !known:
		if w.notices == nil {
			w.notices = map[string]*fault.Fault{}
		}
		if !slices.ContainsFunc(w.currentNotices(), func(told *fault.Fault) bool { return fault.Same(told, f) }) {
			w.Logger.Warn("needs attention", "cause", f.Cause, "advice", f.Advice, "detail", f.Detail)
		}
		w.notices[id] = f
	}
}

func (w *Worker) currentNotices() []*fault.Fault {
	sorted := slices.SortedFunc(maps.Values(w.notices), func(a, b *fault.Fault) int { return strings.Compare(a.Cause, b.Cause) })
	return slices.CompactFunc(sorted, fault.Same)
}

// FaultOf words any error of a worker. What did not come from MQ came from the database.
func FaultOf(err error) *fault.Fault {
	if f, ok := errors.AsType[*fault.Fault](err); ok || err == nil {
		return f
	}
	return store.Fault(err)
}
