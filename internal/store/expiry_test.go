package store_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/store"
)

func TestExpiry(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		configure := func(poisonDays, deadLetterDays int) {
			_, err := f.Register(ctx, "QM1", "ORDERS.BOQ", store.Profile{PoisonDays: poisonDays, DeadLetterDays: deadLetterDays}, true)
			require.NoError(t, err)
		}
		expire := func() int {
			expired, err := f.Expire(ctx, f.queue.QueueID)
			require.NoError(t, err)
			return expired.Messages
		}
		configure(30, 0)
		poison, dead := f.park(store.Poison, events(0, 2100)...), f.park(store.DeadLetter, events(0, 2)...)
		held, inJob := poison[0], poison[1]
		f.act(store.Hold, held)
		f.act(store.Replay, inJob)
		require.NoError(t, f.ApplyJob(ctx, f.act(store.Discard, poison[2], dead[0]).ID))
		lease, err := f.Acquire(ctx, f.queue.QueueID, "worker")
		require.NoError(t, err)
		unconfirmed, err := lease.Park(ctx, f.now, slices.Values([][]*store.Parking{{{NewRow: store.NewRow{State: store.Poison, Message: events(0, 1)[0]}}}}))
		require.NoError(t, err)

		f.now = f.now.Add(22 * day)
		assert.Zero(t, f.status().Expiring)
		f.now = f.now.Add(7 * day)
		assert.Equal(t, 2099, f.status().Expiring)
		assert.Zero(t, expire())

		f.now = f.now.Add(2 * day)
		assert.Equal(t, 2098, expire())
		assert.Equal(t, []int64{held, inJob, dead[0], dead[1], unconfirmed[0]}, f.ids(store.Filter{State: store.AnyParked}))
		events, err := f.Audit(ctx, 0, 1)
		require.NoError(t, err)
		assert.Equal(t, 2098, events[0].Data.Messages)

		configure(30, 10)
		f.act(store.Release, held)
		assert.Equal(t, 3, expire())
	})
}
