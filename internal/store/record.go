package store

import (
	"context"
	"encoding/binary"
	"hash/fnv"
	"slices"
	"time"
)

// Token is MQ's name for one instance of a message on a queue.
type Token = [16]byte

// Record is what a pass knows of a message besides the message itself.
type Record struct {
	ID    int64
	State State
	Budget
	Reason, Rule string
	DueAt        time.Time // when its delay ends, while it waits for that
	ChangedAt    time.Time
	CameBackAt   time.Time // after its last replay
	AddressedTo  string    // the destination in its dead-letter header, now or earlier
	Token        Token     // while it waits
	Fingerprint  int64     // the start of a hash of all that a backout leaves as it was
	ReplayJob    int64     // the job that last sent it, until it comes back
}

const recordColumns = `p.id, p.state, p.attempts, p.first_seen_at, p.retry_times, p.reason, p.rule, p.due_at, p.changed_at,
	p.came_back_at, p.addressed_to, p.token, p.fingerprint, p.replay_job`

func (r *Record) fields() []any {
	return []any{
		&r.ID, &r.State, &r.Attempts, scanTime(&r.FirstSeenAt), scanTimes(&r.RetryTimes), &r.Reason, &r.Rule, scanTime(&r.DueAt),
		scanTime(&r.ChangedAt), scanTime(&r.CameBackAt), &r.AddressedTo, scanInto(r.Token[:]), &r.Fingerprint, &r.ReplayJob,
	}
}

// WaitingRecords returns the records of the waiting messages that have the given tokens.
func (s *Store) WaitingRecords(ctx context.Context, queueID int64, tokens []Token) ([]Record, error) {
	return inChunks(tokens, func(tokens []Token) ([]Record, error) {
		values := among(blobs("", tokens, func(t Token) []byte { return t[:] }))
		hits := byIndex(sqlf(`SELECT * FROM message WHERE token ? AND length(token) > 0`, values))
		return all(ctx, s.session, sqlf(`SELECT `+recordColumns+` FROM ? WHERE p.queue_id = ?`, hits, queueID), (*Record).fields)
	})
}

// Records returns those of the records that exist.
func (s *Store) Records(ctx context.Context, ids []int64) ([]Record, error) {
	return inChunks(ids, func(ids []int64) ([]Record, error) {
		return all(ctx, s.session, sqlf(`SELECT `+recordColumns+` FROM message p WHERE p.id ?`, amongIDs(ids)), (*Record).fields)
	})
}

// Candidate is a record that a message with its key may turn out to be. It is small, since one key can have a million.
type Candidate struct {
	ID int64
	Traits
	// Waiting means that it was last seen on the backout queue, with this fingerprint. Otherwise it has been sent.
	Waiting   bool
	Recovered bool
	Epoch     int64 // of the lease that last saw or sent it
	SendOrder int64
}

// Traits are short hashes of what a message is recognised by.
type Traits struct{ Fingerprint, MsgID, Body, Type int64 }

// Traits returns the message's traits, apart from its fingerprint. An all-zero MsgId gives 0.
func (f *Facts) Traits() Traits {
	traits := Traits{Body: f.BodyHash.Short(), Type: shortHash([]byte(f.Type))}
	if len(f.MsgID) > 0 {
		traits.MsgID = shortHash(f.MsgID)
	}
	return traits
}

// Short is the start of the hash.
func (h Hash) Short() int64 { return int64(binary.LittleEndian.Uint64(h[:])) }

func shortHash(data []byte) int64 {
	hash := fnv.New64a()
	hash.Write(data)
	return int64(hash.Sum64())
}

// Candidates returns, by key, the records that are on the backout queue or may come back there.
func (s *Store) Candidates(ctx context.Context, queueID int64, keys []Hash) (map[Hash][]Candidate, error) {
	found := map[Hash][]Candidate{}
	var c Candidate
	var facts Facts
	var fingerprint int64
	fields := []any{
		&c.ID, scanInto(facts.KeyHash[:]), (*[]byte)(&facts.MsgID), scanInto(facts.BodyHash[:]), &facts.Type,
		&fingerprint, &c.Waiting, &c.Recovered, &c.Epoch, &c.SendOrder,
	}
	for chunk := range slices.Chunk(keys, maxBatch) {
		hits := byIndex(sqlf(`SELECT * FROM message WHERE key_hash ? AND followed = true`, amongHashes(chunk)))
		// Format 1 kept no token or fingerprint, so its waiting records are matched as if they had been sent.
		err := s.each(ctx, sqlf(`
			SELECT p.id, p.key_hash, p.msg_id, p.body_hash, p.type, p.fingerprint, length(p.token) > 0,
				p.state IN ('recovered', 'replay-recovered'), p.epoch, p.send_order
			FROM ? WHERE p.queue_id = ?`, hits, queueID), fields, func() {
			c.Traits = facts.Traits()
			c.Fingerprint = fingerprint
			found[facts.KeyHash] = append(found[facts.KeyHash], c)
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// NewIDs reserves ids, in rising order, for messages that have no record yet.
func (s *Store) NewIDs(ctx context.Context, count int) (ids []int64, err error) {
	if s.postgres {
		return all(ctx, s.session, nextIDs(count), itself[int64]) // a sequence needs no transaction
	}
	err = s.transact(ctx, func(tx *txn) error {
		ids = tx.newIDs(count)
		return nil
	})
	return ids, err
}

func nextIDs(count int) statement {
	return sqlf(`SELECT nextval('message_id_seq') FROM generate_series(1, ?) ORDER BY 1`, count)
}

func (tx *txn) newIDs(count int) []int64 {
	ids := make([]int64, count)
	if tx.session.postgres {
		copy(ids, tx.ids(nextIDs(count)))
		return ids
	}
	var last int64
	tx.get(sqlf(`UPDATE sqlite_sequence SET seq = seq + ? WHERE name = 'message' RETURNING seq`, count), &last)
	for i := range ids {
		ids[i] = last - int64(count-1-i)
	}
	return ids
}

// inChunks reads for 1,000 values at a time, and joins the results.
func inChunks[Value, Result any](values []Value, read func([]Value) ([]Result, error)) ([]Result, error) {
	var results []Result
	for chunk := range slices.Chunk(values, maxBatch) {
		found, err := read(chunk)
		if err != nil {
			return nil, err
		}
		results = append(results, found...)
	}
	return results, nil
}
