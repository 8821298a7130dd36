package sim

import (
	"bytes"
	"encoding/binary"
	"time"

	"boqd/internal/message"
	"boqd/internal/mq/mqi"

	"github.com/google/btree"
)

const (
	maxPriority = 9
	expiryUnit  = 100 * time.Millisecond
)

// position orders a queue by priority, then arrival. It is unique in a queue manager, and never zero.
type position uint64

// entry is one instance of a message. Its data is never written to, so it may be read outside the lock.
type entry struct {
	position position
	queue    *queue
	expires  time.Time // zero for never
	message.Message
}

func (qm *QueueManager) arrive(q *queue, m message.Message) *entry {
	qm.arrivals++
	rank := maxPriority - min(max(m.Descriptor.Priority, 0), maxPriority)
	e := &entry{position: position(uint64(rank)<<56 | qm.arrivals), queue: q, Message: m}
	if m.Descriptor.Expiry > 0 {
		e.expires = qm.now().Add(time.Duration(m.Descriptor.Expiry) * expiryUnit)
	}
	return e
}

// read returns the message with the expiry that remains.
func (e *entry) read(now func() time.Time) (m message.Message, alive bool) {
	m = e.Message
	if e.expires.IsZero() {
		return m, true
	}
	left := e.expires.Sub(now())
	m.Descriptor.Expiry = int32((left + expiryUnit - 1) / expiryUnit)
	return m, left > 0
}

// token spells out the position, so that a get by token needs no index of its own.
func (qm *QueueManager) token(p position) mqi.Token {
	var t mqi.Token
	binary.BigEndian.PutUint64(t[:], uint64(p))
	binary.BigEndian.PutUint32(t[8:], qm.restarts)
	copy(t[12:], qm.identifier)
	return t
}

// positionOf returns zero for a token of another queue manager, or from before a restart.
func (qm *QueueManager) positionOf(t mqi.Token) position {
	if p := position(binary.BigEndian.Uint64(t[:])); qm.token(p) == t {
		return p
	}
	return 0
}

// slot repeats the position beside the entry, so that searching a tree stays within its nodes.
type slot struct {
	position position
	entry    *entry
}

type correlatedSlot struct {
	id message.ID
	slot
}

type queue struct {
	name    string
	spec    QueueSpec
	deleted bool

	available       *btree.BTreeG[slot]           // committed, and in no unit of work
	correlated      *btree.BTreeG[correlatedSlot] // those of them that have a CorrelId
	uncommittedPuts int

	inputHandles int
	exclusive    bool
}

func newQueue(name string) *queue {
	const degree = 16
	return &queue{
		name:      name,
		spec:      QueueSpec{}.withDefaults(),
		available: btree.NewG(degree, func(a, b slot) bool { return a.position < b.position }),
		correlated: btree.NewG(degree, func(a, b correlatedSlot) bool {
			if a.id != b.id {
				return bytes.Compare(a.id[:], b.id[:]) < 0
			}
			return a.position < b.position
		}),
	}
}

func (q *queue) depth() int { return q.available.Len() + q.uncommittedPuts }

func (q *queue) insert(e *entry) {
	q.available.ReplaceOrInsert(slot{e.position, e})
	if id := e.Descriptor.CorrelID; id != (message.ID{}) {
		q.correlated.ReplaceOrInsert(correlatedSlot{id, slot{e.position, e}})
	}
}

func (q *queue) remove(e *entry) {
	q.available.Delete(slot{position: e.position})
	if id := e.Descriptor.CorrelID; id != (message.ID{}) {
		q.correlated.Delete(correlatedSlot{id, slot{position: e.position}})
	}
}

func (q *queue) at(p position) *entry {
	found, _ := q.available.Get(slot{position: p})
	return found.entry
}

// after returns the first message beyond p that has the CorrelId; a zero one matches any.
func (q *queue) after(p position, correlID message.ID) (e *entry) {
	from := slot{position: p + 1}
	if correlID == (message.ID{}) {
		q.available.AscendGreaterOrEqual(from, func(s slot) bool {
			e = s.entry
			return false
		})
		return e
	}
	q.correlated.AscendGreaterOrEqual(correlatedSlot{correlID, from}, func(s correlatedSlot) bool {
		if s.id == correlID {
			e = s.entry
		}
		return false
	})
	return e
}

func (q *queue) all() []*entry {
	entries := make([]*entry, 0, q.available.Len())
	q.available.Ascend(func(s slot) bool {
		entries = append(entries, s.entry)
		return true
	})
	return entries
}

func (q *queue) dropNonPersistent() {
	for _, e := range q.all() {
		if e.Descriptor.Persistence != message.Persistent {
			q.remove(e)
		}
	}
}
