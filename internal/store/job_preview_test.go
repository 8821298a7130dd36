package store_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"boqd/internal/store"
	"boqd/internal/store/storetest"
)

func TestAPreviewFromTheTalliesAgreesWithOneFromTheRows(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		kinds := []store.JobKind{store.Replay, store.Discard, store.Restore, store.Hold, store.Release}
		queues := []store.Queue{f.queue, storetest.Queue(t, f.Store, "OTHER.BOQ")}
		// Each check adds to the rows and jobs of those before.
		rapid.Check(t, func(r *rapid.T) {
			messages := events(0, rapid.IntRange(1, 12).Draw(r, "messages"))
			messages[0].Descriptor.Expiry = 600
			state := rapid.SampledFrom([]store.State{store.Poison, store.DeadLetter, store.Discarded}).Draw(r, "state")
			queue := rapid.SampledFrom(queues).Draw(r, "queue")
			ids := storetest.Park(t, f.Store, queue, state, rapid.SampledFrom([]string{"one", "two"}).Draw(r, "reason"), messages...)

			lease, err := f.Acquire(ctx, queue.QueueID, "")
			require.NoError(r, err)
			unconfirmed, err := lease.Park(ctx, f.now, slices.Values([][]*store.Parking{{{NewRow: store.NewRow{State: state, Reason: "one"}}}}))
			require.NoError(r, err)
			for range 3 {
				chosen := rapid.SliceOfN(rapid.SampledFrom(slices.Concat(ids, unconfirmed)), 1, 4).Draw(r, "ids")
				jobs, err := f.CreateJobs(ctx, store.JobRequest{Kind: rapid.SampledFrom(kinds).Draw(r, "kind"), Filter: store.Filter{IDs: chosen}})
				if err != nil {
					require.ErrorContains(r, err, "is eligible")
				} else if jobs[0].Kind == store.Discard && rapid.Bool().Draw(r, "apply") {
					require.NoError(r, f.ApplyJob(ctx, jobs[0].ID))
				}
			}

			request := store.JobRequest{Filter: rapid.SampledFrom([]store.Filter{
				{}, {State: store.AnyParked}, {State: store.Discarded}, {Queue: "OTHER.BOQ"}, {Reason: "one"}, {Held: true},
			}).Draw(r, "filter")}
			for _, request.Kind = range kinds {
				request.Filter.MaxID = 0
				tallied, err := f.Preview(ctx, request)
				require.NoError(r, err)
				for _, request.Filter.MaxID = range []int64{math.MaxInt64, max(tallied.MaxID, 1)} { // which the tallies cannot answer
					counted, err := f.Preview(ctx, request)
					require.NoError(r, err)
					counted.MaxID = tallied.MaxID
					require.Equal(r, counted, tallied, request.Kind)
				}
			}
		})
	})
}
