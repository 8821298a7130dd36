//go:build ibmmq && !containers

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/message"
	"boqd/internal/message/compose"
	"boqd/internal/mq/sim"
	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

const paymentsRule = `[{Name: payments, When: 'md.putApplName == "payments"', Action: retry, Queue: ` + payREQ + `}]`

// payment is an event that paymentsRule matches.
func payment(order string) message.Message {
	m := event(order)
	m.Descriptor.PutApplName = "payments"
	return m
}

func withDestinationHeader(m message.Message, queue string) message.Message {
	const queueFull = 2053
	header := message.DLH{Reason: queueFull, DestQName: queue, DestQMgrName: rig.Manager}
	return compose.WithDLH(m, compose.LittleEndian, 1208, header)
}

// deadLettered is an event that MQ could not deliver to a queue.
func deadLettered(order, queue string) message.Message {
	return withDestinationHeader(event(order), queue)
}

func sentByJMS(order, queue string) message.Message {
	destination := message.Property{Folder: "jms", Name: "Dst", Value: "queue:///" + queue}
	return compose.WithRFH2(event(order), compose.LittleEndian, 1208, destination)
}

// newHomes returns a rig with three request queues, and the given messages on the BOQ.
func newHomes(t *testing.T, engine storetest.Engine, settings rig.Settings, messages ...message.Message) *rig.Rig {
	r := rig.New(t, engine.URL(t), settings)
	r.MQ.Define(payREQ, sim.QueueSpec{})
	r.MQ.Define(stockREQ, sim.QueueSpec{})
	for _, m := range messages {
		r.MQ.Add(rig.BOQ, m)
	}
	return r
}

func drainHomes(qm *sim.QueueManager) map[string][]message.Message {
	found := map[string][]message.Message{}
	for _, queue := range []string{rig.REQ, payREQ, stockREQ} {
		if messages := qm.Drain(queue); len(messages) > 0 {
			found[queue] = messages
		}
	}
	return found
}

func ordersByQueue(found map[string][]message.Message) map[string][]string {
	orders := map[string][]string{}
	for queue, messages := range found {
		orders[queue] = slices.Sorted(slices.Values(ordersIn(messages)))
	}
	return orders
}

func TestReplayGoesWhereTheRuleRetried(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		r := newHomes(t, engine, rig.Settings{"RetryCount": "1", "Rules": paymentsRule}, payment("PAY"), event("ORDER"))
		want := map[string][]string{rig.REQ: {"ORDER"}, payREQ: {"PAY"}}
		r.Run("run", "--once")
		require.Equal(t, want, ordersByQueue(drainHomes(r.MQ)), "retries")

		r.MQ.Add(rig.BOQ, payment("PAY"))
		r.MQ.Add(rig.BOQ, event("ORDER"))
		r.Run("run", "--once")
		r.Run("replay", "--state", "poison", "--all")
		r.Run("run", "--once")
		assert.Equal(t, want, ordersByQueue(drainHomes(r.MQ)), "replays")
	})
}

func TestRetriesAndReplaysShareOneHome(t *testing.T) {
	t.Parallel()
	messages := []message.Message{
		event("PLAIN"),
		deadLettered("DLH-ALLOWED", stockREQ),
		deadLettered("DLH-IN-A-RULE", payREQ),
		deadLettered("DLH-REQUEST", rig.REQ),
		deadLettered("DLH-ALIAS", "ORDERS.IN"),
		sentByJMS("JMS-ALLOWED", stockREQ),
		sentByJMS("JMS-UNKNOWN", "PAYROLL.REQ"),
		withDestinationHeader(payment("RULE-OVER-DLH"), stockREQ),
		withDestinationHeader(sentByJMS("DLH-OVER-JMS", stockREQ), rig.REQ),
	}
	want := map[string][]string{
		rig.REQ:  {"DLH-ALIAS", "DLH-OVER-JMS", "DLH-REQUEST", "JMS-UNKNOWN", "PLAIN"},
		payREQ:   {"DLH-IN-A-RULE", "RULE-OVER-DLH"},
		stockREQ: {"DLH-ALLOWED", "JMS-ALLOWED"},
	}
	for name, retries := range map[string]string{"retry": "1", "replay": "0"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			settings := rig.Settings{"RetryCount": retries, "Rules": paymentsRule, "AllowedQueues": stockREQ}
			r := newHomes(t, storetest.SQLite, settings, messages...)
			r.MQ.Define("ORDERS.IN", sim.QueueSpec{AliasOf: rig.REQ})
			r.Run("run", "--once")
			if name == "replay" {
				r.Run("replay", "--state", "poison", "--all")
				r.Run("run", "--once")
			}
			assert.Equal(t, want, ordersByQueue(drainHomes(r.MQ)))
		})
	}
}

func TestHeaderThatNamesAForeignQueueMakesADeadLetter(t *testing.T) {
	t.Parallel()
	settings := rig.Settings{"AllowedQueues": payREQ}
	r := newHomes(t, storetest.SQLite, settings, deadLettered("FIRST", stockREQ), deadLettered("SECOND", stockREQ))
	r.Run("run", "--once")
	require.Empty(t, ordersByQueue(drainHomes(r.MQ)), "sent to a queue that is not theirs")
	first := idOfOrder(r.Program, "FIRST")
	deadLetter := rowByID(r.Program, first)
	assert.Equal(t, "dead-letter", deadLetter.State)
	assert.Contains(t, deadLetter.Reason, "AllowedQueues")

	id := startJob(r.Program, "replay", first)
	r.Run("run", "--once")
	require.Empty(t, ordersByQueue(drainHomes(r.MQ)), "replayed to a queue that is not its own")
	assert.Equal(t, 1, reportOf(r.Program, id).Failed)

	r.Run("replay", first, "--to", payREQ)
	r.Run("run", "--once")
	assert.Equal(t, map[string][]string{payREQ: {"FIRST"}}, ordersByQueue(drainHomes(r.MQ)))

	allowing := r.With(rig.Settings{"AllowedQueues": stockREQ})
	allowing.Run("run", "--once")
	allowing.Run("replay", idOfOrder(allowing, "SECOND"))
	allowing.Run("run", "--once")
	assert.Equal(t, map[string][]string{stockREQ: {"SECOND"}}, ordersByQueue(drainHomes(r.MQ)))
}

func TestSystemDeadLetterQueueNeedsOnlyAllowedQueues(t *testing.T) {
	t.Parallel()
	const systemQueue = "SYSTEM.DEAD.LETTER.QUEUE"
	r := newHomes(t, storetest.SQLite, rig.Settings{"BackoutQueueName": systemQueue, "QueueName": "", "AllowedQueues": "['PAY.*', 'STOCK.*']"})
	r.MQ.Define("PAYROLL.REQ", sim.QueueSpec{})
	r.MQ.Add(systemQueue, deadLettered("PAY", payREQ))
	r.MQ.Add(systemQueue, deadLettered("STOCK", stockREQ))
	r.MQ.Add(systemQueue, deadLettered("PAYROLL", "PAYROLL.REQ"))
	r.Run("run", "--once")

	want := map[string][]message.Message{payREQ: {event("PAY")}, stockREQ: {event("STOCK")}}
	assert.Equal(t, want, drainHomes(r.MQ))
	assert.Zero(t, r.MQ.Depth("PAYROLL.REQ"), "the dot in a pattern is a dot")
	assert.Contains(t, rig.One[row](r.Program, "list", "--state", "dead-letter").Reason, "AllowedQueues")
}

func TestPreviewsAndJobsNameEachDestination(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		settings := rig.Settings{"RetryCount": "0", "Schedule": rarely, "Rules": paymentsRule, "AllowedQueues": stockREQ}
		r := newHomes(t, engine, settings, append(events(3), payment("PAY-1"), payment("PAY-2"), deadLettered("STOCK", stockREQ))...)
		daemon := r.Daemon()
		rig.Await(t, "its pass has ended", func() bool { return len(daemon.Logged("pass")) > 0 })
		want := []destinationCount{{rig.REQ, 3}, {payREQ, 2}, {stockREQ, 1}}

		dryRun := rig.One[jobPreview](r.Program, "replay", "--state", "poison", "--all", "--dry-run")
		assert.ElementsMatch(t, want, dryRun.Destinations, "the dry run")
		assert.ElementsMatch(t, want, previewReplay(t, daemon).Destinations, "the API's preview")
		page := fetch(t, daemon, replayConfirmation)
		for _, destination := range want {
			assert.True(t, strings.Contains(page, destination.Queue), "the confirmation does not name %s", destination.Queue)
		}
		id := startJob(r.Program, "replay", "--state", "poison", "--all", "--wait")
		assert.ElementsMatch(t, want, reportOf(r.Program, id).Destinations, "the job")
	})
}
