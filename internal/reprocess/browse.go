package reprocess

import (
	"context"

	"boqd/internal/message"
	"boqd/internal/mq"
	"boqd/internal/store"
)

// batchReader is the first stage of a pass. It cuts a browse of the backout queue into batches, and describes each message.
type batchReader struct {
	browser   *mq.Browser
	describer store.Describer
	maxBytes  int
	keepsBody bool // rules will read it

	overflow *item // did not fit the bytes of the batch before
}

// openBrowser starts a browse at the head of the backout queue, on one of the session's two connections.
type openBrowser func() (*mq.Browser, error)

func (w *Worker) newBatchReader(open openBrowser) (*batchReader, error) {
	browser, err := open()
	if err != nil {
		return nil, err
	}
	return &batchReader{
		browser: browser, describer: w.Describer, maxBytes: int(w.Settings.MaxBatchBytes), keepsBody: len(w.Settings.Rules) > 0,
	}, nil
}

func (r *batchReader) close() { r.browser.Close() }

// read returns the next messages, up to limit, and whether the queue ends with them.
func (r *batchReader) read(ctx context.Context, limit int) (items []*item, atEnd bool, err error) {
	size := 0
	for len(items) < limit && size < r.maxBytes && ctx.Err() == nil {
		it, err := r.next()
		if it == nil {
			return items, err == nil, err
		}
		size += it.ref.Length
		if size > r.maxBytes && len(items) > 0 {
			r.overflow = it
			break
		}
		items = append(items, it)
	}
	return items, false, nil
}

// next returns nil at the end of the queue.
func (r *batchReader) next() (*item, error) {
	if it := r.overflow; it != nil {
		r.overflow = nil
		return it, nil
	}
	browsed, found, err := r.browser.Next()
	if !found {
		return nil, err
	}
	described := r.describer.Describe(browsed.Message)
	it := &item{
		ref: browsed.Ref, descriptor: browsed.Descriptor, described: described, unreadable: browsed.Unreadable,
		bodyLength:  len(described.Content.Body),
		addressee:   r.describer.Router.Addressee(described.Content),
		fingerprint: fingerprintOf(browsed.Descriptor, described.BodyHash),
	}
	if it.unreadable != nil {
		// With no data it has no key, and must not share that of an empty message.
		it.described.Key = ""
		it.described.KeyHash = it.fingerprint
		it.described.Size = browsed.Length
	}
	if !r.keepsBody && len(described.Content.Headers) == 0 {
		// What is stored or put comes from the get, so the browsed copy can be freed.
		it.described.Content = &message.Content{Message: message.Message{Descriptor: browsed.Descriptor}}
	}
	return it, nil
}

// browseAll shows every message on the queue to visit.
func (w *Worker) browseAll(ctx context.Context, open openBrowser, visit func(*item)) error {
	reader, err := w.newBatchReader(open)
	if err != nil {
		return err
	}
	defer reader.close()
	for ctx.Err() == nil {
		it, err := reader.next()
		if it == nil {
			return err
		}
		it.described.Content = nil
		visit(it)
	}
	return nil
}
