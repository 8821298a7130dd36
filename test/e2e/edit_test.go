//go:build ibmmq && !containers

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/message"
	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

func TestOriginalOfAnEditIsNeverSent(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		l := newParked(t, engine, []message.Message{event("ORIGINAL"), event("DISCARDED")})
		original := idOfOrder(l.Program, "ORIGINAL")
		l.Run("discard", idOfOrder(l.Program, "DISCARDED"))
		l.Run("edit", original, "--body", writeFile(t, event("MENDED").Data))
		l.Run("run", "--once")

		l.Run("restore", "--state", "discarded", "--all")
		l.replayAll()
		l.Run("run", "--once")
		require.Equal(t, []string{"MENDED", "DISCARDED"}, ordersIn(l.MQ.Drain(rig.REQ)))
		assert.Equal(t, "superseded", rowByID(l.Program, original).State)

		for _, command := range [][]string{
			{"discard", original},
			{"restore", original},
			{"replay", original},
			{"edit", original, "--body", writeFile(t, event("MENDED-AGAIN").Data)},
		} {
			_, err := tryCommand(l.Program, command...)
			assert.Error(t, err, command[0])
		}
		l.Run("run", "--once")
		assert.Empty(t, ordersIn(l.MQ.Drain(rig.REQ)))
		assert.Equal(t, "superseded", rowByID(l.Program, original).State)
	})
}
