//go:build ibmmq && !containers

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

func TestJobsRunOnAShortSchedule(t *testing.T) {
	t.Parallel()
	l := newParked(t, storetest.SQLite, events(3))
	l.With(rig.Settings{"Schedule": often}).Daemon()
	// The timeout ends the wait for a job that never gets a turn.
	stderr, err := tryCommand(l.Program, "replay", "--state", "poison", "--all", "--wait", "--timeout", "10s")
	assert.NoError(t, err, stderr)
	assert.Equal(t, ordersIn(events(3)), ordersIn(l.receive()))
}
