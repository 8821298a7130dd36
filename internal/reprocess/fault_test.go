package reprocess_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/config"
	"boqd/internal/fault"
	"boqd/internal/message"
	"boqd/internal/mq"
	"boqd/internal/mq/mqi"
	"boqd/internal/mq/sim"
	"boqd/internal/store"
	"boqd/internal/store/storetest"
)

func TestARefusedMessageIsADeadLetterAndTheRestMove(t *testing.T) {
	for name, spec := range map[string]sim.QueueSpec{
		"limit can be read":    {MaxMessageLength: 1000},
		"limit cannot be read": {MaxMessageLength: 1000, Deny: sim.AuthInquire},
	} {
		t.Run(name, func(t *testing.T) {
			w := onSQLite(t, nil)
			w.qm.Define(req, spec)
			volatile := padded(event(21), 2000)
			volatile.Descriptor.Persistence = message.NotPersistent
			w.add(slices.Concat(events(0, 4), []message.Message{padded(event(20), 2000)}, events(4, 7), []message.Message{volatile}, events(7, 9))...)
			assert.Nil(t, w.pass().Blocked)
			assert.Equal(t, events(0, 9), w.qm.Drain(req))
			rows := w.rows(store.DeadLetter)
			require.Len(t, rows, 2)
			assert.Contains(t, rows[0].Reason, "MSG_TOO_BIG_FOR_Q (2030)")
		})
	}
}

func TestAFaultOfTheRequestQueueSpendsNoAttemptAndStopsNoParking(t *testing.T) {
	for kind, arrange := range map[fault.Kind]func(*sim.QueueManager){
		fault.PutInhibited: func(qm *sim.QueueManager) { qm.Define(req, sim.QueueSpec{InhibitPut: true, Deny: sim.AuthInquire}) },
		fault.Forbidden:    func(qm *sim.QueueManager) { qm.Define(req, sim.QueueSpec{Deny: sim.AuthPut}) },
		fault.QueueMissing: func(qm *sim.QueueManager) { qm.Delete(req) },
		fault.QueueFull: func(qm *sim.QueueManager) {
			qm.Define(req, sim.QueueSpec{MaxDepth: 1})
			qm.Add(req, event(99))
		},
	} {
		t.Run(string(kind), func(t *testing.T) {
			w := onSQLite(t, smallBatches)
			arrange(w.qm)
			w.add(append(events(0, 5), withBadHeader(event(5)))...)
			for range 5 {
				assert.Equal(t, kind, w.pass().Blocked.Kind)
			}
			assert.Equal(t, kind, w.status().Fault.Kind)
			assert.Len(t, w.rows(store.AnyParked), 1)
			assert.Zero(t, w.rows(store.Waiting)[0].Attempts)

			w.qm.Define(req, sim.QueueSpec{})
			w.qm.Drain(req)
			assert.Nil(t, w.pass().Blocked)
			assert.Nil(t, w.status().Fault)
			assert.Equal(t, events(0, 5), w.qm.Drain(req))
		})
	}
}

func TestWhatFitsMovesAndTheRestWait(t *testing.T) {
	for name, c := range map[string]struct {
		spec sim.QueueSpec
		fits int
	}{
		"up to the fill limit":            {sim.QueueSpec{MaxDepth: 10}, 8},
		"behind an alias":                 {sim.QueueSpec{AliasOf: "BASE"}, 8},
		"up to full, if it is unreadable": {sim.QueueSpec{MaxDepth: 10, Deny: sim.AuthInquire}, 10},
	} {
		t.Run(name, func(t *testing.T) {
			w := onSQLite(t, smallBatches)
			w.qm.Define("BASE", sim.QueueSpec{MaxDepth: 10})
			w.qm.Define(req, c.spec)
			w.add(events(0, 20)...)
			result := w.pass()
			assert.Equal(t, []int{c.fits, 20 - c.fits}, []int{result.Retried, result.Waiting})
			assert.Equal(t, events(c.fits, 20), asSent(w.qm.Messages(w.boq)))
		})
	}
}

func TestAnotherSenderIsNoticedWithinATenthOfTheRoom(t *testing.T) {
	w := onSQLite(t, smallBatches)
	w.qm.Define(req, sim.QueueSpec{MaxDepth: 1000})
	w.add(events(0, 200)...)
	w.failOnce(1, verb("MQCMIT"), sim.Fault{After: func() {
		for _, m := range events(200, 1000) {
			w.qm.Add(req, m)
		}
	}})
	result := w.pass()
	assert.LessOrEqual(t, result.Retried, 800/10)
	assert.Equal(t, fault.FillLimit, result.Blocked.Kind)
}

func TestUnitsOfWorkShrinkToTheQueueManagersLimit(t *testing.T) {
	w := onSQLite(t, func(s *config.Settings) { s.RetryCount = 1 })
	w.qm.Configure(sim.ManagerSpec{MaxUncommitted: 7})
	w.add(events(0, 50)...)
	w.pass()
	assert.Equal(t, events(0, 50), w.bounce())
	assert.Equal(t, 50, w.pass().Poison)
}

func TestContextIsKeptWhereThereIsAuthority(t *testing.T) {
	for denied, kept := range map[sim.Authority]bool{sim.AuthSetAll: true, sim.AuthPassAll: true, sim.AuthPassAll | sim.AuthSetAll: false} {
		w := newWorld(t, storetest.SQLite.Open(t), nil)
		w.qm.Define(req, sim.QueueSpec{Deny: denied})
		w.add(event(1))
		w.pass()
		assert.Equal(t, kept, w.qm.Drain(req)[0].Descriptor.PutApplName == "storefront")
		assert.Equal(t, kept, len(w.status().Notices) == 0)
		w.qm.Define(req, sim.QueueSpec{})
		w.pass()
		assert.Empty(t, w.status().Notices)
	}
}

func TestTheRequestQueueIsDerivedIfOneNameExists(t *testing.T) {
	w := onSQLite(t, func(s *config.Settings) { s.QueueName = "" })
	stem := w.boq[:len(w.boq)-len(".BOQ")]
	w.add(event(1))
	assert.Equal(t, fault.RequestQueueUnknown, w.pass().Blocked.Kind)
	w.qm.Define(stem, sim.QueueSpec{})
	w.qm.Define(stem+".REQ", sim.QueueSpec{})
	assert.Equal(t, fault.RequestQueueUnknown, w.pass().Blocked.Kind)
	w.qm.Delete(stem + ".REQ")
	assert.Equal(t, 1, w.pass().Retried)
	assert.Equal(t, stem, w.status().RequestQueue)
}

func TestAnAliasOfTheBackoutQueueIsNoRequestQueue(t *testing.T) {
	w := onSQLite(t, nil)
	w.qm.Define(req, sim.QueueSpec{AliasOf: w.boq})
	w.add(event(1))
	assert.Equal(t, fault.RequestQueueIsBackoutQueue, w.pass().Blocked.Kind)
}

func TestAPassEndsWithoutAuthorityToReadTheDepth(t *testing.T) {
	w := onSQLite(t, smallBatches)
	w.qm.Define(w.boq, sim.QueueSpec{Deny: sim.AuthInquire})
	w.add(events(0, 10)...)
	assert.Equal(t, 10, w.pass().Retried)
}

func TestAMessageThatCannotBeReadStaysAndBlocksNothing(t *testing.T) {
	for _, channelLimit := range []int{100_000, 2000} { // above and below the first browse buffer
		w := newWorld(t, storetest.SQLite.Open(t), nil)
		w.qm.Configure(sim.ManagerSpec{ChannelMaxMessageLength: channelLimit})
		w.add(event(0), padded(event(9), 200_000), event(1))
		assert.Equal(t, 1, w.pass().Waiting)
		assert.Equal(t, events(0, 2), w.qm.Drain(req))
		assert.Equal(t, fault.MessageUnreadable, w.status().Notices[0].Kind)
		w.qm.Drain(w.boq)
		w.pass()
		assert.Empty(t, w.status().Notices)
	}
}

func TestAConnectionThatCannotBackOutIsNeverDisconnected(t *testing.T) {
	w := onSQLite(t, nil)
	w.add(event(1))
	w.qm.Intercept(func(call sim.Call) sim.Fault {
		return sim.Fault{Reason: map[string]mqi.Reason{"MQPUT": mqi.QFull, "MQBACK": mqi.UnexpectedError}[call.Verb]}
	})
	_, err := w.tryPass()
	require.True(t, mq.ConnectionLost(err))
	assert.Equal(t, events(1, 2), asSent(w.qm.Messages(w.boq)))
}

func TestAWorkerThatWasOvertakenWritesNothing(t *testing.T) {
	onEach(t, parkAtOnce, func(t *testing.T, w *world) {
		w.add(event(1))
		w.failOnce(1, verb("MQGET"), sim.Fault{After: func() {
			_, err := w.store.Acquire(ctx, w.queueID, "another")
			assert.NoError(t, err)
		}})
		_, err := w.tryPass()
		assert.ErrorIs(t, err, store.ErrFenced)
		assert.Empty(t, w.rows(store.AnyParked))
		assert.Equal(t, 1, w.qm.Depth(w.boq))
	})
}

func TestConnectionsToTwoQueueManagersAreRefused(t *testing.T) {
	managers := []*sim.QueueManager{sim.New("QM1"), sim.New("QM1")}
	_, err := mq.Endpoint{Options: mqi.ConnectOptions{QueueManager: "QM1"}, Connect: func(o mqi.ConnectOptions) (mqi.Conn, error) {
		slices.Reverse(managers)
		return managers[0].Connect(o)
	}}.Dial(nil)
	require.Error(t, err)
	assert.Equal(t, fault.SplitConnections, fault.Of(err).Kind)
}
