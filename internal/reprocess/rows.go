package reprocess

import (
	"context"
	"math/bits"
	"time"

	"boqd/internal/store"
)

// rowWriter stores a unit's rows in one transaction while they are still being taken. Each part is
// two thirds of what is left, so that MQ's commit waits only for a last small one.
type rowWriter struct {
	part    []*store.Parking
	toCome  []*item
	now     func() time.Time
	started time.Time
	parts   chan []*store.Parking
	writing *task
	cancel  context.CancelFunc
	ids     []int64 // set once they are committed
}

func (c *carrier) newRowWriter(items []*item) *rowWriter {
	ctx, cancel := context.WithCancel(c.ctx)
	// There is room for every part, since a writer that has failed reads no more.
	parts, earlier := make(chan []*store.Parking, bits.Len(uint(len(items)))), c.recording
	w := &rowWriter{toCome: items, now: c.Store.Now, started: c.Store.Now(), parts: parts, cancel: cancel}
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
	const smallestPart = 3
	w.part, w.toCome = append(w.part, p), w.toCome[1:]
	if len(w.toCome) >= smallestPart && len(w.part) >= 2*len(w.toCome) && w.restIsNear() {
		w.parts <- w.part
		w.part = nil
	}
}

// restIsNear reports whether what is left should be taken within seconds. A transaction that waits
// for it holds the queue's row, and PostgreSQL ends one that waits for ten.
func (w *rowWriter) restIsNear() bool {
	lead := 0
	for _, p := range w.part {
		lead += p.Size
	}
	for _, it := range w.toCome {
		lead -= it.Length
	}
	return lead >= 0 && w.now().Sub(w.started) < 3*time.Second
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
