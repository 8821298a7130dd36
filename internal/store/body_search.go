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

func (s *Store) searchBodies(ctx context.Context, sc scope, lowerText string, after *position, paging Paging) (Page, error) {
	page, started := Page{Rows: []Row{}}, s.Now()
	for {
		rows, err := s.rows(ctx, sc, after, maxBatch, paging.OldestFirst)
		if err != nil || len(rows) == 0 {
			return page, err
		}
		err = s.EachMessage(ctx, rows, func(row Row, m message.Message) error {
			if bodyContains(m, lowerText) {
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
		after = new(rows[len(rows)-1].position())
	}
}

func bodyContains(m message.Message, lowerText string) bool {
	content, _ := message.Parse(m) // what follows an unreadable header is searched as body
	text, err := content.Text()
	return err == nil && strings.Contains(strings.ToLower(text), lowerText)
}
