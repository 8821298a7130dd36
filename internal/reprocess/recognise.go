package reprocess

import (
	"context"
	"time"

	"boqd/internal/store"
)

// recogniser is the second stage of a pass. It gives each message its record:
//
//   - A message that was waiting is known by its token or, after a restart of the queue manager, by its fingerprint.
//   - Any other continues at most one earlier send of its key: the one with its MsgId, else one with its body, else one of its type.
//   - One that continues no send is new.
type recogniser struct {
	store    *store.Store
	queueID  int64 // 0 for a queue that the database does not know, all of whose messages are new
	epoch    int64
	now      time.Time
	position *position

	met        idSet // the records that have a message in this pass
	waitingMet int   // how many of them were stored as waiting
	// pools has the candidates of this batch's keys, and of the keys that have too many to load again.
	pools map[store.Hash]*pool
}

// recognise returns the messages to decide on. It leaves out those that arrived after the pass began, and may be its own retries.
func (r *recogniser) recognise(ctx context.Context, items []*item) ([]*item, error) {
	if err := r.findByToken(ctx, items); err != nil {
		return nil, err
	}
	if err := r.loadPools(ctx, only(items, func(it *item) bool { return !it.wasWaiting })); err != nil {
		return nil, err
	}
	defer r.dropSmallPools()

	claims := r.findByFingerprint(items)
	kept, arrivals, err := r.place(items)
	if err != nil {
		return nil, err
	}
	returns, err := r.matchSends(arrivals)
	if err != nil {
		return nil, err
	}
	if err := r.loadRecords(ctx, append(claims, returns...)); err != nil {
		return nil, err
	}
	for _, it := range kept {
		r.openRecord(it)
	}
	return kept, nil
}

// place moves the position past each message. It returns those that are not late, and those of them that were not waiting.
func (r *recogniser) place(items []*item) (kept []*item, arrivals []*arrival, err error) {
	for _, it := range items {
		if it.wasWaiting {
			r.position.passKnown()
			kept = append(kept, it)
			continue
		}
		late, err := r.position.isLate(it, r.pools[it.key()].mayBeSentInThisPass)
		if err != nil {
			return nil, nil, err
		}
		if !late {
			arrivals = append(arrivals, &arrival{item: it, inBacklog: r.position.passUnknown(it)})
			kept = append(kept, it)
		}
	}
	return kept, arrivals, nil
}

func (r *recogniser) findByToken(ctx context.Context, items []*item) error {
	if r.queueID == 0 {
		return nil
	}
	byToken := make(map[store.Token]*item, len(items))
	var tokens []store.Token
	for _, it := range items {
		byToken[it.ref.Token] = it
		tokens = append(tokens, it.ref.Token)
	}
	records, err := r.store.WaitingRecords(ctx, r.queueID, tokens)
	for _, record := range records {
		it := byToken[record.Token]
		// A queue manager that was made anew may give an old token to another message.
		if !it.wasWaiting && record.Fingerprint == it.fingerprint.Short() && !r.met.has(record.ID) {
			r.met.add(record.ID)
			it.wasWaiting = true
			it.earlier = &record
		}
	}
	return err
}

func (r *recogniser) findByFingerprint(items []*item) (claims []claim) {
	for _, it := range only(items, func(it *item) bool { return !it.wasWaiting }) {
		if waiting := r.pools[it.key()].takeWaiting(it, r.met); waiting != nil {
			it.wasWaiting = true
			claims = append(claims, claim{item: it, candidate: waiting})
		}
	}
	return claims
}

func (r *recogniser) loadPools(ctx context.Context, unknown []*item) error {
	var keys []store.Hash
	for _, it := range unknown {
		if r.pools[it.key()] == nil {
			r.pools[it.key()] = &pool{}
			keys = append(keys, it.key())
		}
	}
	if r.queueID == 0 {
		return nil
	}
	found, err := r.store.Candidates(ctx, r.queueID, keys)
	for key, candidates := range found {
		r.pools[key] = newPool(candidates, r.epoch, r.position.interrupted.Epoch)
	}
	return err
}

// dropSmallPools keeps memory flat. Loading a large pool for each batch would take quadratic time.
func (r *recogniser) dropSmallPools() {
	const large = 20
	for key, p := range r.pools {
		if p.size < large {
			delete(r.pools, key)
		}
		p.mayBeSentInThisPass = true
	}
}

// arrival is a message that no pass has recorded as waiting.
type arrival struct {
	*item
	inBacklog bool // it may have been on the queue since before an interrupted pass
	matched   bool
}

// claim ties a message to a stored record.
type claim struct {
	item      *item
	candidate *store.Candidate
	match     store.Match // empty for a message that was waiting
	// doubtful means that the message may be an identical twin of the one that was sent, and not its return.
	doubtful bool
}

// matchSends tries the surest match for the whole batch first, so that a sibling does not take the send of a message behind it.
func (r *recogniser) matchSends(arrivals []*arrival) ([]claim, error) {
	var claims []claim
	for _, match := range []store.Match{store.ByMsgID, store.ByBody, store.ByMessageType} {
		for _, a := range arrivals {
			if a.matched {
				continue
			}
			send, doubtful, err := r.pools[a.key()].takeSend(a, match, r.met, r.position.isStillToCome)
			if err != nil {
				return nil, err
			}
			if send != nil {
				a.matched = true
				claims = append(claims, claim{a.item, send, match, doubtful})
			}
		}
	}
	return claims, nil
}

func (r *recogniser) loadRecords(ctx context.Context, claims []claim) error {
	byID := make(map[int64]claim, len(claims))
	var ids []int64
	for _, c := range claims {
		byID[c.candidate.ID] = c
		ids = append(ids, c.candidate.ID)
	}
	records, err := r.store.Records(ctx, ids) // a record that expiry has just deleted leaves its message new
	for _, record := range records {
		c := byID[record.ID]
		// The attempt that is in doubt is given again, so that no message is parked short of its retries.
		if c.doubtful && record.Attempts > 0 {
			record.Attempts--
		}
		if record.State != store.Waiting {
			c.item.match = c.match
		}
		c.item.earlier = &record
	}
	return err
}

// openRecord works out where a message stands, from its stored record if it has one.
func (r *recogniser) openRecord(it *item) {
	record := store.Record{Budget: store.Budget{FirstSeenAt: r.now}}
	if it.earlier != nil {
		record = *it.earlier
	}
	if record.State == store.Waiting {
		r.waitingMet++
	}
	if record.ReplayJob != 0 { // a replay starts its attempts afresh
		record.Budget = store.Budget{FirstSeenAt: record.FirstSeenAt}
		record.CameBackAt = r.now
	}
	// A retry takes the dead-letter header off, so a message that returns without one keeps its destination.
	// A match by type is too weak to send a message anywhere.
	if it.addressee != "" || it.match == store.ByMessageType {
		record.AddressedTo = it.addressee
	}
	record.Token = it.ref.Token
	record.Fingerprint = it.fingerprint.Short()
	it.record = record
}

// numberNew gives the new messages their ids, in the order of the queue.
func (r *recogniser) numberNew(ctx context.Context, items []*item) error {
	fresh := only(items, func(it *item) bool { return it.earlier == nil })
	if len(fresh) == 0 {
		return nil
	}
	ids, err := r.store.NewIDs(ctx, len(fresh))
	if err != nil {
		return err
	}
	for i, it := range fresh {
		it.record.ID = ids[i]
		r.met.add(ids[i])
	}
	return nil
}

// idSet takes about a bit for each id, since a queue's ids lie close together.
type idSet map[int64]uint64

func (s idSet) add(id int64)      { s[id/64] |= 1 << (id % 64) }
func (s idSet) has(id int64) bool { return s[id/64]&(1<<(id%64)) != 0 }
