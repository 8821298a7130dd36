package reprocess

import (
	"context"
	"time"

	"boqd/internal/mq/mqi"
	"boqd/internal/store"
)

// maxLateMessages bounds how far a pass browses beyond the messages that were there at its start.
const maxLateMessages = 100_000

// scan joins the first two stages, which a pass runs one batch ahead of the others.
type scan struct {
	reader     *batchReader
	recogniser *recogniser
	position   *position
	waiting    int                // records that are stored as waiting
	ignored    map[mqi.Token]bool // messages that are dealt with already
	late       int
}

// scanOptions say what a scan is for.
type scanOptions struct {
	open    openBrowser
	queue   store.Queue
	epoch   int64 // records of this epoch are the scan's own, so no message continues one
	now     time.Time
	depth   int
	waiting int
	sends   bool // messages are sent and recorded while it runs
	ignored map[mqi.Token]bool
}

// batch is consecutive messages, with their records.
type batch struct {
	browsed []*item
	items   []*item // those of them to decide on
	backlog store.Backlog
	last    bool
}

func (w *Worker) newScan(o scanOptions) (*scan, error) {
	reader, err := w.newBatchReader(o.open)
	if err != nil {
		return nil, err
	}
	at := &position{unmet: o.depth, interrupted: o.queue.Backlog, sends: o.sends, open: o.open}
	return &scan{
		reader: reader, position: at, waiting: o.waiting, ignored: o.ignored,
		recogniser: &recogniser{
			store: w.Store, queueID: w.QueueID, epoch: o.epoch, now: o.now, position: at, met: idSet{}, pools: map[store.Hash]*pool{},
		},
	}, nil
}

func (s *scan) close() { s.reader.close() }

// next browses up to limit messages and, once earlier batches are recorded, recognises them.
func (s *scan) next(ctx context.Context, limit int, recorded *task) (batch, error) {
	if s.position.unmet > 0 {
		limit = min(limit, s.position.unmet)
	}
	browsed, atEnd, err := s.reader.read(ctx, limit)
	if err != nil || ctx.Err() != nil {
		return batch{}, err
	}
	if err := recorded.wait(); err != nil {
		return batch{}, err
	}
	ctx = context.WithoutCancel(ctx) // a cancelled query would read as a database that is down

	b := batch{browsed: only(browsed, func(it *item) bool { return !s.ignored[it.ref.Token] })}
	s.position.unmet -= len(browsed) - len(b.browsed)
	s.position.enter(b.browsed, atEnd)
	if b.items, err = s.recogniser.recognise(ctx, b.browsed); err != nil {
		return batch{}, err
	}
	if s.position.sends {
		if err := s.recogniser.numberNew(ctx, b.items); err != nil {
			return batch{}, err
		}
	}
	s.late += len(b.browsed) - len(b.items)
	b.backlog = s.position.backlog(s.recogniser.epoch)
	// Arrivals of a higher priority can push waiting messages beyond the count, and those must not be taken for gone.
	b.last = atEnd || s.position.unmet <= 0 && (s.metAllWaiting() || s.late >= maxLateMessages)
	return b, nil
}

func (s *scan) metAllWaiting() bool { return s.recogniser.waitingMet >= s.waiting }

// hidden is how many messages the queue's depth counted that a finished scan was not shown.
func (s *scan) hidden() int { return max(s.position.unmet, 0) }

// survey shows the messages that are on the queue to visit, with their records, and changes nothing.
func (w *Worker) survey(ctx context.Context, o scanOptions, visit func(*item) error) error {
	s, err := w.newScan(o)
	if err != nil {
		return err
	}
	defer s.close()
	for ctx.Err() == nil {
		b, err := s.next(ctx, store.MaxUnitOfWork, nil)
		if err != nil {
			return err
		}
		for _, it := range b.items {
			if err := visit(it); err != nil {
				return err
			}
		}
		if b.last {
			break
		}
	}
	return nil
}
