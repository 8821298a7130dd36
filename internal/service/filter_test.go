package service_test

import (
	"net/url"
	"testing"
	"time"

	"boqd/internal/service"
	"boqd/internal/store"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func parse(t *testing.T, query string) (store.Filter, error) {
	values, err := url.ParseQuery(query)
	require.NoError(t, err)
	return service.ParseFilter(values)
}

func TestFiltersSurviveAURL(t *testing.T) {
	instant := rapid.Custom(func(t *rapid.T) time.Time { return time.UnixMilli(rapid.Int64Range(0, 1<<43).Draw(t, "ms")).UTC() })
	moment, text := rapid.OneOf(rapid.Just(time.Time{}), instant), rapid.String()
	rapid.Check(t, func(r *rapid.T) {
		want := store.Filter{
			IDs:   append([]int64(nil), rapid.SliceOf(rapid.Int64Min(1)).Draw(r, "ids")...),
			State: rapid.SampledFrom([]store.State{"", store.Waiting, store.DeadLetter, store.AnyParked}).Draw(r, "state"),
			Queue: text.Draw(r, "queue"), Key: text.Draw(r, "key"), Search: text.Draw(r, "search"), Reason: text.Draw(r, "reason"),
			Rule: text.Draw(r, "rule"), Type: text.Draw(r, "type"), Application: text.Draw(r, "application"), Text: text.Draw(r, "text"),
			Since: moment.Draw(r, "since"), Until: moment.Draw(r, "until"),
			Held: rapid.Bool().Draw(r, "held"), MaxID: rapid.Int64Min(0).Draw(r, "max"),
		}
		got, err := parse(t, service.FilterValues(want).Encode())
		require.NoError(r, err)
		require.Equal(r, want, got)
	})
}

func TestFiltersAsPeopleWriteThem(t *testing.T) {
	got, err := parse(t, "id=1,+2&id=3&state=Dead-Letter&since=2027-01-02&until=2027-01-03T10:00:00-03:00&key=&page=7")
	require.NoError(t, err)
	assert.Equal(t, store.Filter{
		IDs: []int64{1, 2, 3}, State: store.DeadLetter,
		Since: time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC), Until: time.Date(2027, 1, 3, 13, 0, 0, 0, time.UTC),
	}, got)

	before := time.Now().Add(-time.Millisecond)
	got, err = parse(t, "since=7d&until=2H")
	require.NoError(t, err)
	assert.WithinRange(t, got.Since.Add(7*24*time.Hour), before, time.Now())
	assert.WithinRange(t, got.Until.Add(2*time.Hour), before, time.Now())
}

func TestBadFiltersNameTheirCause(t *testing.T) {
	for query, want := range map[string]string{
		"id=0": `"0" is not an id`, "id=1,,2": `"" is not an id`, "max_id=x": `"x" is not an id`,
		"state=lost": `unknown state "lost"`, "held=maybe": "held must be true or false", "key=a&key=b": "key can be given only once",
		"since=yesterday": `since cannot be "yesterday"`, "until=-2h": "until cannot be", "until=0001-01-01": "until cannot be",
	} {
		_, err := parse(t, query)
		assert.ErrorAs(t, err, new(*store.RequestError), query)
		assert.ErrorContains(t, err, want, query)
	}
}

func TestActingOnEverythingMustBeMeant(t *testing.T) {
	for _, c := range []struct {
		query        string
		all, allowed bool
	}{
		{"", false, false},
		{"", true, false},
		{"state=poison", false, false},
		{"state=poison", true, true},
		{"queue=A&max_id=9&held=false&key=", true, false},
		{"id=1", false, true},
		{"reason=x", false, true},
		{"until=1d", false, true},
	} {
		filter, err := parse(t, c.query)
		require.NoError(t, err)
		assert.Equal(t, c.allowed, service.CheckReach(filter, c.all) == nil, "%+v", c)
	}
}
