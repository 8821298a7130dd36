package daemon

import (
	"time"

	"boqd/internal/config"
	"boqd/internal/fault"
	"boqd/internal/store"
)

// backoff spaces out tries while the surroundings are down.
type backoff struct{ failures int }

func (b *backoff) after(f *fault.Fault) time.Duration {
	b.failures++
	switch {
	case f != nil && f.Kind == fault.CredentialsRefused:
		return 5 * time.Minute // more often could lock the account
	case b.failures > 4:
		return time.Minute
	}
	return 10 * time.Second
}

// ticker knows which pass is owed. Ticks that go by meanwhile collapse into the latest.
type ticker struct {
	schedule   config.Schedule
	owed, next time.Time // owed is zero when none is
}

// follow changes the schedule. A tick of the old one that has come is still owed.
func (t *ticker) follow(schedule config.Schedule, now time.Time) {
	if !t.next.IsZero() {
		t.advance(now)
	}
	t.schedule = schedule
	t.next = schedule.Next(now)
}

func (t *ticker) advance(now time.Time) {
	for !t.next.After(now) {
		t.owed, t.next = t.next, t.schedule.Next(t.next)
	}
	t.next = t.schedule.Next(now) // the same, unless the clock was set back
}

// served reports whether some instance has begun the owed pass, or a later one.
// A time far ahead is from a clock that was wrong, and must not hold passes off until then.
func (t *ticker) served(q store.Queue) bool {
	return !q.LastTick.Before(t.owed) && q.LastTick.Before(t.schedule.Next(t.next))
}
