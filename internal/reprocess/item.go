package reprocess

import (
	"crypto/sha256"
	"encoding/binary"
	"time"

	"boqd/internal/fault"
	"boqd/internal/message"
	"boqd/internal/mq"
	"boqd/internal/store"
)

// item is a browsed message on its way through a pass.
type item struct {
	mq.Ref
	store.Description
	Decision
	descriptor message.Descriptor
	bodyLength int
	unreadable *fault.Fault
	entry      *store.Entry // nil without a key
	row        store.Taking // of an interrupted park, which this message takes over
	bounce     bool
	stored     bool // its row is committed, which ends its key's budget
	carried    bool // its outcome is committed in MQ
}

func (it *item) keyed() bool { return it.unreadable == nil && it.KeyErr == nil }

func (it *item) expiresWithin(d time.Duration) bool {
	return it.descriptor.Expiry >= 0 && time.Duration(it.descriptor.Expiry)*100*time.Millisecond <= d
}

// fingerprint is all of a message that a backout leaves as it was. Properties are left out,
// since the queue manager may lay them out anew.
func (it *item) fingerprint() store.Hash {
	d := it.descriptor
	d.BackoutCount, d.Expiry = 0, 0
	return sha256.Sum256(append(d.MQMD(), it.BodyHash[:]...))
}

// shortHash may collide, which only makes a message wait one pass.
func shortHash(h store.Hash) int64 { return int64(binary.LittleEndian.Uint64(h[:])) }

// identity is a short hash of a message's key and body.
func (it *item) identity() [2]int64 { return [2]int64{shortHash(it.KeyHash), shortHash(it.BodyHash)} }
