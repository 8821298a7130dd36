package reprocess

import (
	"context"
	"math/bits"

	"boqd/internal/store"
)

// rowWriter stores a unit's rows in one transaction while they are still being taken. Each part is
// two thirds of what is left, so that MQ's commit waits only for a last small one.
type rowWriter struct {
	part    []*store.Parking
	toCome  int
	parts   chan []*store.Parking
	writing *task
	cancel  context.CancelFunc
	ids     []int64 // set once they are committed
}

func (c *carrier) newRowWriter(messages int) *rowWriter {
	ctx, cancel := context.WithCancel(c.ctx)
	// There is room for every part, since a writer that has failed reads no more.
	parts, earlier := make(chan []*store.Parking, bits.Len(uint(messages))), c.recording
	w := &rowWriter{toCome: messages, parts: parts, cancel: cancel}
	w.writing = start(func() (err error) {
		part, more := <-parts
		if err := earlier.wait(); err != nil || !more {
			return err
		}
		w.ids, err = c.lease.Park(ctx, c.now, func(yield func([]*store.Parking) bool) {
			for more && yield(part) {
				part, more = <-parts
			}
		})
		return err
	})
	return w
}

func (w *rowWriter) add(p *store.Parking) {
	w.part = append(w.part, p)
	const smallestPart = 3
	if w.toCome--; w.toCome >= smallestPart && len(w.part) >= 2*w.toCome {
		w.parts <- w.part
		w.part = nil
	}
}

func (w *rowWriter) commit() error {
	if len(w.part) > 0 {
		w.parts <- w.part
	}
	return w.finish()
}

// abandon rolls back, unless commit came first.
func (w *rowWriter) abandon() {
	w.cancel()
	_ = w.finish() // commit has reported any error that matters
}

func (w *rowWriter) finish() error {
	if w.parts != nil {
		close(w.parts)
		w.parts = nil
	}
	return w.writing.wait()
}
