package webhook

import (
	"net/http"
	"testing"
	"time"

	"boqd/internal/config"
	"boqd/internal/message"
	"boqd/internal/message/compose"
	"boqd/internal/store"
	"boqd/internal/store/storetest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// pass moves the clock and records a complete pass that parks some messages.
func (f *fixture) pass(wait time.Duration, parks int) {
	f.now = f.now.Add(wait)
	var failing []message.Message
	for range parks {
		failing = append(failing, compose.Text("failing"))
	}
	storetest.Park(f.t, f.store, f.queue, store.Poison, "kept failing", failing...)
	lease, err := f.store.Acquire(f.t.Context(), f.queue.QueueID, "")
	require.NoError(f.t, err)
	require.NoError(f.t, lease.EndPass(f.t.Context(), store.PassEnd{Pass: store.PassSummary{At: f.now, Complete: true}}))
}

func TestAnOutageMakesOneMessageAReminderAndASummary(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		f := setUp(t, engine)
		f.settings.PublicURL = ""
		sibling := f.newSender(f.open())
		var got []received
		for i := range 20 {
			if i == 7 {
				f.start()
			}
			parks := 3
			if i >= 16 {
				parks = 0
			}
			f.pass(5*time.Minute, parks)
			sibling.poll(t.Context())
			f.sender.poll(t.Context())
			f.sender.couriers.Wait()
			sibling.couriers.Wait()
			got = append(got, f.drain()...)
			require.NotEmpty(t, got, "the first is sent at once")
		}
		require.Equal(t, []string{
			"A.BOQ on QM1: 3 messages parked.",
			"A.BOQ on QM1: 39 messages parked so far since 2 Jan 10:05 UTC, 36 since the last alert.",
			"A.BOQ on QM1: parking has stopped. 48 messages parked in all, from 2 Jan 10:05 UTC to 2 Jan 11:20 UTC.",
		}, texts(got))
		assert.Equal(t, 48, got[0].Data.Messages+got[1].Data.Messages+got[2].Data.Messages)
		assert.NotEqual(t, got[1].id, got[2].id)
		assert.True(t, got[1].Data.Summary.Ongoing)
		assert.JSONEq(t, `{"type": "messages.parked", "timestamp": "2027-01-02T11:20:00Z", "text": "`+got[2].Text+`",
			"data": {"queue_manager": "QM1", "queue": "A.BOQ", "messages": 9,
				"summary": {"total": 48, "since": "2027-01-02T10:05:00Z", "ongoing": false}}}`, got[2].body)

		f.pass(time.Minute, 1)
		assert.Equal(t, []string{"A.BOQ on QM1: 1 message parked."}, texts(f.after(0)))
		f.pass(2*time.Hour, 0)
		assert.Empty(t, f.after(0), "one pass needs no summary")
	})
}

func TestASummaryIsTheSameInEveryAttempt(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		f := setUp(t, engine)
		f.pass(0, 1)
		f.pass(time.Minute, 2)
		require.Len(t, f.after(0), 1)
		assert.Empty(t, f.after(30*time.Minute), "with no pass, nothing shows that the parking has stopped")
		f.status.Store(hangUp)
		lost := f.after(30 * time.Minute)
		require.Len(t, lost, 1)

		f.pass(time.Minute, 4)
		f.pass(10*time.Minute, 0)
		f.status.Store(http.StatusOK)
		got := f.after(0)
		require.Len(t, got, 2)
		assert.Equal(t, lost[0], got[0])
		assert.Equal(t, 4, got[1].Data.Messages)
		assert.Equal(t, 7, got[1].Data.Summary.Total)
	})
}

func TestABacklogOfPassesMakesOneSummary(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		f := setUp(t, engine)
		for range 150 {
			f.add(store.MessagesParked, store.EventData{Messages: 2})
		}
		f.pass(time.Hour, 0)
		got := append(f.after(0), f.after(time.Second)...)
		require.Len(t, got, 2)
		assert.Equal(t, 300, got[1].Data.Summary.Total)
	})
}

func TestOnlyAChatHearsOfAnEndWithNothingLeftToCount(t *testing.T) {
	for format, want := range map[string]int{config.FormatJSON: 0, config.FormatSlack: 1} {
		f := setUp(t, storetest.SQLite)
		f.settings.Webhooks[0].Format = format
		f.pass(0, 1)
		require.Len(t, f.after(0), 1)
		f.pass(time.Hour, 1)
		require.Len(t, f.after(0), 1)
		f.pass(time.Hour, 0)
		assert.Len(t, f.after(0), want, format)
	}
}
