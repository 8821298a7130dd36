package sim

import "time"

// SetLatency adds call to every verb of a served client that waits for a reply, and commit on top of that to MQCMIT.
// Each reply says how long the stand-in must hold it back, since Go's own timers round up to a millisecond.
func (qm *QueueManager) SetLatency(call, commit time.Duration) {
	qm.mu.Lock()
	defer qm.mu.Unlock()
	qm.callLatency, qm.commitLatency = call, commit
}

func (qm *QueueManager) latencyOf(verb int32) time.Duration {
	qm.mu.Lock()
	defer qm.mu.Unlock()
	if verb == verbCommit {
		return qm.callLatency + qm.commitLatency
	}
	return qm.callLatency
}
