package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"math"
	"slices"
	"strings"

	"boqd/internal/message"
)

// selection is a filter in SQL, over a table named p.
type selection struct {
	states []State
	from   statement
	where  statement
	text   string // in lower case; only the bodies can tell
	// narrow means that from finds its few rows by index, so that all states can be read at once.
	narrow bool
	// tallies is nil if only the rows themselves can tell how many match.
	tallies *tallyQuery
}

// inQueue selects one queue's messages that are in some states and meet a condition.
func inQueue(queueID int64, states []State, where statement) selection {
	return selection{states: states, from: sqlf(`message p`), where: where.and(`p.queue_id = ?`, queueID)}
}

// inStates is where, for a query that reads all states at once.
func (sel selection) inStates() statement {
	return sel.where.and(`p.state IN (?)`, valueList(sel.states))
}

func (s *Store) selection(ctx context.Context, f Filter, defaultStates []State) (selection, error) {
	if len(f.IDs) > MaxIDs {
		return selection{}, Invalid("at most %d ids can be given at once: use a filter", MaxIDs)
	}
	states, err := f.states(defaultStates)
	if err != nil {
		return selection{}, err
	}
	if f.Text != "" && !slices.ContainsFunc(states, State.IsParked) {
		return selection{}, Invalid("only parked messages have a stored body to search")
	}
	where, err := s.talliedConditions(ctx, f)
	if err != nil {
		return selection{}, err
	}
	lookups := f.lookups()
	sel := selection{states: states, from: through(lookups), where: where, text: strings.ToLower(f.Text), narrow: len(lookups) > 0}
	if !sel.narrow && f.MaxID == 0 && f.Job == 0 && f.Text == "" {
		sel.tallies = &tallyQuery{where: sel.inStates(), dimensions: f.dimensions(), since: f.Since, until: f.Until}
	}
	sel.where = f.withRowConditions(sel.where)
	return sel, nil
}

// talliedConditions are those on the columns that the tallies have too.
func (s *Store) talliedConditions(ctx context.Context, f Filter) (statement, error) {
	where := s.visible("p.queue_id")
	if f.Queue != "" {
		q, err := s.FindQueue(ctx, f.Queue)
		if err != nil {
			return where, err
		}
		where = sqlf(`p.queue_id = ?`, q.QueueID)
	}
	for _, c := range []struct{ column, value string }{{"p.rule", f.Rule}, {"p.type", f.Type}, {"p.application", f.Application}} {
		switch c.value {
		case "":
		case None:
			where = where.and(c.column + ` = ''`)
		default:
			// The second half is the condition of a partial index, which SQLite must see as it is written.
			where = where.and(c.column+` = ? AND `+c.column+` <> ''`, searchable(c.value))
		}
	}
	if f.Held {
		where = where.and(`p.held AND p.held = true`)
	}
	switch f.Reason {
	case "":
		return where, nil
	case None:
		return where.and(`p.reason = ''`), nil
	}
	reasons, err := s.wholeReasons(ctx, searchable(f.Reason))
	return where.and(`p.reason IN (?) AND p.reason <> ''`, valueList(reasons)), err
}

// wholeReasons resolves part of a reason to whole ones, which are few and indexed.
func (s *Store) wholeReasons(ctx context.Context, part string) ([]string, error) {
	known, err := all(ctx, s.session, sqlf(`SELECT DISTINCT reason FROM tally_by_kind WHERE ?`, s.visible("queue_id")), itself[string])
	containing := only(known, func(reason string) bool { return strings.Contains(strings.ToLower(reason), strings.ToLower(part)) })
	if slices.Contains(known, part) || len(containing) == 0 {
		return []string{part}, err
	}
	return containing, err
}

func (f Filter) withRowConditions(where statement) statement {
	if !f.Since.IsZero() {
		where = where.and(`p.listed_at >= ?`, f.Since)
	}
	if !f.Until.IsZero() {
		where = where.and(`p.listed_at < ?`, f.Until)
	}
	if f.Job != 0 {
		where = where.and(`NOT ?`, notInJob(`p.id`, f.Job))
	}
	if f.IsPinned() {
		where = where.and(`p.revision <= ?`, f.MaxID)
	} else if f.MaxID != 0 {
		// Adding 0 keeps the planner from walking the ids in place of the list's own index.
		where = where.and(`p.id + 0 <= ?`, f.MaxID)
	}
	return where
}

// lookups are queries for ids, one for each part of the filter that an index of its own answers.
func (f Filter) lookups() []statement {
	var lookups []statement
	if len(f.IDs) > 0 {
		lookups = append(lookups, sqlf(`SELECT id FROM message WHERE id ?`, amongIDs(f.IDs)))
	}
	if f.Key != "" {
		lookups = append(lookups, anyOf(keyProbes(f.Key)))
	}
	if f.Search != "" {
		lookups = append(lookups, anyOf(slices.Concat(keyProbes(f.Search), identifierProbes(f.Search))))
	}
	return lookups
}

// keyProbes reads text as a key, as an order number, and as a key's hash.
func keyProbes(text string) []statement {
	hash := sha256.Sum256([]byte(text))
	trimmed := strings.TrimSpace(text)
	probes := []statement{
		sqlf(`key_hash = ?`, hash[:]),
		sqlf(`order_number = ? AND order_number <> ''`, message.Printable(trimmed, maxName)),
	}
	if decoded, err := hex.DecodeString(trimmed); err == nil && len(decoded) == len(hash) {
		probes = append(probes, sqlf(`key_hash = ?`, decoded))
	}
	return probes
}

// identifierProbes reads text as a MsgId or CorrelId: in hex, which JMS shows after ID:, or as the plain text that senders often put in one.
func identifierProbes(text string) []statement {
	var id message.ID
	trimmed := strings.TrimSpace(text)
	decoded, err := hex.DecodeString(strings.TrimPrefix(trimmed, "ID:"))
	if err != nil || len(decoded) != len(id) {
		decoded = []byte(trimmed)
	}
	if copy(id[:], decoded) < len(decoded) {
		return nil
	}
	var probes []statement
	for _, column := range []string{"msg_id", "first_msg_id", "correl_id"} {
		probes = append(probes, sqlf(column+` = ? AND length(`+column+`) > 0`, id[:]))
	}
	return probes
}

func anyOf(probes []statement) statement {
	union := sqlf(`SELECT id FROM message WHERE ?`, probes[0])
	for _, probe := range probes[1:] {
		union = sqlf(`? UNION SELECT id FROM message WHERE ?`, union, probe)
	}
	return union
}

// through is a table named p of the messages that every lookup finds. SQLite keeps the order of a CROSS JOIN, so the lookups go first.
func through(lookups []statement) statement {
	if len(lookups) == 0 {
		return sqlf(`message p`)
	}
	hits := sqlf(`SELECT * FROM (?) one`, lookups[0])
	for _, other := range lookups[1:] {
		hits = sqlf(`? INTERSECT SELECT * FROM (?) other`, hits, other)
	}
	return byIndex(sqlf(`SELECT p.* FROM (?) hit CROSS JOIN message p WHERE p.id = hit.id`, hits))
}

// withIDs is a table named p of some messages.
func withIDs(ids []int64) statement {
	return byIndex(sqlf(`SELECT * FROM message WHERE id ?`, amongIDs(ids)))
}

const unlimited = math.MaxInt64

// byIndex names a query p, and makes the planner answer it by its own conditions. Without the LIMIT it would
// move the outer ones in, and then read a whole state or queue that its statistics believe to be small.
func byIndex(query statement) statement { return sqlf(`(? LIMIT ?) p`, query, int64(unlimited)) }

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
func none(rows string, args ...any) statement {
	return sqlf(`((SELECT 1 FROM `+rows+` LIMIT 1) IS NULL)`, args...)
}

// notInJob probes by the message's id. Adding 0 keeps the planner from reading the whole job instead.
func notInJob(messageID string, jobID int64) statement {
	return none(`job_member m WHERE m.message_id = `+messageID+` AND m.job_id + 0 = ?`, jobID)
}

var confirmed = none(`unconfirmed u WHERE u.message_id = p.id`)
