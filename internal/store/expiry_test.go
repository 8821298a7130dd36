package store_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/store"
	"boqd/internal/store/storetest"
)

func (f *fixture) keepFor(profile store.Profile) {
	_, err := f.Register(ctx, "QM1", "ORDERS.BOQ", profile, true)
	require.NoError(f.t, err)
}

func (f *fixture) expireAfter(days time.Duration) store.Expiry {
	f.now = f.now.Add(days * day)
	done, err := f.Expire(ctx, f.queue.QueueID)
	require.NoError(f.t, err)
	return done
}

func TestAWrittenRetentionDeletesAllThatHasNoClaimOnIt(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.keepFor(store.Profile{PoisonDays: 30, DeletesPoison: true})
		poison, dead := f.park(store.Poison, events(0, 2100)...), f.park(store.DeadLetter, events(0, 2)...)
		held, inJob := poison[0], poison[1]
		f.act(store.Hold, held)
		f.act(store.Replay, inJob)
		f.act(store.Discard, poison[2], dead[0])
		unconfirmed := f.parkUnconfirmed(f.queue, store.Poison, "")

		f.now = f.now.Add(22 * day)
		assert.Zero(t, f.status().Expiring)
		assert.Zero(t, f.expireAfter(7))
		assert.Equal(t, 2099, f.status().Expiring)

		assert.Equal(t, store.Expiry{Deleted: 2098, Unhandled: 2097}, f.expireAfter(2))
		assert.Equal(t, []int64{held, inJob, dead[0], dead[1], unconfirmed}, f.ids(store.Filter{State: store.AnyParked}))

		f.keepFor(store.Profile{PoisonDays: 30, DeletesPoison: true, DeadLetterDays: 10, DeletesDeadLetters: true})
		f.act(store.Release, held)
		assert.Equal(t, store.Expiry{Deleted: 3, Unhandled: 2}, f.expireAfter(0))
	})
}

func TestByDefaultAnUnhandledMessageIsKept(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		ids := f.park(store.Poison, events(0, 2)...)
		f.expireAfter(20)
		f.act(store.Discard, ids[1])
		assert.Equal(t, store.Expiry{Expired: 1}, f.expireAfter(11), "the discarded one ages from its discard")
		assert.Equal(t, store.Expiry{Deleted: 1}, f.expireAfter(20))
		assert.Zero(t, f.expireAfter(3000))
		assert.Equal(t, ids[:1], f.ids(store.Filter{State: store.Expired}))

		f.act(store.Restore, ids[0])
		assert.Zero(t, f.expireAfter(1))
		assert.Equal(t, ids[:1], f.ids(store.Filter{State: store.Poison}))
		assert.Equal(t, events(0, 1)[0], storetest.Message(t, f.Store, ids[0]))
	})
}

func TestTheAuditLogOutlivesTheMessagesAndNamesThem(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		row, err := f.Row(ctx, f.park(store.Poison, events(7, 8)...)[0])
		require.NoError(t, err)
		f.act(store.Discard, row.ID)
		f.expireAfter(31)
		f.expireAfter(1000)

		assert.Equal(t, []store.EventType{store.JobCreated, store.JobFinished, store.MessagesDeleted, store.RowsExpired}, f.audit())
		events, err := f.Audit(ctx, 0, 2)
		require.NoError(t, err)
		assert.Equal(t, []store.Deleted{{ID: row.ID, OrderNumber: "A-7", SHA256: row.SHA256}}, events[1].Data.Deleted)
	})
}
