package reprocess

import (
	"context"
	"time"

	"boqd/internal/mq"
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
	browsing   *task // fills browsed, while the batch before is recognised
	browsed    []*item
	atEnd      bool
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
	s := &scan{reader: reader, waiting: o.waiting, ignored: o.ignored}
	openBeside := func() (*mq.Browser, error) {
		if err := s.browsing.wait(); err != nil { // a connection takes one call at a time
			return nil, err
		}
		return o.open()
	}
	s.position = &position{unmet: o.depth, interrupted: o.queue.Backlog, sends: o.sends, open: openBeside}
	s.recogniser = &recogniser{
		store: w.Store, queueID: w.QueueID, epoch: o.epoch, now: o.now, position: s.position, met: idSet{}, pools: map[store.Hash]*pool{},
	}
	return s, nil
}

func (s *scan) close() {
	_ = s.browsing.wait() // nobody wants that batch any more
	s.reader.close()
}

// browse returns the next messages. If more are expected it starts on those, so that MQ never waits for the database.
func (s *scan) browse(ctx context.Context, limit int) (browsed []*item, atEnd bool, err error) {
	if s.browsing == nil {
		s.startBrowsing(ctx, limit, s.position.unmet)
	}
	if err := s.browsing.wait(); err != nil {
		return nil, false, err
	}
	browsed, atEnd = s.browsed, s.atEnd
	s.browsing = nil
	if expected := s.position.unmet - len(browsed); expected > 0 && !atEnd {
		s.startBrowsing(ctx, limit, expected)
	}
	return browsed, atEnd, nil
}

func (s *scan) startBrowsing(ctx context.Context, limit, expected int) {
	if expected > 0 {
		limit = min(limit, expected)
	}
	s.browsing = start(func() (err error) {
		s.browsed, s.atEnd, err = s.reader.read(ctx, limit)
		return err
	})
}

// next browses up to limit messages and, once earlier batches are recorded, recognises them.
func (s *scan) next(ctx context.Context, limit int, recorded *task) (batch, error) {
	browsed, atEnd, err := s.browse(ctx, limit)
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
