package reprocess

import (
	"boqd/internal/mq"
	"boqd/internal/store"
)

// batch is consecutive messages, with the entries that the store had for their keys.
type batch struct {
	items   []*item
	entries map[store.Hash]*store.Entry
	last    bool // the queue ends here
}

// sweep cuts a browse of the queue into batches.
type sweep struct {
	*shift
	browser *mq.Browser
	// overflow did not fit the bytes of the batch before.
	overflow *item
}

// next browses up to limit messages. Once earlier is written down, it loads their entries.
func (s *sweep) next(limit int, earlier *task) (b batch, err error) {
	var keys []store.Hash
	for size := 0; len(b.items) < limit && size < int(s.Settings.MaxBatchBytes) && !s.stopping(); {
		it, err := s.nextItem()
		if err != nil {
			return b, err
		}
		if b.last = it == nil; b.last {
			break
		}
		if size += it.Length; size > int(s.Settings.MaxBatchBytes) && len(b.items) > 0 {
			s.overflow = it
			break
		}
		if b.items = append(b.items, it); it.keyed() {
			keys = append(keys, it.KeyHash)
		}
	}
	if err := earlier.wait(); err != nil || s.QueueID == 0 {
		return b, err
	}
	b.entries, err = s.Store.Entries(s.ctx, s.QueueID, keys)
	return b, err
}

func (s *sweep) nextItem() (it *item, err error) {
	if it, s.overflow = s.overflow, nil; it != nil {
		return it, nil
	}
	browsed, found, err := s.browser.Next()
	if !found {
		return nil, err
	}
	it = &item{Ref: browsed.Ref, descriptor: browsed.Descriptor, unreadable: browsed.Unreadable}
	if it.unreadable == nil {
		it.Description = s.Describer.Describe(browsed.Message)
		it.bodyLength = len(it.Content.Body)
	}
	if len(s.Settings.Rules) == 0 {
		it.Content = nil // only rules read it, and what is stored or put comes from the take
	}
	return it, nil
}

// survey shows the messages that are on the queue now to visit, changing nothing.
func (s *shift) survey(open func() (*mq.Browser, error), limit int, visit func(batch) error) error {
	browser, err := open()
	if err != nil {
		return err
	}
	defer browser.Close()
	sw := &sweep{shift: s, browser: browser}
	for limit > 0 && !s.stopping() {
		b, err := sw.next(min(limit, store.MaxUnitOfWork), nil)
		if err == nil {
			err = visit(b)
		}
		if err != nil || b.last {
			return err
		}
		limit -= len(b.items)
	}
	return nil
}
