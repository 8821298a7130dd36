package service_test

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"boqd/internal/archive"
	"boqd/internal/message"
	"boqd/internal/message/compose"
	"boqd/internal/message/messagetest"
	"boqd/internal/service"
	"boqd/internal/store"
	"boqd/internal/store/storetest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) { storetest.Main(m) }

var operator = store.Actor{Name: "operator"}

// desk is an operator's session, on a database that the test can also reach.
type desk struct {
	*service.Session
	t     *testing.T
	store *store.Store
	queue store.Queue
}

func setUp(t *testing.T, engine storetest.Engine) desk {
	d := desk{t: t, store: engine.Open(t)}
	d.queue = storetest.Queue(t, d.store, "A.BOQ")
	d.Session = d.as(service.Principal{Name: operator.Name, IsOperator: true})
	return d
}

func (d desk) as(principal service.Principal) *service.Session {
	session, err := service.New(d.store, nil, func() []string { return []string{"A.BOQ@QM1"} }).For(d.t.Context(), principal)
	require.NoError(d.t, err)
	return session
}

func (d desk) stored(f store.Filter) (rows []store.Row, messages []message.Message) {
	require.NoError(d.t, d.store.EachPage(d.t.Context(), f, true, func(page []store.Row) error {
		return d.store.EachData(d.t.Context(), page, func(row store.Row, data store.Data) error {
			rows, messages = append(rows, row), append(messages, data.Message)
			return data.Problem
		})
	}))
	return rows, messages
}

func TestAViewerCannotAct(t *testing.T) {
	d, ctx := setUp(t, storetest.SQLite), t.Context()
	id := storetest.Park(t, d.store, d.queue, store.Poison, "failed", compose.Text("a"))[0]
	viewer := d.as(service.Principal{Name: "viewer"})
	_, jobErr := viewer.CreateJobs(ctx, service.JobRequest{Kind: store.Discard, Filter: store.Filter{IDs: []int64{id}}})
	_, _, editErr := viewer.EditAndReplay(ctx, service.Edit{ID: id, Body: "b"})
	_, importErr := viewer.Import(ctx, service.Import{Queue: "A.BOQ", File: strings.NewReader(`{"body":"c"}`)})
	for _, err := range []error{jobErr, editErr, importErr, viewer.Pause(ctx, "A.BOQ", ""), viewer.Recount(ctx, "")} {
		assert.ErrorIs(t, err, service.ErrNotOperator)
	}
	rows, _ := d.stored(store.Filter{})
	assert.Len(t, rows, 1)
}

func TestWithoutALoginAGuardedQueueDoesNotExist(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		d, ctx := setUp(t, engine), t.Context()
		guarded, err := d.store.Register(ctx, "QM1", "PAY.BOQ", store.Profile{KeyStrategy: []string{"business-event"}}, true)
		require.NoError(t, err)
		order := messagetest.Event("2027-01-02", "A-1")
		storetest.Park(t, d.store, d.queue, store.Poison, "failed", order)
		secret := storetest.Park(t, d.store, guarded, store.Poison, "failed", order)[0]

		anyone := d.as(service.Principal{IsOperator: true, Anonymous: true})
		_, err = anyone.Data(ctx, secret)
		assert.ErrorIs(t, err, store.ErrNotFound)
		for session, want := range map[*service.Session]int{anyone: 1, d.Session: 2} {
			trace, err := session.Trace(ctx, "A-1", "", store.Paging{Limit: 10})
			require.NoError(t, err)
			assert.Len(t, trace.Messages, want)
			exported, err := session.Export(ctx, io.Discard, archive.JSONL, store.Filter{}, "")
			require.NoError(t, err)
			assert.Equal(t, want, exported)
			reports, err := session.Reports(ctx, "", time.Time{}, time.Time{})
			require.NoError(t, err)
			assert.Len(t, reports, want)
		}
	})
}

func TestExportIsOrderedAndAudited(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		o := setUp(t, engine)
		var want []message.Message
		for i := range 1100 {
			want = append(want, compose.Text(fmt.Sprint("body ", i)))
		}
		storetest.Park(t, o.store, o.queue, store.Poison, "failed", want...)
		var file bytes.Buffer
		_, err := o.Export(t.Context(), &file, archive.JSONL, store.Filter{State: store.Waiting}, "")
		require.ErrorContains(t, err, "csv only")
		require.Zero(t, file.Len())

		_, err = o.Export(t.Context(), &file, archive.JSONL, store.Filter{}, "")
		require.NoError(t, err)
		reader, err := archive.NewReader(&file)
		require.NoError(t, err)
		for _, m := range want {
			item, err := reader.Next()
			require.NoError(t, err)
			require.Equal(t, m, item.Message)
		}
		events, err := o.Audit(t.Context(), 0, 10)
		require.NoError(t, err)
		require.Len(t, events, 1)
		assert.Equal(t, operator, events[0].Actor)
		assert.Equal(t, store.EventData{Messages: 1100, Format: "jsonl"}, events[0].Data)
	})
}

func TestAnEditKeepsHeadersAndCodePage(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		o := setUp(t, engine)
		build := func(body string) message.Message {
			return compose.WithRFH2(compose.Recode(compose.Text(body), compose.BigEndian, 500),
				compose.BigEndian, 500, message.Property{Name: "tenant", Value: "sur"})
		}
		const fixed = "<e><timestamp>1</timestamp><numeroDeOrden>AÑO-7</numeroDeOrden></e>"
		id := storetest.Park(t, o.store, o.queue, store.DeadLetter, "no key", build("<e/>"))[0]

		_, _, err := o.EditAndReplay(t.Context(), service.Edit{ID: id, Body: "<e>注文</e>"})
		require.ErrorAs(t, err, new(*store.RequestError), "CCSID 500 has no such characters")
		job, copyID, err := o.EditAndReplay(t.Context(), service.Edit{ID: id, Body: fixed})
		require.NoError(t, err)
		assert.Equal(t, 1, job.Total)
		_, _, err = o.EditAndReplay(t.Context(), service.Edit{ID: id, Body: fixed})
		require.ErrorContains(t, err, "cannot be edited")

		rows, messages := o.stored(store.Filter{State: store.AnyParked})
		require.Equal(t, []message.Message{build("<e/>"), build(fixed)}, messages)
		assert.Equal(t, store.Superseded, rows[0].State)
		for _, kind := range []store.JobKind{store.Restore, store.Replay, store.Discard} {
			_, err = o.CreateJobs(t.Context(), service.JobRequest{Kind: kind, Filter: store.Filter{IDs: []int64{id}}})
			assert.ErrorContains(t, err, "is eligible", kind)
		}
		detail, err := o.Detail(t.Context(), copyID)
		require.NoError(t, err)
		assert.Equal(t, id, detail.EditedFrom)
		assert.Equal(t, "AÑO-7", detail.OrderNumber)
		assert.Equal(t, fixed, detail.Body.Text)
		assert.Equal(t, []service.Property{{Folder: "usr", Name: "tenant", Type: "string", Value: "sur"}}, detail.Properties)
	})
}

func TestDetailCutsLongBodiesAndShowsBinaryAsHex(t *testing.T) {
	o := setUp(t, storetest.SQLite)
	ids := storetest.Park(t, o.store, o.queue, store.Poison, "failed", compose.Text(strings.Repeat("x", service.PreviewBytes+1)), compose.Text("\x00\x01"))
	long, err := o.Detail(t.Context(), ids[0])
	require.NoError(t, err)
	assert.True(t, long.Body.Truncated)
	assert.Equal(t, service.PreviewBytes, len(long.Body.Text))
	binary, err := o.Detail(t.Context(), ids[1])
	require.NoError(t, err)
	assert.Equal(t, service.Body{Size: 2, CCSID: 1208, Hex: store.Hex{0, 1}}, binary.Body)
}

func TestAnEditMustChangeTheBodyAndKeepItWellFormed(t *testing.T) {
	o, ctx := setUp(t, storetest.SQLite), t.Context()
	for original, broken := range map[string]string{`<e>1</e>`: `<e>2</f>`, `{"a":1}`: `{"a":2,}`} {
		id := storetest.Park(t, o.store, o.queue, store.Poison, "failed", compose.Text(original))[0]
		_, _, err := o.EditAndReplay(ctx, service.Edit{ID: id, Body: original})
		assert.ErrorContains(t, err, "nothing has changed")
		_, _, err = o.EditAndReplay(ctx, service.Edit{ID: id, Body: broken})
		assert.ErrorContains(t, err, "the original is well formed")
		_, _, err = o.EditAndReplay(ctx, service.Edit{ID: id, Body: broken, AllowMalformed: true})
		assert.NoError(t, err)
	}
}
