package store

import (
	"context"
	"errors"
	"strings"
	"time"

	"boqd/internal/message"
)

// searchPatience is how long a search looks before it returns what it has, so that a page answers within two seconds.
const searchPatience = 1500 * time.Millisecond

var errPageDone = errors.New("page done")

func (s *Store) searchBodies(ctx context.Context, sel selection, after *position, paging Paging) (Page, error) {
	page := Page{Rows: []Row{}}
	started := s.Now()
	for {
		rows, err := s.rows(ctx, sel, after, maxBatch, paging.OldestFirst)
		if err != nil || len(rows) == 0 {
			return page, err
		}
		err = s.EachData(ctx, rows, func(row Row, data Data) error {
			if data.Problem == nil && bodyContains(data.Message, sel.text) {
				page.Rows = append(page.Rows, row)
			}
			if len(page.Rows) == paging.Limit || s.Now().Sub(started) > searchPatience {
				page.Next = row.position().String()
				return errPageDone
			}
			return nil
		})
		if errors.Is(err, errPageDone) {
			return page, nil
		}
		if err != nil {
			return page, err
		}
		after = rows[len(rows)-1].position()
	}
}

func bodyContains(m message.Message, lowerText string) bool {
	content, _ := message.Parse(m) // what follows an unreadable header is searched as body
	text, err := content.Text()
	return err == nil && strings.Contains(strings.ToLower(text), lowerText)
}
