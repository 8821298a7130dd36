package reprocess

import (
	"slices"
	"time"

	"boqd/internal/config"
	"boqd/internal/store"
)

// guardMemory is how long a retry counts as recent, or longer on a slow schedule.
const guardMemory = time.Hour

// evidence is what the guard learns by looking over the queue before a pass decides anything.
type evidence struct {
	retries  int // recent ones or, while holding, the latest probes
	returned int // of those, the keys that are on the queue again
	failing  int // keys on the queue that have been retried at any time
	depth    int
}

// nextGuard is the guard's state machine.
func nextGuard(g store.Guard, settings config.OutageGuard, e evidence, now time.Time) store.Guard {
	fair, mostReturn := e.retries >= settings.MinSample, e.returned*2 > e.retries
	state := g.State
	switch {
	case state == store.GuardWatching && fair && mostReturn:
		state = store.GuardHolding
	case state == store.GuardHolding && (e.depth == 0 || e.retries > 0 && !mostReturn):
		state = store.GuardWatching
	case state == store.GuardHolding && now.Sub(g.Since) >= settings.MaxHold:
		state = store.GuardLetGo
	// It stays out of the way until the messages that outlasted its hold are parked.
	case state == store.GuardLetGo && (fair && !mostReturn || e.failing < settings.MinSample):
		state = store.GuardWatching
	}
	if state != g.State {
		g.State, g.Since = state, now
	}
	g.Sample, g.Returned = e.retries, e.returned
	return g
}

// consultGuard brings the guard up to date and, if it holds, chooses this pass's probes.
func (p *pass) consultGuard() error {
	settings := p.Settings.OutageGuard
	if !settings.Enabled || p.QueueID == 0 {
		p.guard = store.Guard{}
		return nil
	}
	since, sample := p.now.Add(-max(guardMemory, 2*p.horizon)), settings.MinSample
	if p.guard.Since.After(since) {
		since = p.guard.Since
	}
	if p.guard.State == store.GuardHolding {
		sample = 1
	}
	from, retries, err := p.Store.RecentRetries(p.ctx, p.QueueID, since, sample)
	if err != nil || p.guard.State == store.GuardWatching && retries < sample {
		return err
	}
	e, before := evidence{retries: retries, depth: p.Depth}, p.guard.State
	probes, err := p.gather(&e, from)
	if err != nil || p.stopping() {
		return err
	}
	p.guard, p.probes = nextGuard(p.guard, settings, e, p.At), probes
	if p.guard.State != before {
		p.Logger.Warn("outage guard changed", "holding", p.guard.State == store.GuardHolding, "retries", e.retries, "returned", e.returned)
	}
	return nil
}

// gather counts the retries since from that came back, and finds the due keys with the fewest attempts.
func (p *pass) gather(e *evidence, from time.Time) (map[store.Hash]bool, error) {
	type candidate struct {
		key      store.Hash
		attempts int
	}
	var fewest []candidate
	counted := map[[8]byte]struct{}{}
	view := newLedger(p.epoch, p.now, false)
	err := p.survey(p.session.Browse, p.Depth, func(b batch) error {
		view.turnPage()
		for _, it := range b.items {
			view.open(it, b.entries)
			if _, again := counted[[8]byte(it.KeyHash[:])]; again || it.entry == nil {
				continue
			}
			counted[[8]byte(it.KeyHash[:])] = struct{}{}
			c := Case{Description: it.Description, Now: p.now}
			if c.Attempts, c.WaitFrom = view.standing(it.entry); c.Attempts > 0 {
				if e.failing++; !it.entry.RetriedAt().Before(from) {
					e.returned++
				}
			}
			place, _ := slices.BinarySearchFunc(fewest, c.Attempts+1, func(c candidate, attempts int) int { return c.attempts - attempts })
			if limit := p.Settings.OutageGuard.Probes; place < limit && Decide(p.Settings, c).Outcome == Retry {
				fewest = slices.Insert(fewest, place, candidate{it.KeyHash, c.Attempts})
				fewest = fewest[:min(len(fewest), limit)]
			}
		}
		return nil
	})
	probes := map[store.Hash]bool{}
	for _, c := range fewest {
		probes[c.key] = true
	}
	return probes, err
}
