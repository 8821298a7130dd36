package sim

import "time"

// SetLatency adds call to every verb that waits for a reply, and commit on top of that to MQCMIT.
func (qm *QueueManager) SetLatency(call, commit time.Duration) {
	qm.mu.Lock()
	defer qm.mu.Unlock()
	qm.callLatency, qm.commitLatency = call, commit
}

func (qm *QueueManager) latencyOf(call Call) time.Duration {
	switch {
	case call.Async:
		return 0
	case call.Verb == "MQCMIT":
		return qm.callLatency + qm.commitLatency
	}
	return qm.callLatency
}

// pacer takes what one wait overslept off the next, so that the mean is the latency asked for.
type pacer struct{ overslept time.Duration }

func (p *pacer) wait(d time.Duration) {
	if d <= 0 {
		return
	}
	d -= min(p.overslept, d/2)
	start := time.Now()
	sleep(d)
	p.overslept = time.Since(start) - d
}
