package dashboard

import "strconv"

const (
	pageSize    = 50
	cursorParam = "after"
)

// pager links the pages of a list. An address with no Path is not offered.
type pager struct{ First, Next address }

func pagerOf(here address, next string) (p pager) {
	if here.Query.Get(cursorParam) != "" {
		p.First = here.With(cursorParam, "")
	}
	if next != "" {
		p.Next = here.With(cursorParam, next)
	}
	return p
}

// pageByID reads one page of a list that is ordered by a number.
func pageByID[Item any](here address, read func(after int64, limit int) ([]Item, error), id func(Item) int64) ([]Item, pager, error) {
	items, err := read(idIn(here.Query.Get(cursorParam)), pageSize+1)
	if len(items) <= pageSize {
		return items, pagerOf(here, ""), err
	}
	return items[:pageSize], pagerOf(here, strconv.FormatInt(id(items[pageSize-1]), 10)), err
}
