package reprocess

import (
	"log/slog"
	"maps"
	"slices"
	"strings"

	"boqd/internal/fault"
)

// notices are the things that operators should know, but that block no work.
type notices struct {
	logger   *slog.Logger
	bySource map[string]*fault.Fault
}

// set raises a source's notice or, given nil, clears it. A notice is logged once.
func (n *notices) set(source string, notice *fault.Fault) {
	if notice == nil {
		delete(n.bySource, source)
		return
	}
	if !slices.ContainsFunc(n.list(), func(told *fault.Fault) bool { return fault.Same(told, notice) }) {
		n.logger.Warn("needs attention", "cause", notice.Cause, "advice", notice.Advice, "detail", notice.Detail)
	}
	if n.bySource == nil {
		n.bySource = map[string]*fault.Fault{}
	}
	n.bySource[source] = notice
}

func (n *notices) list() []*fault.Fault {
	sorted := slices.SortedFunc(maps.Values(n.bySource), func(a, b *fault.Fault) int { return strings.Compare(a.Cause, b.Cause) })
	return slices.CompactFunc(sorted, fault.Same)
}
