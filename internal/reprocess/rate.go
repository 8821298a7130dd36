package reprocess

import (
	"math"
	"time"
)

// retryAllowance is how many retries fit between two passes. The rest wait, so that a limited
// pass still reaches the end of the queue in time for messages that are about to expire.
func retryAllowance(perSecond int, interval time.Duration) int {
	if perSecond == 0 {
		return math.MaxInt
	}
	return max(int(float64(perSecond)*interval.Seconds()), 1)
}

// batchSize keeps a batch within a second of MaxRetriesPerSecond, so that jobs still get their turns.
func (p *pass) batchSize() int {
	if rate := p.worker.Settings.MaxRetriesPerSecond; rate > 0 && p.dispatcher.retriesLeft > 0 {
		return min(p.worker.Settings.BrowseBatchSize, rate)
	}
	return p.worker.Settings.BrowseBatchSize
}

// timeFor is how long some messages take at a rate, of which 0 is no limit.
func timeFor(messages, perSecond int) time.Duration {
	if perSecond == 0 {
		return 0
	}
	return time.Duration(messages) * time.Second / time.Duration(perSecond)
}
