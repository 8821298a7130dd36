package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// Paging says which page of a list to read.
type Paging struct {
	After       string // the Next of the page before
	Limit       int    // at most 1,000
	OldestFirst bool
}

// Page is part of a list. Next is empty at the end; a text search may return it with few rows or none.
type Page struct {
	Rows []Row  `json:"rows"`
	Next string `json:"next,omitempty"`
}

// position is a place in a list, which is ordered by time and then by id or key.
type position struct {
	millis, id int64
	key        []byte
}

func (r *Row) position() position {
	if r.State == Waiting {
		return position{toMillis(r.FirstSeenAt), r.QueueID, r.KeyHash[:]}
	}
	return position{toMillis(r.ParkedAt), r.ID, []byte{0}}
}

func (p position) String() string { return fmt.Sprintf("%d.%d.%x", p.millis, p.id, p.key) }

func parsePosition(cursor string) (*position, error) {
	if cursor == "" {
		return nil, nil
	}
	var p position
	if _, err := fmt.Sscanf(cursor, "%d.%d.%x", &p.millis, &p.id, &p.key); err != nil {
		return nil, Invalid("%q is not a place in this list: start again from its first page", cursor)
	}
	return &p, nil
}

// List returns one page of the messages that match, newest first by default.
func (s *Store) List(ctx context.Context, f Filter, paging Paging) (Page, error) {
	sc, err := s.scope(ctx, f, nil)
	if err != nil {
		return Page{}, err
	}
	return s.list(ctx, sc, f.Text, paging)
}

// EachPage visits all matching rows, a page at a time, with no transaction open meanwhile.
func (s *Store) EachPage(ctx context.Context, f Filter, oldestFirst bool, visit func([]Row) error) error {
	sc, err := s.scope(ctx, f, nil)
	if err != nil {
		return err
	}
	return s.eachPage(ctx, sc, f.Text, oldestFirst, visit)
}

func (s *Store) eachPage(ctx context.Context, sc scope, text string, oldestFirst bool, visit func([]Row) error) error {
	paging := Paging{Limit: maxBatch, OldestFirst: oldestFirst}
	for {
		page, err := s.list(ctx, sc, text, paging)
		if err == nil {
			err = visit(page.Rows)
		}
		if err != nil || page.Next == "" {
			return err
		}
		paging.After = page.Next
	}
}

func (s *Store) list(ctx context.Context, sc scope, text string, paging Paging) (Page, error) {
	after, err := parsePosition(paging.After)
	if err != nil {
		return Page{}, err
	}
	limit := min(max(paging.Limit, 1), maxBatch)
	if text != "" {
		paging.Limit = limit
		return s.searchBodies(ctx, sc, strings.ToLower(text), after, paging)
	}
	rows, err := s.rows(ctx, sc, after, limit+1, paging.OldestFirst)
	if err != nil || len(rows) <= limit {
		return Page{Rows: rows}, err
	}
	return Page{Rows: rows[:limit], Next: rows[limit-1].position().String()}, nil
}

func (s *Store) rows(ctx context.Context, sc scope, after *position, limit int, oldestFirst bool) ([]Row, error) {
	if sc.states[0] == Waiting {
		return s.waitingRows(ctx, sc, after, limit, oldestFirst)
	}
	page := sc.page("p.id, p.parked_at", after, limit, oldestFirst)
	return all(ctx, s.session, sqlf(`
		SELECT `+parkedColumns+` FROM (?) page CROSS JOIN parked p CROSS JOIN queue q
		WHERE p.id = page.id AND q.id = p.queue_id `+orderBy(oldestFirst, "p.parked_at", "p.id"), page), (*Row).fields)
}

// page selects columns, id and parked_at among them, from the next rows. Each state is read
// by itself, in the order of its index, and the results are merged.
func (sc scope) page(columns string, after *position, limit int, oldestFirst bool) statement {
	where := sc.where
	if after != nil {
		where = where.and(`(p.parked_at, p.id) `+beyond(oldestFirst)+` (?, ?)`, after.millis, after.id)
	}
	var union statement
	for i, states := range sc.stateSets() {
		part := sqlf(`SELECT * FROM (SELECT `+columns+` FROM ? WHERE ? AND p.state IN (?) `+orderBy(oldestFirst, "p.parked_at", "p.id")+` LIMIT ?) part`,
			sc.from, where, valueList(states), limit)
		if i > 0 {
			part = sqlf(`? UNION ALL ?`, union, part)
		}
		union = part
	}
	return sqlf(`? `+orderBy(oldestFirst, "parked_at", "id")+` LIMIT ?`, union, limit)
}

func (sc scope) stateSets() [][]State {
	if sc.narrow {
		return [][]State{sc.states}
	}
	return slices.Collect(slices.Chunk(sc.states, 1))
}

func (s *Store) waitingRows(ctx context.Context, sc scope, after *position, limit int, oldestFirst bool) ([]Row, error) {
	where := sc.where
	if after != nil {
		where = where.and(`(p.first_seen_at, p.key_hash, p.queue_id) `+beyond(oldestFirst)+` (?, ?, ?)`, after.millis, after.key, after.id)
	}
	return all(ctx, s.session, sqlf(`
		SELECT q.id, q.queue_manager, q.name, 'waiting', p.reason, p.rule, `+summaryColumns+`
		FROM ? CROSS JOIN queue q WHERE q.id = p.queue_id AND ? `+orderBy(oldestFirst, "p.first_seen_at", "p.key_hash", "p.queue_id")+` LIMIT ?`,
		sc.from, where, limit), func(r *Row) []any {
		return append([]any{&r.QueueID, &r.QueueManager, &r.Queue, &r.State, &r.Reason, &r.Rule}, summaryFields(&r.Facts, &r.Budget)...)
	})
}

func orderBy(oldestFirst bool, columns ...string) string {
	if oldestFirst {
		return `ORDER BY ` + strings.Join(columns, ", ")
	}
	return `ORDER BY ` + strings.Join(columns, " DESC, ") + ` DESC`
}

func beyond(oldestFirst bool) string {
	if oldestFirst {
		return ">"
	}
	return "<"
}

// eachIDs visits the ids of matching parked rows, oldest first, up to 1,000 of one queue at a time.
func (s *Store) eachIDs(ctx context.Context, f Filter, defaultStates []State, visit func(queueID int64, ids []int64) error) error {
	sc, err := s.scope(ctx, f, defaultStates)
	if err != nil {
		return err
	}
	byQueue := func(rows []Row) error {
		slices.SortStableFunc(rows, func(a, b Row) int { return cmp.Compare(a.QueueID, b.QueueID) })
		var ids []int64
		for i, row := range rows {
			if ids = append(ids, row.ID); i == len(rows)-1 || rows[i+1].QueueID != row.QueueID {
				if err := visit(row.QueueID, ids); err != nil {
					return err
				}
				ids = nil
			}
		}
		return nil
	}
	if f.Text != "" {
		return s.eachPage(ctx, sc, f.Text, true, byQueue)
	}
	for after := (*position)(nil); ; {
		rows, err := all(ctx, s.session, sc.page("p.id, p.parked_at, p.queue_id", after, maxBatch, true),
			func(r *Row) []any { return []any{&r.ID, scanTime(&r.ParkedAt), &r.QueueID} })
		if err != nil || len(rows) == 0 {
			return err
		}
		after = new(rows[len(rows)-1].position())
		if err := byQueue(rows); err != nil {
			return err
		}
	}
}
