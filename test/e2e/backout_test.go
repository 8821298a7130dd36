//go:build ibmmq && !containers

package e2e

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"boqd/internal/message"
	"boqd/internal/mq/mqi"
	"boqd/internal/mq/sim"
	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

// A failed put leaves its get pending, and MQDISC commits. If MQBACK fails too, disconnecting destroys the message.
func TestNoDisconnectWhileABackoutHasFailed(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		l := newLedger(t, engine.URL(t), 1, nil)
		for round, failures := range []int32{1, 2, 3, 1000} {
			m := event(fmt.Sprint(failures, " failed backouts"))
			m.Descriptor.Persistence = message.NotPersistent // MQ itself backs out after a failed asynchronous put
			l.send(m)
			var backouts atomic.Int32
			l.MQ.Intercept(func(c sim.Call) sim.Fault {
				switch {
				case c.Verb == "MQPUT":
					return sim.Fault{Reason: mqi.QFull}
				case c.Verb == "MQBACK" && backouts.Add(1) <= failures:
					return sim.Fault{Reason: mqi.ResourceProblem}
				}
				return sim.Fault{}
			})
			require.Error(t, l.Start("run", "--once").Wait())
			require.Positive(t, backouts.Load())
			rig.Await(t, "the queue manager has seen the exit", func() bool { return l.MQ.OpenUnits() == 0 })
			require.Equal(t, tally{BOQ: 1, Consumer: round}, l.audit())

			l.MQ.Intercept(nil)
			l.Run("run", "--once")
			require.Equal(t, []message.Message{m}, l.receive())
		}
	})
}
