package storetest

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"boqd/internal/message"
	"boqd/internal/store"
)

// Queue registers a backout queue of QM1 with the default retention, keyed by event and then by body.
func Queue(t testing.TB, s *store.Store, name string) store.Queue {
	q, err := s.Register(context.Background(), "QM1", name, store.Profile{
		KeyStrategy: []string{"business-event", "body"}, EntryDays: 1, PoisonDays: 30, DeadLetterDays: 30,
	}, false)
	require.NoError(t, err)
	return q
}

// Park stores messages as a pass would, at the store's present time, and returns their ids.
// It takes the queue's lease, so no worker may be at work.
func Park(t testing.TB, s *store.Store, q store.Queue, state store.State, reason string, messages ...message.Message) (ids []int64) {
	ctx := context.Background()
	describer, err := q.Describer(nil)
	require.NoError(t, err)
	lease, err := s.Acquire(ctx, q.QueueID, "")
	require.NoError(t, err)
	for chunk := range slices.Chunk(messages, store.MaxUnitOfWork) {
		var parkings []*store.Parking
		for _, m := range chunk {
			parkings = append(parkings, &store.Parking{
				NewRow: store.NewRow{Facts: describer.Describe(m).Facts, Message: m, State: state, Reason: reason},
			})
		}
		parked, err := lease.Park(ctx, s.Now(), slices.Chunk(parkings, len(parkings)))
		require.NoError(t, err)
		require.NoError(t, lease.Record(ctx, store.Changes{At: s.Now(), Confirm: parked}))
		ids = append(ids, parked...)
	}
	return ids
}
