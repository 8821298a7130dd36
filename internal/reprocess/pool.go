package reprocess

import (
	"cmp"
	"slices"

	"boqd/internal/store"
)

// pool is the records of one key that a message may turn out to be.
type pool struct {
	size                int
	mayBeSentInThisPass bool
	waiting             map[int64][]*store.Candidate  // by fingerprint
	sends               map[lookup][]*store.Candidate // each list in the order of sending
}

// standing orders a key's sends by how likely each is to be the one that came back.
type standing int

const (
	outstanding standing = iota
	// sentBeforeInterruption is a send of a pass that did not reach the end of the queue.
	sentBeforeInterruption
	recovered
)

// lookup finds the sends of one standing that have one MsgId, one body or one type.
type lookup struct {
	standing standing
	match    store.Match
	value    int64
}

func valueFor(match store.Match, traits store.Traits) int64 {
	switch match {
	case store.ByMsgID:
		return traits.MsgID
	case store.ByBody:
		return traits.Body
	}
	return traits.Type
}

// newPool leaves out what the pass of the given epoch has itself recorded. interruptedEpoch is 0 if the last pass was complete.
func newPool(candidates []store.Candidate, epoch, interruptedEpoch int64) *pool {
	slices.SortFunc(candidates, func(a, b store.Candidate) int {
		return cmp.Or(cmp.Compare(a.Epoch, b.Epoch), cmp.Compare(a.SendOrder, b.SendOrder), cmp.Compare(a.ID, b.ID))
	})
	p := &pool{size: len(candidates), waiting: map[int64][]*store.Candidate{}, sends: map[lookup][]*store.Candidate{}}
	for i := range candidates {
		switch c := &candidates[i]; {
		case c.Epoch == epoch:
			p.mayBeSentInThisPass = p.mayBeSentInThisPass || !c.Waiting
		case c.Waiting:
			p.waiting[c.Fingerprint] = append(p.waiting[c.Fingerprint], c)
		case c.Recovered:
			p.addSend(c, recovered)
		case interruptedEpoch != 0 && c.Epoch >= interruptedEpoch:
			p.addSend(c, sentBeforeInterruption)
		default:
			p.addSend(c, outstanding)
		}
	}
	return p
}

func (p *pool) addSend(c *store.Candidate, s standing) {
	for _, match := range []store.Match{store.ByMsgID, store.ByBody, store.ByMessageType} {
		// An all-zero MsgId says nothing, and MQ replaces it on a put.
		if value := valueFor(match, c.Traits); value != 0 || match != store.ByMsgID {
			at := lookup{s, match, value}
			p.sends[at] = append(p.sends[at], c)
		}
	}
}

// takeWaiting returns the record of a waiting message whose token has changed, or nil.
func (p *pool) takeWaiting(it *item, met idSet) *store.Candidate {
	fingerprint := it.fingerprint.Short()
	for len(p.waiting[fingerprint]) > 0 {
		c := p.waiting[fingerprint][0]
		p.waiting[fingerprint] = p.waiting[fingerprint][1:]
		if !met.has(c.ID) {
			met.add(c.ID)
			return c
		}
	}
	return nil
}

// takeSend returns the earliest send that an arrival continues by one kind of match, or nil.
// isStillToCome reports whether a message with a MsgId lies further down the queue, and so has the better claim.
func (p *pool) takeSend(a *arrival, match store.Match, met idSet, isStillToCome func(msgID int64) (bool, error)) (*store.Candidate, bool, error) {
	if len(p.sends) == 0 {
		return nil, false, nil
	}
	value := valueFor(match, a.described.Traits())
	for _, s := range []standing{outstanding, sentBeforeInterruption, recovered} {
		// A message that was on the queue all along continues nothing. Only its MsgId outweighs that doubt.
		doubtful := s == sentBeforeInterruption && a.inBacklog
		if doubtful && match != store.ByMsgID {
			continue
		}
		for at := (lookup{s, match, value}); len(p.sends[at]) > 0; {
			c := p.sends[at][0]
			p.sends[at] = p.sends[at][1:]
			if met.has(c.ID) {
				continue
			}
			if match != store.ByMsgID {
				reserved, err := isStillToCome(c.MsgID)
				if err != nil {
					return nil, false, err
				}
				if reserved {
					continue
				}
			}
			met.add(c.ID)
			return c, doubtful, nil
		}
	}
	return nil, false, nil
}
