package reprocess

import (
	"cmp"
	"context"
	"slices"
	"time"

	"boqd/internal/config"
	"boqd/internal/mq"
	"boqd/internal/mq/mqi"
	"boqd/internal/store"
)

// guardMemory is how long a retry counts as recent, or longer on a slow schedule.
const guardMemory = time.Hour

// evidence is what the outage guard learns by looking over the queue before a pass decides anything.
type evidence struct {
	retries  int // recent ones or, while holding, the latest probes
	returned int // of those, the messages that are on the queue again
	failing  int // messages on the queue that have been retried at any time
	depth    int
	filling  bool // the backout queue would be full before held messages could be parked
}

// nextGuard is the guard's state machine.
func nextGuard(g store.Guard, settings config.OutageGuard, e evidence, now time.Time) store.Guard {
	fair := e.retries >= settings.MinSample
	mostReturn := e.returned*2 > e.retries
	state := g.State
	switch {
	case state == store.GuardWatching && fair && mostReturn && !e.filling:
		state = store.GuardHolding
	case state == store.GuardHolding && (e.depth == 0 || e.retries > 0 && !mostReturn):
		state = store.GuardWatching
	case state == store.GuardHolding && (e.filling || now.Sub(g.Since) >= settings.MaxHold):
		state = store.GuardLetGo
	// It stays out of the way until the messages that outlasted its hold are parked.
	case state == store.GuardLetGo && (fair && !mostReturn || e.failing < settings.MinSample):
		state = store.GuardWatching
	}
	if state != g.State {
		g.State = state
		g.Since = now.UTC()
		g.Rounds = nil // each state is judged by its own retries
	}
	g.Sample = e.retries
	g.Returned = e.returned
	return g
}

// isFilling looks ahead, because a full backout queue makes a JMS consumer dead-letter or discard what it cannot process.
// Once the guard lets go, the queue still grows until the held messages have spent their retries.
func isFilling(level mq.Level, earlierDepth, retryCount int) bool {
	const defaultMaxDepth = 5000 // MQ's, for a queue that boqd may not ask
	growth := max(level.Depth-earlierDepth, 0)
	expected := level.Depth + growth*(min(retryCount, 100)+2)
	return expected >= cmp.Or(level.MaxDepth, defaultMaxDepth)*8/10
}

// consultGuard brings the guard up to date. While that holds, it also returns this pass's probes.
func (w *Worker) consultGuard(ctx context.Context, o scanOptions, level mq.Level, j *judge) (store.Guard, map[mqi.Token]bool, error) {
	settings := w.Settings.OutageGuard
	if !settings.Enabled {
		return store.Guard{}, nil, nil
	}
	guard := o.queue.Guard
	// The first burst of an outage is no steady growth, so that counts only once the guard has been holding.
	earlierDepth := level.Depth
	if guard.State == store.GuardHolding {
		earlierDepth = guard.Depth
	}
	guard.Depth = level.Depth

	sample := settings.MinSample
	if guard.State == store.GuardHolding {
		sample = 1
	}
	from, retries := latestRetries(guard.Rounds, o.now.Add(-max(guardMemory, 2*j.horizon)), sample)
	if guard.State == store.GuardWatching && (retries < sample || level.Depth*2 <= retries) {
		return guard, nil, nil // it cannot trip, so the queue need not be browsed twice
	}
	e := evidence{retries: retries, depth: level.Depth, filling: isFilling(level, earlierDepth, w.Settings.RetryCount)}
	due := dueMessages{limit: settings.Probes}
	err := w.survey(ctx, o, func(it *item) error {
		if it.record.Attempts > 0 {
			e.failing++
		}
		if it.record.Attempts > 0 && !it.record.RetriedAt().Before(from) {
			e.returned++
		}
		decision, err := j.decide(it)
		if decision.Outcome == Retry {
			due.add(it)
		}
		return err
	})
	if err != nil || ctx.Err() != nil {
		return guard, nil, err
	}
	next := nextGuard(guard, settings, e, o.now)
	if next.State != guard.State {
		w.Logger.Warn("outage guard changed", "holding", next.State == store.GuardHolding, "retries", e.retries, "returned", e.returned)
	}
	if next.State != store.GuardHolding {
		return next, nil, nil
	}
	return next, due.probes(), nil
}

// latestRetries counts the retries of the latest rounds since a time, as few rounds as hold sample retries, and returns where those begin.
func latestRetries(rounds []store.Round, since time.Time, sample int) (from time.Time, retries int) {
	from = since
	for _, round := range slices.Backward(rounds) {
		if retries >= sample || round.At.Before(since) {
			break
		}
		from = round.At
		retries += round.Retries
	}
	return from, retries
}

// withRound adds a pass's retries to the guard's memory, and drops the rounds that no sample needs.
func withRound(guard store.Guard, settings config.OutageGuard, round store.Round) store.Guard {
	if !settings.Enabled || round.Retries == 0 {
		return guard
	}
	rounds := append(slices.Clone(guard.Rounds), round)
	from, _ := latestRetries(rounds, time.Time{}, settings.MinSample)
	guard.Rounds = slices.DeleteFunc(rounds, func(r store.Round) bool { return r.At.Before(from) })
	return guard
}

// dueMessages keeps, of the messages that are due for a retry, those with the fewest attempts.
type dueMessages struct {
	limit  int
	count  int
	fewest []*item
}

func (d *dueMessages) add(it *item) {
	d.count++
	place, _ := slices.BinarySearchFunc(d.fewest, it.record.Attempts+1, func(other *item, attempts int) int { return other.record.Attempts - attempts })
	if place < d.limit {
		d.fewest = slices.Insert(d.fewest, place, it)
		d.fewest = d.fewest[:min(len(d.fewest), d.limit)]
	}
}

// probes are a tenth of what is due at most. On a quiet queue, more would spend every attempt that its messages have.
func (d *dueMessages) probes() map[mqi.Token]bool {
	probes := map[mqi.Token]bool{}
	for _, it := range d.fewest[:min(len(d.fewest), max(d.count/10, 1))] {
		probes[it.ref.Token] = true
	}
	return probes
}
