package cli

import (
	"math"

	"boqd/internal/store"

	"github.com/spf13/cobra"
)

const noLimit = math.MaxInt32 - 1

// listing prints a long list a page at a time, up to --limit.
type listing[Item any] struct {
	header string
	cells  func(session, Item) []any
	cmd    *cobra.Command
	limit  uint
}

func (l *listing[Item]) addFlag(cmd *cobra.Command) {
	l.cmd = cmd
	cmd.Flags().UintVar(&l.limit, "limit", 0, "stop after `N` lines, or never with 0 (default 100, or 0 with --json)")
}

// print calls next for pages of up to size items, until it says that there are no more.
func (l *listing[Item]) print(a *app, s session, next func(size int) (items []Item, more bool, err error)) error {
	left := noLimit
	if l.limit > 0 {
		left = int(min(l.limit, noLimit))
	} else if !a.json && !l.cmd.Flags().Changed("limit") {
		left = 100
	}
	cells := func(item Item) []any { return l.cells(s, item) }
	for header := l.header; ; header = "" {
		items, more, err := next(min(left+1, store.MaxUnitOfWork))
		if err != nil {
			return err
		}
		if err := printTable(a, items[:min(len(items), left)], header, cells); err != nil {
			return err
		}
		if left -= len(items); left < 0 && !a.json {
			a.notice("There are more: --limit 0 lists them all.")
		}
		if left < 0 || !more {
			return nil
		}
	}
}

// byFallingID turns a list that is read below an id into pages.
func byFallingID[Item any](read func(before int64, size int) ([]Item, error), id func(Item) int64) func(int) ([]Item, bool, error) {
	var before int64
	return func(size int) ([]Item, bool, error) {
		items, err := read(before, size)
		if len(items) > 0 {
			before = id(items[len(items)-1])
		}
		return items, len(items) == size, err
	}
}
