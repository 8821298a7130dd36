package sim

import (
	"bytes"
	"cmp"
	"slices"

	"boqd/internal/message"
	"boqd/internal/mq/mqi"
)

// The side doors in this file bypass faults, limits, validation and exclusive handles, and fire no reports.

// Add stores a message with its descriptor as given. A missing queue is created with the defaults.
func (qm *QueueManager) Add(queue string, m message.Message) {
	m.Data = bytes.Clone(m.Data)
	qm.mu.Lock()
	defer qm.mu.Unlock()
	q := qm.ensure(cmp.Or(qm.ensure(queue).spec.AliasOf, queue))
	q.insert(qm.arrive(q, m))
}

// Messages returns a queue's committed, unexpired messages in order: what it would hold if every
// open unit of work were backed out.
func (qm *QueueManager) Messages(queue string) []message.Message {
	qm.mu.Lock()
	defer qm.mu.Unlock()
	q := qm.peek(queue)
	entries := q.all()
	for s := range qm.sessions {
		for _, e := range s.unit.gets {
			if e.queue == q {
				entries = append(entries, e)
			}
		}
	}
	slices.SortFunc(entries, func(a, b *entry) int { return cmp.Compare(a.position, b.position) })
	return qm.export(entries)
}

// Drain removes and returns, in order, the messages that a consumer could get now.
func (qm *QueueManager) Drain(queue string) []message.Message {
	qm.mu.Lock()
	defer qm.mu.Unlock()
	q := qm.peek(queue)
	entries := q.all()
	q.available.Clear(false)
	q.correlated.Clear(false)
	return qm.export(entries)
}

// Depth is CURDEPTH: it counts uncommitted puts and expired messages, but not uncommitted gets.
func (qm *QueueManager) Depth(queue string) int {
	qm.mu.Lock()
	defer qm.mu.Unlock()
	return qm.peek(queue).depth()
}

// peek follows an alias, and reads a missing queue as an empty one.
func (qm *QueueManager) peek(name string) *queue {
	if q := qm.queues[name]; q != nil && qm.base(q) != nil {
		return qm.base(q)
	}
	return newQueue(name)
}

func (qm *QueueManager) export(entries []*entry) []message.Message {
	var messages []message.Message
	for _, e := range entries {
		if m, alive := e.read(qm.now); alive {
			m.Data = bytes.Clone(m.Data)
			messages = append(messages, m)
		}
	}
	return messages
}

// OpenUnits is the number of units of work in progress, those of orphans included.
func (qm *QueueManager) OpenUnits() int {
	qm.mu.Lock()
	defer qm.mu.Unlock()
	open := 0
	for s := range qm.sessions {
		if s.unit.size() > 0 {
			open++
		}
	}
	return open
}

// Counts holds the number of calls that reached the queue manager, failed ones included.
type Counts struct {
	Connects, Disconnects int
	Opens, Closes         int
	Browses               int
	Gets                  int // destructive ones
	Puts                  int // asynchronous ones included
	AsyncPuts             int
	Commits, Backs        int
	Inquiries, Stats      int
	RoundTrips            int // every call but an asynchronous put
}

// Counts returns the calls made since New.
func (qm *QueueManager) Counts() Counts {
	qm.mu.Lock()
	defer qm.mu.Unlock()
	return qm.counts
}

func (c *Counts) add(call Call) {
	if call.Async {
		c.AsyncPuts++
	} else {
		c.RoundTrips++
	}
	switch call.Verb {
	case "MQCONNX":
		c.Connects++
	case "MQDISC":
		c.Disconnects++
	case "MQOPEN":
		c.Opens++
	case "MQCLOSE":
		c.Closes++
	case "MQGET":
		if call.Browse {
			c.Browses++
		} else {
			c.Gets++
		}
	case "MQPUT":
		c.Puts++
	case "MQCMIT":
		c.Commits++
	case "MQBACK":
		c.Backs++
	case "MQINQ":
		c.Inquiries++
	case "MQSTAT":
		c.Stats++
	}
}

// LastConnect returns the options of the latest MQCONNX, whether or not it succeeded.
func (qm *QueueManager) LastConnect() mqi.ConnectOptions {
	qm.mu.Lock()
	defer qm.mu.Unlock()
	return qm.lastConnect.ConnectOptions
}

// LastStructures describes the C structures of the latest MQCONNX, if it came through the stand-in library.
func (qm *QueueManager) LastStructures() Structures {
	qm.mu.Lock()
	defer qm.mu.Unlock()
	return qm.lastConnect.Structures
}
