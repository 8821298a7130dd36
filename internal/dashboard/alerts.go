package dashboard

import (
	"slices"

	"boqd/internal/fault"
	"boqd/internal/store"
)

// stoppage is the queues that one kind of fault blocks or, with no fault, that have no instance.
type stoppage struct {
	First  queueRow
	Queues int
}

// stoppagesOf says each cause once, since one queue manager's outage blocks all of its queues.
func stoppagesOf(rows []queueRow) []stoppage {
	type cause struct {
		kind     fault.Kind
		mqReason int
	}
	var stoppages []stoppage
	places := map[cause]int{}
	for _, row := range rows {
		var c cause
		if row.State == store.Blocked {
			c = cause{row.Fault.Kind, row.Fault.Reason}
		} else if row.State != store.NoInstance {
			continue
		}
		if _, isKnown := places[c]; !isKnown {
			places[c] = len(stoppages)
			stoppages = append(stoppages, stoppage{First: row})
		}
		stoppages[places[c]].Queues++
	}
	return stoppages
}

// instanceNotice is what some instances say about their settings.
type instanceNotice struct {
	Fault     *fault.Fault
	Instances []string
}

// noticesOf gives each notice once, though an instance reports it with each of its queues, and so do its replicas.
func noticesOf(rows []queueRow) []instanceNotice {
	var notices []instanceNotice
	for _, row := range rows {
		for _, instance := range row.Instances {
			for _, f := range instance.Notices {
				notices = withNotice(notices, f, instance.ID)
			}
		}
	}
	return notices
}

func withNotice(notices []instanceNotice, f *fault.Fault, instance string) []instanceNotice {
	at := slices.IndexFunc(notices, func(n instanceNotice) bool { return fault.Same(n.Fault, f) && n.Fault.Detail == f.Detail })
	if at < 0 {
		return append(notices, instanceNotice{f, []string{instance}})
	}
	if !slices.Contains(notices[at].Instances, instance) {
		notices[at].Instances = append(notices[at].Instances, instance)
	}
	return notices
}
