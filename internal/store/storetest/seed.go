package storetest

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"boqd/internal/message"
	"boqd/internal/route"
	"boqd/internal/store"
)

// Queue registers a backout queue of QM1 with the default retention, keyed by event and then by body.
func Queue(t testing.TB, s *store.Store, name string) store.Queue {
	q, err := s.Register(context.Background(), "QM1", name, store.Profile{
		KeyStrategy: []string{"business-event", "body"}, EntryDays: 1, PoisonDays: 30, DeadLetterDays: 30,
		Routes: route.Table{QueueManager: "QM1", BackoutQueue: name}, OpenDashboard: true,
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
		parked, err := s.NewIDs(ctx, len(chunk))
		require.NoError(t, err)
		var changes []*store.Change
		var gets []store.Unconfirmed
		for i, m := range chunk {
			c := describer.Prepare(m, nil)
			c.Record = store.Record{ID: parked[i], State: state, Reason: reason, ChangedAt: s.Now()}
			c.Steps = []store.Step{{At: s.Now(), Kind: store.WasParked, Reason: reason}}
			changes = append(changes, c)
			gets = append(gets, store.Unconfirmed{RowID: c.ID})
		}
		require.NoError(t, lease.Park(ctx, changes, gets))
		require.NoError(t, lease.Record(ctx, store.Progress{At: s.Now(), Confirm: parked}))
		ids = append(ids, parked...)
	}
	return ids
}

// Message returns a parked message exactly as it is stored.
func Message(t require.TestingT, s *store.Store, id int64) message.Message {
	var stored store.Data
	err := s.EachData(context.Background(), []store.Row{{ID: id}}, func(_ store.Row, data store.Data) error {
		stored = data
		return data.Problem
	})
	require.NoError(t, err)
	return stored.Message
}
