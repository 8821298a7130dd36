package reprocess_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/config"
	"boqd/internal/message"
	"boqd/internal/message/compose"
	"boqd/internal/mq/sim"
	"boqd/internal/reprocess"
	"boqd/internal/store"
)

func TestRetryDelaysStepUpAndTheLastRepeats(t *testing.T) {
	w := onSQLite(t, func(s *config.Settings) {
		s.RetryCount, s.RetryDelays = 4, []time.Duration{time.Minute, 2 * time.Minute, 5 * time.Minute}
	})
	w.add(event(1))
	var retriedAt []int
	for minute := 0; len(w.rows(store.Poison)) == 0; minute++ {
		if w.pass(); len(w.bounce()) > 0 {
			retriedAt = append(retriedAt, minute)
		}
	}
	assert.Equal(t, []int{1, 3, 8, 13}, retriedAt)
}

func TestTheFirstMatchingRuleDecides(t *testing.T) {
	w := onSQLite(t, func(s *config.Settings) {
		s.Rules = []config.Rule{
			{Name: "pings", When: `body contains "ping"`, Action: "discard"},
			{Name: "one", When: `xpath("/*/numeroDeOrden") == "A-1"`, Action: "park"},
			{Name: "two", When: `body contains "A-2" || body contains "A-1"`, Action: "leave"},
			{Name: "three", When: `body contains "A-3"`, Action: "retry", RetryCount: new(1), Queue: "SLOW"},
			{Name: "tired", When: `attempts >= 2`, Action: "park"},
		}
	})
	w.qm.Define("SLOW", sim.QueueSpec{})
	w.add(append(events(1, 5), withBody(event(5), "ping, with no key"))...)
	w.pass()
	assert.Equal(t, events(4, 5), w.bounce())
	assert.Equal(t, events(3, 4), w.qm.Messages("SLOW"))
	w.add(w.qm.Drain("SLOW")...)
	w.pass()
	w.bounce()
	w.pass()

	decided := map[string]store.State{}
	for _, row := range append(w.rows(store.AnyParked), w.rows(store.Waiting)...) {
		decided[row.Rule] = row.State
	}
	assert.Equal(t, map[string]store.State{
		"pings": store.Discarded, "one": store.Poison, "two": store.Waiting, "three": store.Poison, "tired": store.Poison,
	}, decided)
}

// The table in docs/retries.md:
//
//	REASON(MQRC_Q_FULL) ACTION(RETRY) RETRY(5)
//	REASON(MQRC_PUT_INHIBITED) ACTION(RETRY) RETRY(5)
//	ACTION(FWD) FWDQ(REALLY.DEAD.QUEUE) HEADER(YES)
func TestARunmqdlqTable(t *testing.T) {
	w := onSQLite(t, func(s *config.Settings) {
		s.MessageKeyStrategy, s.AllowedQueues = []string{"business-event", "body"}, []string{"PAYMENTS", "STOCK@QM2"}
		s.Rules = []config.Rule{
			{Name: "transient", When: `dlh.reason in [2053, 2051] && attempts < 5`, Action: "retry", RetryCount: new(5), Queue: "$DESTQ"},
			{Name: "forward", Action: "retry", RetryCount: new(6), Queue: "REALLY.DEAD.QUEUE", KeepDeadLetterHeader: true},
		}
	})
	w.qm.Define("PAYMENTS", sim.QueueSpec{InhibitPut: true})
	w.qm.Define("STOCK", sim.QueueSpec{Remote: true, RemoteManager: "QM2"})
	w.qm.Define("REALLY.DEAD.QUEUE", sim.QueueSpec{})
	dead := func(n int, reason int32, queue, manager string) message.Message {
		return compose.WithDLH(event(n), compose.BigEndian, 819, message.DLH{Reason: reason, DestQName: queue, DestQMgrName: manager})
	}
	forwarded := []message.Message{dead(3, 2085, "PAYMENTS", "QM1"), event(4)}
	w.add(dead(1, 2051, "PAYMENTS", "QM1"), dead(2, 2053, "STOCK", "QM2"), forwarded[0], forwarded[1], dead(5, 2053, "PAYMENTS", "ELSEWHERE"))

	assert.Equal(t, 1, w.pass().Waiting)
	assert.Equal(t, events(2, 3), w.qm.Drain("STOCK"))
	assert.Equal(t, forwarded, w.qm.Drain("REALLY.DEAD.QUEUE"))
	require.Len(t, w.rows(store.DeadLetter), 1)
	assert.Equal(t, reprocess.ReasonNotAllowed, w.rows(store.DeadLetter)[0].Reason)

	w.qm.Define("PAYMENTS", sim.QueueSpec{})
	for range 5 {
		w.pass()
		assert.Equal(t, events(1, 2), w.qm.Drain("PAYMENTS"))
		w.add(dead(1, 2053, "PAYMENTS", "QM1"))
	}
	w.pass()
	assert.Len(t, w.qm.Drain("REALLY.DEAD.QUEUE"), 1, "after five retries it falls through to the next rule")
}
