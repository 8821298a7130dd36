package reprocess

import (
	"boqd/internal/message"
	"boqd/internal/store"
)

// lookahead is what lies on the queue from some batch on, by descriptor alone.
type lookahead struct {
	byPriority map[int32]int
	// fifo means that the priorities are not in falling order, so the queue delivers by arrival alone.
	fifo   bool
	last   int32
	msgIDs map[int64]int // of the messages beyond the present batch
}

// readAhead browses from the head of the queue, since MQ has no way to start at a cursor of another handle.
// It stops a while after the unmet messages, so that a busy sender cannot keep it going.
func readAhead(open openBrowser, batch []*item, atEnd bool, unmet int) (*lookahead, error) {
	ahead := &lookahead{byPriority: map[int32]int{}, msgIDs: map[int64]int{}, last: batch[0].descriptor.Priority}
	for _, it := range batch {
		ahead.count(it.descriptor.Priority)
	}
	if atEnd {
		return ahead, nil
	}
	browser, err := open()
	if err != nil {
		return nil, err
	}
	defer browser.Close()
	pastBatch := false
	for left := unmet + maxLateMessages; left > 0; {
		browsed, found, err := browser.Peek()
		if !found {
			return ahead, err
		}
		if pastBatch {
			left--
			ahead.count(browsed.Descriptor.Priority)
			ahead.msgIDs[shortMsgID(browsed.Descriptor.MsgID)]++
		}
		pastBatch = pastBatch || browsed.Token == batch[len(batch)-1].ref.Token
	}
	return ahead, nil
}

func (a *lookahead) count(priority int32) {
	a.byPriority[priority]++
	a.fifo = a.fifo || priority > a.last
	a.last = priority
}

// meet takes note that a batch is no longer ahead.
func (a *lookahead) meet(batch []*item) {
	for _, it := range batch {
		id := shortMsgID(it.descriptor.MsgID)
		a.msgIDs[id]--
		if a.msgIDs[id] <= 0 {
			delete(a.msgIDs, id)
		}
	}
}

// below counts the messages that an arrival of the given priority gets ahead of.
func (a *lookahead) below(priority int32) (messages int) {
	for other, count := range a.byPriority {
		if other < priority && !a.fifo {
			messages += count
		}
	}
	return messages
}

func shortMsgID(id message.ID) int64 { return (&store.Facts{MsgID: id[:]}).Traits().MsgID }
