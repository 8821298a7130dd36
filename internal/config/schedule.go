package config

import (
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

const shortestInterval = 100 * time.Millisecond

// Schedule says when something runs. Build one with ParseSchedule.
type Schedule struct {
	text  string
	ticks cron.Schedule
}

// ParseSchedule reads five cron fields, a descriptor such as "@daily", or "@every DURATION".
func ParseSchedule(text string) (Schedule, error) {
	text = strings.Join(strings.Fields(text), " ")
	ticks, err := parseTicks(text)
	if err != nil {
		return Schedule{}, fmt.Errorf(`%q is not a schedule such as "@every 1m" or "0 3 * * *": %w`, text, err)
	}
	if ticks.Next(time.Now()).IsZero() {
		return Schedule{}, fmt.Errorf("%q never fires", text)
	}
	return Schedule{text: text, ticks: ticks}, nil
}

func mustParseSchedule(text string) Schedule {
	schedule, err := ParseSchedule(text)
	if err != nil {
		panic(err)
	}
	return schedule
}

func parseTicks(text string) (cron.Schedule, error) {
	if _, length, ok := strings.Cut(strings.ToLower(text), "@every "); ok {
		every, err := parseDuration(length)
		if err == nil && every < shortestInterval {
			err = fmt.Errorf("the shortest interval is %s", shortestInterval)
		}
		return interval(every), err
	}
	if strings.HasPrefix(text, "@") {
		return cron.ParseStandard(strings.ToLower(text))
	}
	if !strings.Contains(text, " ") {
		text += " " // The parser panics on a time zone that no space follows.
	}
	return cron.ParseStandard(text)
}

// Next returns the first tick that is later than after.
func (s Schedule) Next(after time.Time) time.Time { return s.ticks.Next(after) }

// String returns the schedule as it was written.
func (s Schedule) String() string { return s.text }

// interval ticks at its multiples since the Unix epoch, so instances agree on ticks whenever each one started.
type interval time.Duration

func (i interval) Next(after time.Time) time.Time {
	sinceTick := after.UnixNano() % int64(i)
	return after.Round(0).Add(time.Duration(int64(i) - sinceTick))
}
