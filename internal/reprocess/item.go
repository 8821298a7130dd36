package reprocess

import (
	"crypto/sha256"
	"time"

	"boqd/internal/fault"
	"boqd/internal/message"
	"boqd/internal/mq"
	"boqd/internal/store"
)

// item is a message on its way through a pass. Each stage fills in its own part.
type item struct {
	// Browse.
	ref         mq.Ref
	descriptor  message.Descriptor
	described   store.Description
	bodyLength  int
	addressee   string       // the destination in its dead-letter header
	fingerprint store.Hash   // of all that a backout leaves as it was
	unreadable  *fault.Fault // if set, there is a descriptor but no data

	// Recognise.
	wasWaiting bool          // an earlier pass left it on the queue
	record     store.Record  // as it stands before this pass's outcome
	earlier    *store.Record // as it is stored, or nil for a new message
	match      store.Match   // how it was recognised, if it has come back

	// Decide.
	decision Decision

	// Dispatch.
	hasRow bool // it is stored as parked, whether or not MQ has let it go
	left   bool // its outcome is committed in MQ
	absent bool // it had expired or been cleared when its turn came
}

// fingerprintOf leaves the properties out, since the queue manager may lay them out anew.
func fingerprintOf(d message.Descriptor, bodyHash store.Hash) store.Hash {
	d.BackoutCount = 0
	d.Expiry = 0
	return sha256.Sum256(append(d.MQMD(), bodyHash[:]...))
}

func (it *item) key() store.Hash { return it.described.KeyHash }

func (it *item) expiresWithin(d time.Duration) bool {
	const tenthOfASecond = 100 * time.Millisecond
	return it.descriptor.Expiry >= 0 && time.Duration(it.descriptor.Expiry)*tenthOfASecond <= d
}

// arrivedAt is when the message's present run of attempts began.
func (it *item) arrivedAt() time.Time {
	if it.record.CameBackAt.IsZero() {
		return it.record.FirstSeenAt
	}
	return it.record.CameBackAt
}

// waitFrom is when its present delay began.
func (it *item) waitFrom() time.Time {
	if it.record.Attempts == 0 {
		return it.arrivedAt()
	}
	return it.record.RetriedAt()
}

// only returns the items that are wanted, in order.
func only(items []*item, wanted func(*item) bool) []*item {
	var kept []*item
	for _, it := range items {
		if wanted(it) {
			kept = append(kept, it)
		}
	}
	return kept
}
