package store_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/message/compose"
	"boqd/internal/message/messagetest"
	"boqd/internal/store"
	"boqd/internal/store/storetest"
)

func TestFilters(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		first, second := messagetest.Event("2027-01-02", "AÑO-1"), compose.Recode(compose.Text("Pedido URGENTE"), compose.BigEndian, 500)
		first.Descriptor.MsgID[23], first.Descriptor.PutApplName = 7, "shop"
		copy(second.Descriptor.CorrelID[:], "order-2")
		a := storetest.Park(t, f.Store, f.queue, store.Poison, "100% failed", first)[0]
		f.now = f.now.Add(time.Hour)
		b := storetest.Park(t, f.Store, f.queue, store.DeadLetter, "failed", second)[0]
		c := storetest.Park(t, f.Store, storetest.Queue(t, f.Store, "OTHER.BOQ"), store.Discarded, "failed", first)[0]
		f.act(store.Hold, b)
		row, err := f.Row(ctx, a)
		require.NoError(t, err)

		for name, c := range map[string]struct {
			filter store.Filter
			want   []int64
		}{
			"unhandled by default": {store.Filter{}, []int64{a, b}},
			"state":                {store.Filter{State: store.Discarded}, []int64{c}},
			"queue":                {store.Filter{State: store.AnyParked, Queue: "OTHER.BOQ@QM1"}, []int64{c}},
			"ids":                  {store.Filter{IDs: []int64{c, a, a, 99}}, []int64{a, c}},
			"key text":             {store.Filter{Key: "2027-01-02|AÑO-1"}, []int64{a, c}},
			"key hash":             {store.Filter{Key: row.Key, State: store.Poison}, []int64{a}},
			"order number":         {store.Filter{Search: " AÑO-1 ", IDs: []int64{a, b}}, []int64{a}},
			"JMS message id":       {store.Filter{Search: "ID:" + row.MsgID.String()}, []int64{a, c}},
			"correlation text":     {store.Filter{Search: "order-2"}, []int64{b}},
			"whole reason":         {store.Filter{Reason: "failed"}, []int64{b}},
			"part of a reason":     {store.Filter{Reason: "FAIL"}, []int64{a, b}},
			"no wildcards":         {store.Filter{Reason: "_ailed"}, []int64{}},
			"no NUL trouble":       {store.Filter{Reason: "\x00", Search: "\x00\xff", Type: "\x00"}, []int64{}},
			"type":                 {store.Filter{Type: row.Type}, []int64{a}},
			"no application":       {store.Filter{Application: store.None}, []int64{b}},
			"since":                {store.Filter{Since: f.now}, []int64{b}},
			"until":                {store.Filter{Until: f.now}, []int64{a}},
			"decoded text":         {store.Filter{Text: "urgente"}, []int64{b}},
			"held":                 {store.Filter{Held: true}, []int64{b}},
			"as of a preview":      {store.Filter{MaxID: a}, []int64{a}},
		} {
			assert.Equal(t, c.want, f.ids(c.filter), name)
			if count, known, err := f.Count(ctx, c.filter); assert.NoError(t, err) && known {
				assert.Len(t, c.want, count, name)
			}
		}
	})
}

func TestPagesCoverAListOnceInEitherOrder(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		var want []int64
		for n := range 6 {
			want = append(want, f.park([]store.State{store.Poison, store.DeadLetter}[n%2], events(0, 4)...)...)
			f.now = f.now.Add(time.Duration(n%3) * time.Second)
		}
		for _, filter := range []store.Filter{{}, {Text: "a-"}} {
			for _, oldestFirst := range []bool{true, false} {
				var got []int64
				for paging := (store.Paging{Limit: 5, OldestFirst: oldestFirst}); ; {
					page, err := f.List(ctx, filter, paging)
					require.NoError(t, err)
					for _, row := range page.Rows {
						got = append(got, row.ID)
					}
					if paging.After = page.Next; page.Next == "" {
						break
					}
				}
				if !oldestFirst {
					slices.Reverse(got)
				}
				assert.Equal(t, want, got)
			}
		}
	})
}

func TestATextSearchOutOfPatienceOffersToGoOn(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		ids := f.park(store.Poison, events(0, 3)...)
		f.Now = func() time.Time { // a second goes by for each message
			f.now = f.now.Add(time.Second)
			return f.now
		}
		page, err := f.List(ctx, store.Filter{Text: ">A-0<"}, store.Paging{Limit: 10})
		require.NoError(t, err)
		assert.Empty(t, page.Rows)
		page, err = f.List(ctx, store.Filter{Text: ">A-0<"}, store.Paging{Limit: 10, After: page.Next})
		require.NoError(t, err)
		require.Len(t, page.Rows, 1)
		assert.Equal(t, ids[0], page.Rows[0].ID)
	})
}

func TestTalliesFollowEveryChangeEvenByHand(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		ids := f.park(store.Poison, append(events(0, 5), compose.Text("plain"))...)
		f.act(store.Discard, ids[0], ids[1])
		f.act(store.Restore, ids[1])
		_, err := storetest.SQL(t, f.url).Exec(`DELETE FROM message WHERE order_number = 'A-4'`)
		require.NoError(t, err)

		status := f.status()
		assert.Equal(t, []int{4, 1}, []int{status.Poison, status.Discarded})
		row, err := f.Row(ctx, ids[1])
		require.NoError(t, err)
		for _, filter := range []store.Filter{{}, {MaxID: ids[5]}} { // from the tally, and from the rows
			groups, err := f.Groups(ctx, filter, store.ByType, 10)
			require.NoError(t, err)
			assert.Equal(t, []store.Group{{Value: row.Type, Messages: 3}, {Value: store.None, Messages: 1}}, groups)
		}
	})
}
