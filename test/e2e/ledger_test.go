//go:build ibmmq && !containers

package e2e

import (
	"database/sql"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"boqd/internal/message"
	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

// ledger plays producer and consumer, and accounts for every message without asking boqd.
type ledger struct {
	*rig.Rig
	t        *testing.T
	db       *sql.DB
	boq, req string
	retries  int
	accounts map[string]*account // twins share one
}

type account struct {
	name                          string
	sent, delivered, withConsumer int
}

// tally says where messages are.
type tally struct{ BOQ, REQ, Consumer, Poison, DeadLetter int }

func newLedger(t *testing.T, databaseURL string, retries int, settings rig.Settings) *ledger {
	r := rig.New(t, databaseURL, rig.Settings{"RetryCount": fmt.Sprint(retries), "Schedule": rarely, "MessageKeyStrategy": eventsOnly})
	r.Program = r.With(settings)
	db := storetest.SQL(t, databaseURL)
	if !isSQLite(databaseURL) { // an open SQLite connection would spare a restarted boqd its recovery of the log
		db.SetMaxIdleConns(1)
	}
	return &ledger{Rig: r, t: t, db: db, boq: rig.BOQ, req: rig.REQ, retries: retries, accounts: map[string]*account{}}
}

// createDatabase makes the tables and registers the queue, which commands that only read do not.
func createDatabase(boqd rig.Program) { boqd.Run("run", "--once") }

// identity is all of a message but what MQ itself changes.
func identity(m message.Message) string {
	m.Descriptor.BackoutCount = 0
	return hashOf(m.Descriptor.MQMD()) + hashOf(m.Data)
}

func nameOf(m message.Message) string { return fmt.Sprintf("%s %.200q", m.Descriptor.Format, m.Data) }

func (l *ledger) accountOf(m message.Message, place string) *account {
	l.t.Helper()
	a := l.accounts[identity(m)]
	if a == nil {
		l.t.Fatalf("%s holds a receipt or an altered message: %s", place, nameOf(m))
	}
	return a
}

// send puts new messages on the BOQ.
func (l *ledger) send(messages ...message.Message) {
	for _, m := range messages {
		if l.accounts[identity(m)] == nil {
			l.accounts[identity(m)] = &account{name: nameOf(m)}
		}
		l.accounts[identity(m)].sent++
		l.MQ.Add(l.boq, m)
	}
}

// receive takes what is on the REQ. The consumer keeps each message unless it is backed out.
func (l *ledger) receive() []message.Message {
	l.t.Helper()
	messages := l.MQ.Drain(l.req)
	for _, m := range messages {
		a := l.accountOf(m, "the REQ")
		a.delivered++
		a.withConsumer++
	}
	return messages
}

func (l *ledger) backOut(messages ...message.Message) {
	for _, m := range messages {
		l.accountOf(m, "the consumer").withConsumer--
		l.MQ.Add(l.boq, m)
	}
}

// failUntilParked backs out whatever a running daemon delivers, until both queues are empty.
func (l *ledger) failUntilParked() {
	l.t.Helper()
	rig.Await(l.t, "the messages are parked", func() bool {
		l.backOut(l.receive()...)
		// In this order, since a message can only move from the first to the second meanwhile.
		return len(l.MQ.Messages(l.boq)) == 0 && len(l.MQ.Messages(l.req)) == 0
	})
}

// audit requires each message to be in exactly one place, unaltered, with nothing left unsettled.
func (l *ledger) audit() tally {
	l.t.Helper()
	found := map[*account]int{}
	find := func(place string, messages []message.Message) int {
		for _, m := range messages {
			found[l.accountOf(m, place)]++
		}
		return len(messages)
	}
	ofQueue := " WHERE backout_queue = '" + l.boq + "'"
	poison := stored(l.t, l.db, "poison_message"+ofQueue)
	sum := tally{
		BOQ: find("the BOQ", l.MQ.Messages(l.boq)), REQ: find("the REQ", l.MQ.Messages(l.req)),
		Poison: find("poison_message", poison), DeadLetter: find("dead_letter_queue", stored(l.t, l.db, "dead_letter_queue"+ofQueue)),
	}
	for _, a := range l.accounts {
		sum.Consumer += a.withConsumer
		if copies := found[a] + a.withConsumer; copies < a.sent {
			l.t.Fatalf("lost: %d sent, %d found of %s", a.sent, copies, a.name)
		} else if copies > a.sent {
			l.t.Fatalf("doubled: %d sent, %d found of %s", a.sent, copies, a.name)
		}
	}
	for _, m := range poison {
		a := l.accountOf(m, "poison_message")
		require.GreaterOrEqual(l.t, a.delivered, l.retries*a.sent, "parked short of its retries: %s", a.name)
	}
	require.Zero(l.t, l.unsettled(), "unconfirmed rows or unsettled batches")
	require.Zero(l.t, l.MQ.OpenUnits(), "units of work left open")
	return sum
}

func (l *ledger) unsettled() int {
	return count(l.t, l.db, "(SELECT 1 FROM unconfirmed UNION ALL SELECT 1 FROM replay_batch) unsettled")
}

func events(n int) (messages []message.Message) {
	for i := range n {
		messages = append(messages, event(fmt.Sprintf("A-%04d", i)))
	}
	return messages
}
