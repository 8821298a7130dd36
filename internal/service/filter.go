package service

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"boqd/internal/store"
)

// Parameter is one part of a filter, as a query parameter or a flag.
type Parameter struct {
	Name, Help string
	field      func(*store.Filter) any
}

// FilterParameters lists what ParseFilter reads.
var FilterParameters = []Parameter{
	{"id", "message ids, separated by commas", func(f *store.Filter) any { return &f.IDs }},
	{"state", "waiting, retried, recovered, gone, poison, dead-letter, expired, replayed, discarded, superseded, any (every parked state) or all", func(f *store.Filter) any { return &f.State }},
	{"queue", "a backout queue, as QUEUE or QUEUE@QMGR", func(f *store.Filter) any { return &f.Queue }},
	{"key", "a key's text or hash, or an order number", func(f *store.Filter) any { return &f.Key }},
	{"search", "a key, order number, MsgId or CorrelId", func(f *store.Filter) any { return &f.Search }},
	{"reason", "a whole reason, or part of one", func(f *store.Filter) any { return &f.Reason }},
	{"rule", "the name of the rule that applied, or (none)", func(f *store.Filter) any { return &f.Rule }},
	{"type", "the XML root element, JSON, or (none)", func(f *store.Filter) any { return &f.Type }},
	{"application", "the sending application, or (none)", func(f *store.Filter) any { return &f.Application }},
	{"since", "parked, or first seen if never parked, at or after: an RFC 3339 time, a UTC date, or a time ago such as 2h or 7d", func(f *store.Filter) any { return &f.Since }},
	{"until", "parked before: a time, written as for since", func(f *store.Filter) any { return &f.Until }},
	{"text", "text in the decoded body, in any letter case", func(f *store.Filter) any { return &f.Text }},
	{"held", "only messages that are held back from expiry", func(f *store.Filter) any { return &f.Held }},
	{"job", "the messages of this job, such as an import", func(f *store.Filter) any { return &f.Job }},
	{"max_id", "a preview's max_id, to leave out what was parked or has changed since; or an id, to leave out higher ones", func(f *store.Filter) any { return &f.MaxID }},
}

// ParseFilter reads FilterParameters. It passes over other parameters, and blank ones as a form sends them.
func ParseFilter(values url.Values) (store.Filter, error) {
	var f store.Filter
	for _, p := range FilterParameters {
		given := slices.DeleteFunc(slices.Clone(values[p.Name]), func(text string) bool { return text == "" })
		if len(given) > 1 && p.Name != "id" {
			return store.Filter{}, store.Invalid("%s can be given only once", p.Name)
		}
		for _, text := range given {
			if err := p.set(&f, text); err != nil {
				return store.Filter{}, err
			}
		}
	}
	return f, nil
}

func (p Parameter) set(f *store.Filter, text string) (err error) {
	word := strings.TrimSpace(text)
	switch field := p.field(f).(type) {
	case *string:
		*field = text
	case *store.State:
		*field, err = store.ParseState(word)
	case *time.Time:
		*field, err = ParseTime(p.Name, word)
	case *bool:
		if *field, err = strconv.ParseBool(word); err != nil {
			return store.Invalid("%s must be true or false, not %q", p.Name, text)
		}
	case *int64:
		*field, err = ParseID(word)
	case *[]int64:
		for part := range strings.SplitSeq(word, ",") {
			id, err := ParseID(part)
			if err != nil {
				return err
			}
			*field = append(*field, id)
		}
	}
	return err
}

// ParseID reads the id of a message or a job.
func ParseID(text string) (int64, error) {
	id, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil || id <= 0 {
		return 0, store.Invalid("%q is not an id: ids are whole numbers from 1", text)
	}
	return id, nil
}

var wholeDays = regexp.MustCompile(`^(\d{1,5})d$`)

// ParseTime reads a time, a date or a time ago, for the parameter of the given name.
func ParseTime(name, text string) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		// The zero time would mean no limit at all.
		if at, err := time.Parse(layout, strings.ToUpper(text)); err == nil && !at.IsZero() {
			return at.UTC(), nil
		}
	}
	now := time.Now().UTC().Truncate(time.Millisecond)
	if match := wholeDays.FindStringSubmatch(strings.ToLower(text)); match != nil {
		days, _ := strconv.Atoi(match[1])
		return now.AddDate(0, 0, -days), nil
	}
	if ago, err := time.ParseDuration(strings.ToLower(text)); err == nil && ago >= 0 {
		return now.Add(-ago), nil
	}
	return time.Time{}, store.Invalid("%s cannot be %q: write a time such as 2027-01-02T10:15:00Z, a date, or a time ago such as 2h or 7d", name, text)
}

// FilterValues is the inverse of ParseFilter.
func FilterValues(f store.Filter) url.Values {
	values := url.Values{}
	add := func(name, text string, isSet bool) {
		if isSet {
			values.Add(name, text)
		}
	}
	for _, p := range FilterParameters {
		switch field := p.field(&f).(type) {
		case *string:
			add(p.Name, *field, *field != "")
		case *store.State:
			add(p.Name, string(*field), *field != "")
		case *time.Time:
			add(p.Name, field.UTC().Format(time.RFC3339Nano), !field.IsZero())
		case *bool:
			add(p.Name, "true", *field)
		case *int64:
			add(p.Name, strconv.FormatInt(*field, 10), *field != 0)
		case *[]int64:
			for _, id := range *field {
				values.Add(p.Name, strconv.FormatInt(id, 10))
			}
		}
	}
	return values
}

// CheckReach refuses to act on a filter that narrows nothing, unless it has a state and all says that this is meant.
func CheckReach(f store.Filter, all bool) error {
	narrowing := f
	narrowing.State = ""
	narrowing.Queue = ""
	narrowing.MaxID = 0
	if len(FilterValues(narrowing)) > 0 || all && f.State != "" {
		return nil
	}
	return store.Invalid("give ids or a filter; to act on every message in a state, give both all and state")
}
