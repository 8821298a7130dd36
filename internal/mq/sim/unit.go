package sim

import "boqd/internal/mq/mqi"

// unit is a unit of work. Its messages are on no queue's index, and so hidden from everyone.
type unit struct {
	gets, puts []*entry
	doomed     bool // it can only be backed out
}

func (u *unit) size() int { return len(u.gets) + len(u.puts) }

// store puts a message, within u unless that is nil.
func (u *unit) store(e *entry) {
	if u == nil {
		e.queue.insert(e)
		return
	}
	e.queue.uncommittedPuts++
	u.puts = append(u.puts, e)
}

// take gets a message, within u unless that is nil.
func (u *unit) take(e *entry) {
	e.queue.remove(e)
	if u != nil {
		u.gets = append(u.gets, e)
	}
}

// admit says whether one more get or put, and the report it may fire, can join u.
func (u *unit) admit(withReport bool, limit int) outcome {
	needed := 1
	if withReport {
		needed++
	}
	if u != nil && u.size()+needed > limit {
		return failed(mqi.SyncpointLimitReached)
	}
	return outcome{}
}

func (u *unit) commit() outcome {
	if u.doomed {
		u.back(true)
		return warned(mqi.BackedOut)
	}
	for _, e := range u.puts {
		e.queue.uncommittedPuts--
		e.queue.insert(e)
	}
	*u = unit{}
	return outcome{}
}

func (u *unit) back(counted bool) {
	for _, e := range u.puts {
		e.queue.uncommittedPuts--
	}
	for _, e := range u.gets {
		if counted {
			e.Descriptor.BackoutCount++
		}
		e.queue.insert(e)
	}
	*u = unit{}
}
