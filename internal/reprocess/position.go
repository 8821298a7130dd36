package reprocess

import (
	"boqd/internal/store"
)

// position follows how far a pass has come through the messages that were on the queue when it began.
//
// That is what tells a twin from a return. A twin that was there all along lies among those messages. A retry that
// fails during the pass joins the queue behind all of them that have its priority or a higher one.
type position struct {
	unmet int // of the messages that were there at the start
	// interrupted is what an earlier pass did not reach, less what this one has met of it.
	interrupted store.Backlog
	sends       bool // the pass sends messages, so that they can come back during it
	open        openBrowser

	batch        []*item
	atEnd        bool                // the queue ends with the batch
	previousKeys map[store.Hash]bool // of the batch before, whose sends are not recorded yet
	ahead        *lookahead          // nil until it is needed
}

// enter moves on to the next batch.
func (p *position) enter(batch []*item, atEnd bool) {
	p.previousKeys = map[store.Hash]bool{}
	for _, it := range p.batch {
		p.previousKeys[it.key()] = true
	}
	p.batch = batch
	p.atEnd = atEnd
	if p.ahead != nil {
		p.ahead.meet(batch)
	}
}

// passKnown counts a message that an earlier pass left waiting.
func (p *position) passKnown() {
	p.unmet--
	p.interrupted.Messages--
}

// passUnknown counts any other, and reports whether it may have been on the queue since before an interrupted pass.
func (p *position) passUnknown(it *item) (inBacklog bool) {
	p.unmet--
	if p.interrupted.Messages <= 0 || it.descriptor.Priority > p.interrupted.Priority {
		return false
	}
	p.interrupted.Messages--
	return true
}

// isLate reports whether a message must be left to the next pass, because it may be one of this pass's own sends.
func (p *position) isLate(it *item, keyWasSent bool) (bool, error) {
	if p.unmet <= 0 {
		return true, nil
	}
	mayBeOwnSend := p.sends && len(p.previousKeys) > 0 && (keyWasSent || p.previousKeys[it.key()])
	if !mayBeOwnSend || it.descriptor.Priority == 0 {
		return false, nil
	}
	if err := p.lookAhead(); err != nil {
		return false, err
	}
	// If all that is unmet has a lower priority, this message was not there at the start.
	return p.unmet <= p.ahead.below(it.descriptor.Priority), nil
}

// isStillToCome reports whether a message with the MsgId lies beyond the batch.
func (p *position) isStillToCome(msgID int64) (bool, error) {
	if msgID == 0 || p.atEnd || p.unmet <= 0 {
		return false, nil
	}
	if err := p.lookAhead(); err != nil {
		return false, err
	}
	return p.ahead.msgIDs[msgID] > 0, nil
}

// lookAhead costs a second browse of the queue, so it waits until a message cannot be placed without one.
func (p *position) lookAhead() (err error) {
	if p.ahead == nil {
		p.ahead, err = readAhead(p.open, p.batch, p.atEnd, p.unmet)
	}
	return err
}

// backlog is what the next pass must know if this one gets no further than the batch.
func (p *position) backlog(epoch int64) store.Backlog {
	if p.atEnd || p.unmet <= 0 || len(p.batch) == 0 {
		return store.Backlog{}
	}
	priority := p.batch[len(p.batch)-1].descriptor.Priority
	if earlier := p.interrupted; earlier.Messages > 0 {
		return store.Backlog{Epoch: earlier.Epoch, Messages: earlier.Messages, Priority: min(earlier.Priority, priority)}
	}
	return store.Backlog{Epoch: epoch, Messages: p.unmet, Priority: priority}
}
