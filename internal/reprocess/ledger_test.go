package reprocess_test

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"boqd/internal/message"
	"boqd/internal/reprocess"
	"boqd/internal/store"
)

// ledger is a test's own account of every message. It trusts none of the worker's figures.
type ledger struct {
	sent     map[identity]int // twins share an identity
	consumed map[identity]int

	lives         map[string]*life // by name
	nameOfRow     map[int64]string
	parks         map[park]bool
	interruptions int
}

// identity is a message's bytes and descriptor, so an altered message is an unknown one.
type identity [32]byte

// life follows a message, and its exact twins, through all that consumers do to it.
type life struct {
	order                        int
	copies, deliveries, poisoned int
}

type park struct {
	row int64
	at  time.Time
}

func newLedger() *ledger {
	return &ledger{
		sent: map[identity]int{}, consumed: map[identity]int{},
		lives: map[string]*life{}, nameOfRow: map[int64]string{}, parks: map[park]bool{},
	}
}

func identify(m message.Message) identity {
	m.Descriptor.BackoutCount = 0
	return sha256.Sum256(append(m.Descriptor.MQMD(), m.Data...))
}

// name gives a message its own MsgId, and a name in a field by which boqd does not recognise returns.
func (l *ledger) name(m message.Message, order int) message.Message {
	name := fmt.Sprint("N", len(l.lives))
	l.lives[name] = &life{order: order}
	m.Descriptor.ReplyToQ = name
	m.Descriptor.MsgID = message.ID{}
	copy(m.Descriptor.MsgID[:], name)
	return m
}

func (l *ledger) noteArrival(m message.Message) {
	l.sent[identify(m)]++
	l.lives[m.Descriptor.ReplyToQ].copies++
}

func (l *ledger) noteDeliveries(before, after []message.Message) {
	for _, m := range after {
		l.lives[m.Descriptor.ReplyToQ].deliveries++
	}
	for _, m := range before {
		l.lives[m.Descriptor.ReplyToQ].deliveries--
	}
}

func (l *ledger) noteRow(row store.Row, m message.Message) {
	l.nameOfRow[row.ID] = m.Descriptor.ReplyToQ
	if at := (park{row.ID, row.ParkedAt}); !l.parks[at] && row.Reason == reprocess.ReasonExhausted {
		l.parks[at] = true
		l.lives[m.Descriptor.ReplyToQ].poisoned++
	}
}

func countByIdentity(messages []message.Message) map[identity]int {
	counts := map[identity]int{}
	for _, m := range messages {
		if m.Descriptor.Format != "BOQDRCPT" {
			counts[identify(m)]++
		}
	}
	return counts
}

// requireEachOnce holds that nothing is lost or altered, and that any second copy is one that boqd knows to be unsettled.
func (l *ledger) requireEachOnce(t require.TestingT, copies, unsettled []message.Message) {
	present, inDoubt := countByIdentity(copies), countByIdentity(unsettled)
	for id := range present {
		require.Contains(t, l.sent, id, "a message was altered")
	}
	for id, sent := range l.sent {
		found := present[id] + l.consumed[id]
		require.GreaterOrEqual(t, found, sent, "a message was lost")
		require.LessOrEqual(t, found-inDoubt[id], sent, "a message was doubled")
	}
}

// requireRightRetries holds that no message is poison short of its retries, and that only an interruption grants more.
// A newcomer cannot be told from the return of a message with its key, so messages that share a key are summed.
func (l *ledger) requireRightRetries(t require.TestingT, retryCount int, replayedRows []int64) {
	type account struct{ copies, retries, poisoned, replays int }
	byOrder := map[int]*account{}
	for _, life := range l.lives {
		if byOrder[life.order] == nil {
			byOrder[life.order] = &account{}
		}
		a := byOrder[life.order]
		a.copies += life.copies
		a.retries += life.deliveries
		a.poisoned += life.poisoned
	}
	for _, row := range replayedRows {
		a := byOrder[l.lives[l.nameOfRow[row]].order]
		a.replays++
		a.retries--
	}
	for order, a := range byOrder {
		require.GreaterOrEqual(t, a.retries, retryCount*a.poisoned, "A-%d is poison short of its retries", order)
		budgets := a.copies*(1+l.interruptions) + a.replays
		require.LessOrEqual(t, a.retries, retryCount*budgets, "A-%d had too many retries", order)
	}
}

// habit is what a consumer does to a message that it puts on the backout queue.
type habit struct{ newMsgID, newBody bool }

func drawHabit(t *rapid.T) habit {
	return habit{rapid.Bool().Draw(t, "new MsgId"), rapid.Bool().Draw(t, "new body")}
}

func (h habit) requeue(m message.Message) message.Message {
	if h.newMsgID {
		_, _ = rand.Read(m.Descriptor.MsgID[:])
	}
	// Any other body is its message's key.
	if isEvent := bytes.HasPrefix(m.Data, []byte("<")); h.newBody && isEvent {
		m = withBody(m, string(m.Data)+"<!--failed-->")
	}
	return m
}
