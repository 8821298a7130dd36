//go:build ibmmq

package ibm

import (
	"runtime"
	"time"
)

// A goroutine that waits in C for the queue manager still holds one of Go's processors. If none is
// left over, or it has not yielded for 10 ms, the runtime takes that processor away and from then on
// polls every 20 µs. In a loop of MQI calls, that costs more CPU than all of boqd's own work.
const (
	yieldInterval = 5 * time.Millisecond
	minProcessors = 4 // two for a session's connections, and two for everything else
)

func reserveProcessors() {
	if runtime.GOMAXPROCS(0) < minProcessors {
		runtime.GOMAXPROCS(minProcessors)
	}
}

func (c *conn) yieldIfDue() {
	if time.Since(c.yieldedAt) > yieldInterval {
		runtime.Gosched()
		c.yieldedAt = time.Now()
	}
}
