//go:build ibmmq && !containers

package rig_test

import (
	"bytes"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"

	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

func TestPeakMemoryIsTheProcessesOwn(t *testing.T) {
	ballast := bytes.Repeat([]byte{1}, 300<<20)
	r := rig.New(t, storetest.SQLite.URL(t), nil)
	daemon := r.Daemon()
	rig.Await(t, "it has opened its queue", func() bool { return r.MQ.Counts().Browses > 0 })
	daemon.Stop()
	assert.Greater(t, daemon.PeakMemory(), int64(5<<20))
	assert.Less(t, daemon.PeakMemory(), int64(len(ballast)/2))
	runtime.KeepAlive(ballast)
}
