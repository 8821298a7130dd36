package store

import (
	"context"
	"fmt"
	"maps"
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

// position is a place in a list, which is ordered by time and then by id.
type position struct{ millis, id int64 }

func (r *Row) position() *position { return &position{toMillis(r.listedAt), r.ID} }

func (p position) String() string { return fmt.Sprintf("%d.%d", p.millis, p.id) }

func parsePosition(cursor string) (*position, error) {
	if cursor == "" {
		return nil, nil
	}
	var p position
	if _, err := fmt.Sscanf(cursor, "%d.%d", &p.millis, &p.id); err != nil {
		return nil, Invalid("%q is not a place in this list: start again from its first page", cursor)
	}
	return &p, nil
}

// List returns one page of the messages that match, newest first by default.
func (s *Store) List(ctx context.Context, f Filter, paging Paging) (Page, error) {
	sel, err := s.selection(ctx, f, nil)
	if err != nil {
		return Page{}, err
	}
	return s.list(ctx, sel, paging)
}

// EachPage visits all matching rows, a page at a time, with no transaction open meanwhile.
func (s *Store) EachPage(ctx context.Context, f Filter, oldestFirst bool, visit func([]Row) error) error {
	sel, err := s.selection(ctx, f, nil)
	if err != nil {
		return err
	}
	return s.eachPage(ctx, sel, oldestFirst, visit)
}

func (s *Store) eachPage(ctx context.Context, sel selection, oldestFirst bool, visit func([]Row) error) error {
	paging := Paging{Limit: maxBatch, OldestFirst: oldestFirst}
	for {
		page, err := s.list(ctx, sel, paging)
		if err != nil {
			return err
		}
		if err := visit(page.Rows); err != nil || page.Next == "" {
			return err
		}
		paging.After = page.Next
	}
}

func (s *Store) list(ctx context.Context, sel selection, paging Paging) (Page, error) {
	after, err := parsePosition(paging.After)
	if err != nil {
		return Page{}, err
	}
	paging.Limit = min(max(paging.Limit, 1), maxBatch)
	if sel.text != "" {
		return s.searchBodies(ctx, sel, after, paging)
	}
	rows, err := s.rows(ctx, sel, after, paging.Limit+1, paging.OldestFirst)
	if err != nil || len(rows) <= paging.Limit {
		return Page{Rows: rows}, err
	}
	rows = rows[:paging.Limit]
	return Page{Rows: rows, Next: rows[len(rows)-1].position().String()}, nil
}

func (s *Store) rows(ctx context.Context, sel selection, after *position, limit int, oldestFirst bool) ([]Row, error) {
	page := sel.page("p.id, p.listed_at", after, limit, oldestFirst)
	return all(ctx, s.session, sqlf(`
		SELECT `+rowColumns+` FROM (?) page CROSS JOIN message p CROSS JOIN queue q
		WHERE p.id = page.id AND q.id = p.queue_id `+orderBy(oldestFirst, "p.listed_at", "p.id"), page), (*Row).fields)
}

// page selects columns, id and listed_at among them, from the next rows. Each state is read
// by itself, in the order of its index, and the results are merged.
func (sel selection) page(columns string, after *position, limit int, oldestFirst bool) statement {
	where := sel.where
	if after != nil {
		where = where.and(`(p.listed_at, p.id) `+beyond(oldestFirst)+` (?, ?)`, after.millis, after.id)
	}
	var union statement
	for i, states := range sel.stateSets() {
		part := sqlf(`SELECT * FROM (SELECT `+columns+` FROM ? WHERE ? AND p.state IN (?) `+orderBy(oldestFirst, "p.listed_at", "p.id")+` LIMIT ?) part`,
			sel.from, where, valueList(states), limit)
		if i > 0 {
			part = sqlf(`? UNION ALL ?`, union, part)
		}
		union = part
	}
	return sqlf(`? `+orderBy(oldestFirst, "listed_at", "id")+` LIMIT ?`, union, limit)
}

func (sel selection) stateSets() [][]State {
	if sel.narrow {
		return [][]State{sel.states}
	}
	return slices.Collect(slices.Chunk(sel.states, 1))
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

// eachIDs visits the ids of the selected messages, up to 1,000 of one queue at a time.
func (s *Store) eachIDs(ctx context.Context, sel selection, visit func(queueID int64, ids []int64) error) error {
	visitByQueue := func(rows []Row) error {
		byQueue := map[int64][]int64{}
		for _, row := range rows {
			byQueue[row.QueueID] = append(byQueue[row.QueueID], row.ID)
		}
		for _, queueID := range slices.Sorted(maps.Keys(byQueue)) {
			if err := visit(queueID, byQueue[queueID]); err != nil {
				return err
			}
		}
		return nil
	}
	if sel.text != "" {
		return s.eachPage(ctx, sel, true, visitByQueue)
	}
	// Merging the states would search one that has few matches again for each page of the others.
	for _, states := range sel.stateSets() {
		sel.states = states
		if err := s.eachChunk(ctx, sel, visitByQueue); err != nil {
			return err
		}
	}
	return nil
}

// eachChunk visits rows that have only their id, time and queue.
func (s *Store) eachChunk(ctx context.Context, sel selection, visit func([]Row) error) error {
	var after *position
	for {
		rows, err := all(ctx, s.session, sel.page("p.id, p.listed_at, p.queue_id", after, maxBatch, true),
			func(r *Row) []any { return []any{&r.ID, scanTime(&r.listedAt), &r.QueueID} })
		if err != nil || len(rows) == 0 {
			return err
		}
		if err := visit(rows); err != nil || len(rows) < maxBatch {
			return err
		}
		after = rows[len(rows)-1].position()
	}
}
