package store

import "time"

const (
	// streakGap outlasts the lulls between waves of retries.
	streakGap = 10 * time.Minute
	// reminderInterval is also the longest that a count is held back.
	reminderInterval = time.Hour
)

// Summary sums up passes that parked messages one after another.
type Summary struct {
	Total   int       `json:"total"`
	Since   time.Time `json:"since"`
	Ongoing bool      `json:"ongoing"`
}

// streak is parking that has not stopped yet. A webhook is told of its first pass at once, and of the rest in summaries.
type streak struct {
	Since    time.Time `json:"since"`
	Latest   Event     `json:"latest"`
	Total    int       `json:"total"`
	Untold   int       `json:"untold"`
	ToldAt   time.Time `json:"told_at"`
	Reminded bool      `json:"reminded"`
}

func newStreak(first Event, now time.Time) *streak {
	return &streak{Since: first.At, Latest: first, Total: first.Data.Messages, ToldAt: now}
}

func (s *streak) add(e Event) {
	s.Latest = e
	s.Total += e.Data.Messages
	s.Untold += e.Data.Messages
}

// hasEnded goes by passes and not by the clock: on a slow schedule, or while boqd is down, silence proves nothing.
func (s *streak) hasEnded(lastPassAt time.Time) bool {
	return lastPassAt.Sub(s.Latest.At) >= streakGap
}

func (s *streak) needsReminder(now time.Time) bool {
	return s.Untold > 0 && now.Sub(s.ToldAt) >= reminderInterval
}

func (s *streak) remind(now time.Time) *Alert {
	reminder := s.summary()
	reminder.Summary.Ongoing = true
	s.Untold = 0
	s.ToldAt = now
	s.Reminded = true
	return reminder
}

// finalSummary is nil for a streak of one pass, of which all has been said.
func (s *streak) finalSummary() *Alert {
	if s.Untold == 0 && !s.Reminded {
		return nil
	}
	return s.summary()
}

// summary counts only untold messages as its own, so that a receiver that adds alerts up gets the total.
func (s *streak) summary() *Alert {
	alert := &Alert{Event: s.Latest, Summary: &Summary{Total: s.Total, Since: s.Since}}
	alert.Data.Messages = s.Untold
	return alert
}
