package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"math"
	"slices"
	"strings"
	"time"

	"boqd/internal/message"
)

const (
	// AnyParked is a filter's state that matches parked rows in every state.
	AnyParked State = "any"
	// None is a filter's rule, type or application that matches rows that have none.
	None = "(none)"
	// MaxIDs is the most ids that a filter may list.
	MaxIDs = 10_000
)

// Filter chooses messages for lists, exports and jobs. Every field that is set must match.
type Filter struct {
	IDs []int64 `json:"ids,omitempty"`
	// State defaults to poison and dead letters or, with IDs, Key or Search, to every parked state.
	State       State     `json:"state,omitempty"`
	Queue       string    `json:"queue,omitempty"`  // QUEUE or QUEUE@QMGR
	Key         string    `json:"key,omitempty"`    // its text, its hash, or its order number
	Search      string    `json:"search,omitempty"` // a key as above, a MsgId or a CorrelId
	Reason      string    `json:"reason,omitempty"` // a whole reason or, failing that, part of one
	Rule        string    `json:"rule,omitempty"`
	Type        string    `json:"type,omitempty"`
	Application string    `json:"application,omitempty"`
	Since       time.Time `json:"since,omitzero"` // parked, or first seen if waiting, at or after
	Until       time.Time `json:"until,omitzero"` // and before
	Text        string    `json:"text,omitempty"` // in the decoded body, in any letter case
	Held        bool      `json:"held,omitempty"`
	MaxID       int64     `json:"max_id,omitempty"` // leaves out rows parked after a preview
	Origin      Hex       `json:"-"`                // rows imported from the file with this SHA-256
}

// scope is a filter in SQL, over a table named p.
type scope struct {
	states []State
	from   statement
	where  statement
	// narrow means that from finds its few rows by index, so that all states can be read at once.
	narrow bool
	// tallies sums up the rows that match, in a table named p. It is nil if only the rows themselves can tell.
	tallies *statement
}

func (s *Store) scope(ctx context.Context, f Filter, defaultStates []State) (scope, error) {
	sc := scope{from: sqlf(`parked p`), where: sqlf(`true`)}
	var err error
	if sc.states, err = f.states(defaultStates); err != nil {
		return sc, err
	}
	if f.Queue != "" {
		q, err := s.FindQueue(ctx, f.Queue)
		if err != nil {
			return sc, err
		}
		sc.where = sc.where.and(`p.queue_id = ?`, q.QueueID)
	}
	for _, c := range [][2]string{{"rule", f.Rule}, {"type", f.Type}, {"application", f.Application}} {
		if column, value := c[0], c[1]; value == None {
			sc.where = sc.where.and(`p.` + column + ` = ''`)
		} else if value != "" {
			sc.where = sc.where.and(`p.`+column+` = ? AND p.`+column+` <> ''`, searchable(value))
		}
	}
	if f.State == Waiting {
		return sc.waiting(f)
	}
	if f.Reason != "" {
		if sc.where, err = s.withReason(ctx, sc.where, searchable(f.Reason)); err != nil {
			return sc, err
		}
	}
	return sc.parked(f)
}

// ParseState reads a filter's state, in any letter case.
func ParseState(text string) (State, error) {
	if state := State(strings.ToLower(text)); state == Waiting || state == AnyParked || slices.Contains(parkedStates, state) {
		return state, nil
	}
	return "", Invalid("unknown state %q: use poison, dead-letter, waiting, replayed or discarded", text)
}

func (f Filter) states(fallback []State) ([]State, error) {
	switch {
	case f.State == AnyParked:
		return parkedStates, nil
	case f.State != "":
		state, err := ParseState(string(f.State))
		return []State{state}, err
	case len(f.IDs) > 0:
		return parkedStates, nil
	case fallback != nil:
		return fallback, nil
	case f.Key != "" || f.Search != "":
		return parkedStates, nil
	}
	return unhandledStates, nil
}

func (sc scope) parked(f Filter) (scope, error) {
	if len(f.IDs) > MaxIDs {
		return sc, Invalid("at most %d ids can be given at once: use a filter", MaxIDs)
	}
	var lookups []statement
	if len(f.IDs) > 0 {
		lookups = append(lookups, sqlf(`SELECT id FROM parked WHERE id ?`, amongIDs(f.IDs)))
	}
	lookups = append(lookups, f.lookups(`SELECT id FROM parked WHERE `)...)
	sc.narrow = len(lookups) > 0
	sc.from = through(lookups, "parked", `p.id = hit.id`)
	if f.Held {
		sc.where = sc.where.and(`p.held AND p.held = true`)
	}
	if !sc.narrow && f.MaxID == 0 && f.Origin == nil {
		sc.tallies = new(tallies(sc.inStates(), f.Since, f.Until))
	}
	sc.within(f, "parked_at")
	if f.MaxID != 0 {
		sc.where = sc.where.and(`p.id + 0 <= ?`, f.MaxID)
	}
	if f.Origin != nil {
		sc.where = sc.where.and(`p.origin = ?`, []byte(f.Origin))
	}
	return sc, nil
}

func (sc scope) waiting(f Filter) (scope, error) {
	if len(f.IDs) > 0 || f.Text != "" || f.Held {
		return sc, Invalid("waiting messages are still on the queue, so they have no id, stored body or hold to filter by")
	}
	sc.from = through(f.lookups(`SELECT key_hash, queue_id FROM entry WHERE waiting AND `), "entry", `p.key_hash = hit.key_hash AND p.queue_id = hit.queue_id`)
	sc.where = sc.where.and(`p.waiting`)
	sc.within(f, "first_seen_at")
	if f.Reason != "" {
		sc.where = sc.where.and(`replace(lower(p.reason), lower(?), '') <> lower(p.reason)`, searchable(f.Reason))
	}
	return sc, nil
}

// through reads table through its lookups. SQLite keeps the order of a CROSS JOIN, so they go first.
// The LIMIT keeps other conditions out, or PostgreSQL would read a whole state that it believes to be small.
func through(lookups []statement, table, isHit string) statement {
	if len(lookups) == 0 {
		return sqlf(table + ` p`)
	}
	hits := sqlf(`SELECT * FROM (?) one`, lookups[0])
	for _, other := range lookups[1:] {
		hits = sqlf(`? INTERSECT SELECT * FROM (?) other`, hits, other)
	}
	return sqlf(`(SELECT p.* FROM (?) hit CROSS JOIN `+table+` p WHERE `+isHit+` LIMIT ?) p`, hits, int64(math.MaxInt64))
}

// inStates is where, for a query that reads all states at once.
func (sc scope) inStates() statement { return sc.where.and(`p.state IN (?)`, valueList(sc.states)) }

func (sc *scope) within(f Filter, column string) {
	if !f.Since.IsZero() {
		sc.where = sc.where.and(`p.`+column+` >= ?`, f.Since)
	}
	if !f.Until.IsZero() {
		sc.where = sc.where.and(`p.`+column+` < ?`, f.Until)
	}
}

// lookups turns Key and Search into unions of index probes, one for each way to read the text.
func (f Filter) lookups(selectWhere string) (lookups []statement) {
	for i, text := range []string{f.Key, f.Search} {
		if text == "" {
			continue
		}
		hash, trimmed := sha256.Sum256([]byte(text)), strings.TrimSpace(text)
		union := sqlf(selectWhere+`key_hash = ?`, hash[:])
		or := func(condition string, value any) { union = sqlf(`? UNION `+selectWhere+condition, union, value) }
		or(`order_number = ? AND order_number <> ''`, message.Printable(trimmed, maxName))

		// JMS shows identifiers with the prefix ID:, and senders often put plain text in them.
		decoded, err := hex.DecodeString(strings.TrimPrefix(trimmed, "ID:"))
		var id message.ID
		if err == nil && len(decoded) == len(hash) {
			or(`key_hash = ?`, decoded)
		}
		if err != nil || len(decoded) != len(id) {
			decoded = []byte(trimmed)
		}
		if isSearch := i == 1; isSearch && copy(id[:], decoded) == len(decoded) {
			or(`msg_id = ? AND length(msg_id) > 0`, id[:])
			or(`correl_id = ? AND length(correl_id) > 0`, id[:])
		}
		lookups = append(lookups, union)
	}
	return lookups
}

// withReason resolves part of a reason to whole ones, which are few and indexed.
func (s *Store) withReason(ctx context.Context, where statement, reason string) (statement, error) {
	known, err := all(ctx, s.session, sqlf(`SELECT DISTINCT reason FROM parked_group`), itself[string])
	if !slices.Contains(known, reason) {
		known = slices.DeleteFunc(known, func(k string) bool { return !strings.Contains(strings.ToLower(k), strings.ToLower(reason)) })
		if len(known) > 0 {
			return where.and(`p.reason IN (?)`, valueList(known)), err
		}
	}
	return where.and(`p.reason = ?`, reason), err
}

func valueList[Value any](values []Value) statement {
	list := statement{text: strings.TrimPrefix(strings.Repeat(", ?", len(values)), ", ")}
	for _, v := range values {
		list.args = append(list.args, v)
	}
	return list
}

// searchable gives typed text the form that stored text has.
func searchable(text string) string { return message.Printable(text, maxDetail) }

// none is NOT EXISTS as one index probe for each row. PostgreSQL would make a join of NOT EXISTS,
// and a quadratic one while it believes the other table to be empty.
func none(rows string) string { return `(SELECT 1 FROM ` + rows + ` LIMIT 1) IS NULL` }

var confirmed = none(`unconfirmed u WHERE u.message_id = p.id`)
