package store_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"boqd/internal/store"
	"boqd/internal/store/storetest"
)

func TestTheTalliesAgreeWithTheRows(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		kinds := []store.JobKind{store.Replay, store.Discard, store.Restore, store.Hold, store.Release}
		queues := []store.Queue{f.queue, storetest.Queue(t, f.Store, "OTHER.BOQ")}
		midnight := f.now.Truncate(day)
		instant := rapid.Custom(func(r *rapid.T) time.Time {
			offset := rapid.SampledFrom([]time.Duration{-time.Millisecond, 0, time.Millisecond, day / 2}).Draw(r, "offset")
			return midnight.AddDate(0, 0, rapid.IntRange(0, 3).Draw(r, "day")).Add(offset)
		})
		// Each check adds to the rows and jobs of those before.
		rapid.Check(t, func(r *rapid.T) {
			f.now = instant.Draw(r, "now")
			messages := events(0, rapid.IntRange(1, 12).Draw(r, "messages"))
			messages[0].Descriptor.Expiry = 600
			state := rapid.SampledFrom([]store.State{store.Poison, store.DeadLetter, store.Discarded}).Draw(r, "state")
			queue := rapid.SampledFrom(queues).Draw(r, "queue")
			ids := storetest.Park(t, f.Store, queue, state, rapid.SampledFrom([]string{"one", "two"}).Draw(r, "reason"), messages...)

			ids = append(ids, f.parkUnconfirmed(queue, state, "one"))
			for range 3 {
				chosen := rapid.SliceOfN(rapid.SampledFrom(ids), 1, 4).Draw(r, "ids")
				_, err := f.CreateJobs(ctx, store.JobRequest{Kind: rapid.SampledFrom(kinds).Draw(r, "kind"), Filter: store.Filter{IDs: chosen}})
				if err != nil {
					require.ErrorContains(r, err, "is eligible")
				}
			}

			filter := rapid.SampledFrom([]store.Filter{
				{},
				{State: store.AnyParked},
				{State: store.Discarded},
				{Queue: "OTHER.BOQ"},
				{Reason: "one"},
				{Held: true},
				{Type: "EnvioEntregado"},
				{Application: store.None},
				{Rule: store.None, Reason: "two"},
			}).Draw(r, "filter")
			for _, kind := range kinds {
				f.requireTalliesAgree(r, kind, filter)
				bound := rapid.OneOf(instant, rapid.Just(time.Time{}))
				filter.Since, filter.Until = bound.Draw(r, "since"), bound.Draw(r, "until")
			}
		})
	})
}

// requireTalliesAgree asks again with a MaxID, which the tallies cannot answer.
func (f *fixture) requireTalliesAgree(t require.TestingT, kind store.JobKind, filter store.Filter) {
	ask := func() (store.Preview, []store.Group) {
		preview, err := f.Preview(ctx, store.JobRequest{Kind: kind, Filter: filter})
		require.NoError(t, err)
		groups, err := f.Groups(ctx, filter, store.ByReason, 10)
		require.NoError(t, err)
		return preview, groups
	}
	tallied, talliedGroups := ask()
	filter.MaxID = math.MaxInt64
	counted, countedGroups := ask()
	require.Equal(t, countedGroups, talliedGroups)
	require.ElementsMatch(t, counted.Destinations, tallied.Destinations)
	counted.MaxID, counted.Destinations = tallied.MaxID, tallied.Destinations
	require.Equal(t, counted, tallied, kind)
}

func TestRecountMendsTalliesThatSQLHasSpoilt(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		ids := f.park(store.Poison, events(0, 5)...)
		f.act(store.Discard, ids[0])
		right := f.status()
		tables := []string{"parked_group", "tally_by_kind", "tally_by_day", "tally_by_value"}
		if strings.HasPrefix(f.url, "sqlite:") {
			tables = tables[:1]
		}
		for _, table := range tables {
			_, err := storetest.SQL(t, f.url).Exec(`UPDATE ` + table + ` SET messages = messages + 40`)
			require.NoError(t, err)
		}
		require.NotEqual(t, right.Poison, f.status().Poison)

		require.NoError(t, f.Recount(ctx, operator))
		assert.Equal(t, []int{4, 1}, []int{f.status().Poison, f.status().Discarded})
		f.requireTalliesAgree(t, store.Replay, store.Filter{})
		f.requireTalliesAgree(t, store.Replay, store.Filter{Since: f.now.Add(-2 * day)})
	})
}

func TestEachQueueExpiresByItsOwnRetention(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		profiles := map[string]store.Profile{
			"BRIEF.BOQ": {PoisonDays: 3, DeadLetterDays: 3},
			"MIXED.BOQ": {PoisonDays: 30, DeadLetterDays: 3},
			"EVER.BOQ":  {},
		}
		for name, profile := range profiles {
			profile.KeyStrategy = []string{"body"}
			q, err := f.Register(ctx, "QM1", name, profile, false)
			require.NoError(t, err)
			storetest.Park(t, f.Store, q, store.Poison, "failed", events(0, 1)...)
			storetest.Park(t, f.Store, q, store.DeadLetter, "no key", events(1, 3)...)
		}
		statuses, err := f.Overview(ctx)
		require.NoError(t, err)
		expiring := map[string]int{}
		for _, status := range statuses {
			expiring[status.Queue.Queue] = status.Expiring
		}
		assert.Equal(t, map[string]int{"BRIEF.BOQ": 3, "MIXED.BOQ": 2, "EVER.BOQ": 0, f.queue.Queue: 0}, expiring)
	})
}
