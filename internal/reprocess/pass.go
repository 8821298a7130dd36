package reprocess

import (
	"cmp"
	"context"
	"time"

	"boqd/internal/fault"
	"boqd/internal/mq"
	"boqd/internal/mq/mqi"
	"boqd/internal/store"
)

// pass is one sweep of the queue, real or dry. One connection browses and recognises the next batch,
// while the other dispatches this one, and the one before is being recorded.
type pass struct {
	worker  *Worker
	session *mq.Session
	queue   store.Queue
	epoch   int64
	now     time.Time // its scheduled time, which dates all that it does
	isReal  bool

	judge      *judge
	dispatcher *dispatcher
	bookkeeper bookkeeper
	// betweenBatches is other work's chance. It returns whether the queue is now paused.
	betweenBatches func(context.Context) (paused bool, err error)

	summary store.PassSummary
	guard   store.Guard
	scan    *scan // nil until the sweep has begun
}

func (w *Worker) newPass(session *mq.Session, to *destinations, q store.Queue, epoch int64, now time.Time, e executor, b bookkeeper) *pass {
	next := w.Settings.Schedule.Next(now)
	afterNext := w.Settings.Schedule.Next(next)
	horizon := afterNext.Sub(now)
	return &pass{
		worker: w, session: session, queue: q, epoch: epoch, now: now, bookkeeper: b,
		summary: store.PassSummary{At: now.UTC()}, guard: q.Guard,
		judge: &judge{settings: w.Settings, destinations: to, now: now, horizon: horizon, paused: q.Paused},
		dispatcher: &dispatcher{
			executor: e, destinations: to, backoutQueue: w.Settings.BackoutQueueName, horizon: horizon,
			retriesLeft: retryAllowance(w.Settings.MaxRetriesPerSecond, afterNext.Sub(next)),
			blocked:     map[string]bool{}, stuck: map[fault.Kind]*fault.Fault{},
		},
	}
}

// run returns once all that it did is recorded. waiting is how many records are stored as waiting.
func (p *pass) run(ctx context.Context, waiting int) error {
	err := p.prepareAndSweep(ctx, waiting)
	return cmp.Or(err, p.bookkeeper.pending().wait())
}

func (p *pass) prepareAndSweep(ctx context.Context, waiting int) error {
	finished, err := p.finishInterruptedParks(ctx)
	if err != nil || ctx.Err() != nil {
		return err
	}
	level, err := p.session.BackoutLevel()
	if err != nil {
		return err
	}
	p.summary.Depth = level.Depth
	if err := p.checkRequestQueue(); err != nil {
		return err
	}
	options := scanOptions{open: p.session.Browse, queue: p.queue, epoch: p.epoch, now: p.now, depth: level.Depth, ignored: finished}
	p.guard, p.judge.probes, err = p.worker.consultGuard(ctx, options, level, p.judge)
	if err != nil {
		return err
	}
	options.waiting = waiting
	options.sends = p.isReal
	p.scan, err = p.worker.newScan(options)
	if err != nil {
		return err
	}
	defer p.scan.close()
	return p.sweep(ctx)
}

// finishInterruptedParks runs before any other message is taken. It returns the messages that had a row already.
func (p *pass) finishInterruptedParks(ctx context.Context) (map[mqi.Token]bool, error) {
	parks, err := p.worker.findInterruptedParks(ctx, p.session.Browse)
	if err != nil {
		return nil, err
	}
	p.bookkeeper.confirm(ctx, parks.finished)
	tokens := map[mqi.Token]bool{}
	for _, it := range parks.unfinished {
		tokens[it.ref.Token] = true
		it.decision = Decision{Outcome: DeadLetter, Reason: ReasonInterrupted}
		// One at a time, in case it was the size of their unit of work that made it fail.
		if err := p.dispatcher.parkAll(ctx, []*item{it}); err != nil {
			return nil, err
		}
	}
	p.bookkeeper.record(ctx, parks.unfinished, nil)
	return tokens, p.bookkeeper.pending().wait()
}

// checkRequestQueue reports a fault of the request queue even while there is nothing to send there.
func (p *pass) checkRequestQueue() error {
	if p.dispatcher.destinations.table.NoRequestQueue {
		return nil
	}
	if _, err := p.dispatcher.destinations.open("", mq.ForMoves); err != nil {
		return p.dispatcher.block("", err)
	}
	return nil
}

// sweep goes on until it has met as many messages as were there at the start.
func (p *pass) sweep(ctx context.Context) error {
	var next batch
	scanNext := func() *task {
		limit, recorded := p.batchSize(), p.bookkeeper.pending()
		return start(func() (err error) {
			next, err = p.scan.next(ctx, limit, recorded)
			return err
		})
	}
	scanning := scanNext()
	for {
		if err := scanning.wait(); err != nil || ctx.Err() != nil {
			return err
		}
		current := next
		if !current.last {
			scanning = scanNext()
		}
		if err := p.handle(ctx, current); err != nil {
			_ = scanning.wait() // it has the browsing connection until it ends
			return err
		}
		if current.last {
			p.summary.Complete = ctx.Err() == nil
			return nil
		}
	}
}

// handle takes a batch through the last three stages.
func (p *pass) handle(ctx context.Context, b batch) error {
	p.dispatcher.executor.meet(b.browsed)
	for _, it := range b.items {
		var err error
		if it.decision, err = p.judge.decide(it); err != nil {
			return err
		}
		it.described.Content = nil
		if it.unreadable != nil {
			p.dispatcher.stuck[fault.MessageUnreadable] = it.unreadable
		}
	}
	err := p.dispatcher.dispatch(ctx, b.items)

	// The whole batch is recorded even after an error, or what stayed could be taken for returns of what was sent.
	for _, it := range b.items {
		if it.decision.Outcome != Wait && !it.left {
			it.decision = it.decision.because(Wait, ReasonCutShort, "")
		}
		p.count(it)
	}
	if b.backlog.Messages > 0 {
		b.backlog.Messages += p.summary.Waiting // which the next pass meets first
	}
	p.bookkeeper.record(ctx, b.items, &b.backlog)
	if err != nil || p.betweenBatches == nil {
		return err
	}
	p.judge.paused, err = p.betweenBatches(ctx)
	return err
}

func (p *pass) count(it *item) {
	if it.absent {
		return
	}
	switch it.decision.Outcome {
	case Wait:
		p.summary.Waiting++
		if oldest := p.summary.OldestWaiting; oldest.IsZero() || it.arrivedAt().Before(oldest) {
			p.summary.OldestWaiting = it.arrivedAt().UTC()
		}
	case Retry:
		p.summary.Retried++
	case Poison:
		p.summary.Poison++
	case DeadLetter:
		p.summary.DeadLetter++
	case Discard:
		p.summary.Discarded++
	}
}
