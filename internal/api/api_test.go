package api_test

import (
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"boqd/internal/fault"
	"boqd/internal/message"
	"boqd/internal/message/compose"
	"boqd/internal/message/messagetest"
	"boqd/internal/service"
	"boqd/internal/store"
	"boqd/internal/store/storetest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const queuePath = "/queues/A%2F1.BOQ@QM1"

func (s *site) parkOrders() message.Message {
	first := compose.WithRFH2(messagetest.Event("2027-01-02", "A-1"), compose.BigEndian, 1208, message.Property{Name: "tenant", Value: "sur"})
	first = compose.WithDLH(first, compose.BigEndian, 1208, message.DLH{Reason: 2053, DestQName: "A.REQ"})
	first.Descriptor.MsgID = message.ID{0xab}
	storetest.Park(s.t, s.store, s.queue, store.Poison, "kept failing", first, messagetest.Event("2027-01-02", "A-2"), compose.Text("\x00"))
	return first
}

func TestEveryOperationAnswersAsDocumented(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		s := newSite(t, engine)
		assert.JSONEq(t, `{"messages":[]}`, s.call(200, "GET /messages"))
		first := s.parkOrders()
		useQueues(t, s)
		useMessages(t, s, first)
		useJobs(t, s)
		useFiles(t, s)
		useStories(t, s)
		assert.Contains(t, s.call(200, "GET /audit?limit=1000"), `"actor":"deploy","note":"upgrade"`)
		settings := s.call(200, "GET /settings")
		assert.Contains(t, settings, `{"name":"RetryCount","value":"3"}`)
		assert.NotContains(t, settings, "open-sesame")
		assert.NotContains(t, settings, operatorToken)

		assert.Equal(t, "/boqd", s.document.Servers[0].URL)
		for path, methods := range s.document.Paths {
			for method := range methods {
				assert.True(t, s.succeeded[method+path], "%s %s is not tested", method, path)
			}
		}
	})
}

func useQueues(t *testing.T, s *site) {
	instance := store.Instance{ID: "one", NextPassAt: time.Now(), Fault: fault.New(fault.Unreachable, "QM1", nil)}
	require.NoError(t, s.store.Heartbeat(t.Context(), map[int64]store.Instance{s.queue.QueueID: instance}))
	assert.Contains(t, s.call(200, "GET /queues"), `"state":"blocked"`)
	assert.Contains(t, s.call(200, "GET "+queuePath), `"poison":3`)
	assert.Contains(t, s.call(200, "GET "+queuePath+"/activity?points=2"), `"parked":3`)
	assert.Contains(t, s.call(200, "POST "+queuePath+"/pause", `{"note":"upgrade"}`), `"paused":true`)
	assert.Contains(t, s.call(200, "POST "+queuePath+"/resume"), `"paused":false`)
	assert.Contains(t, s.call(200, "POST "+queuePath+"/pass"), `"pass_requested":true`)
}

func useMessages(t *testing.T, s *site, first message.Message) {
	type page struct {
		Messages []store.Row
		Next     string
	}
	newest := decode[page](t, s.call(200, "GET /messages?limit=2"))
	require.Len(t, newest.Messages, 2)
	rest := decode[page](t, s.call(200, "GET /messages?after="+newest.Next))
	require.Len(t, rest.Messages, 1)
	assert.Equal(t, "A-1", rest.Messages[0].OrderNumber)
	assert.Len(t, decode[page](t, s.call(200, "GET /messages?text=a-2&id=1&id=2")).Messages, 1)
	assert.JSONEq(t, `{"groups":[{"value":"kept failing","messages":3}]}`, s.call(200, "GET /groups?by=reason"))

	text := s.call(200, "GET /messages/1")
	assert.Contains(t, text, `"msg_id":"ab00`)
	detail := decode[service.Detail](t, text)
	assert.Equal(t, "A.REQ", detail.Headers[0].DestQName)
	assert.Equal(t, "sur", detail.Properties[0].Value)
	assert.Contains(t, detail.Body.Text, "A-1")
	assert.Contains(t, s.call(200, "GET /messages/3"), `"hex":"00"`)
	assert.Equal(t, string(first.Data), s.call(200, "GET /messages/1/raw"))
}

func useJobs(t *testing.T, s *site) {
	assert.Contains(t, s.call(200, "POST /jobs/preview?state=poison", `{"kind":"replay","all":true}`), `"eligible":3`)
	assert.Contains(t, s.call(201, "POST /jobs?state=poison&max_id=2", `{"kind":"replay","all":true,"options":{"rate":5}}`), `"total":2`)
	assert.Contains(t, s.call(200, "POST /jobs/1/pause"), `"state":"paused"`)
	assert.Contains(t, s.call(200, "POST /jobs/1/resume"), `"state":"running"`)

	lease, err := s.store.Acquire(t.Context(), s.queue.QueueID, "one")
	require.NoError(t, err)
	batch := store.ReplayBatch{JobID: 1, FirstID: 1, LastID: 1}
	require.NoError(t, lease.BeginBatch(t.Context(), batch, nil))
	require.NoError(t, lease.SettleBatch(t.Context(), batch, store.InDoubt))
	assert.Contains(t, s.call(200, "GET /jobs/1/members?state=in-doubt"), `"message_id":1`)
	s.call(422, "POST /jobs/1/resolve", `{}`)
	assert.Contains(t, s.call(200, "POST /jobs/1/resolve", `{"sent":true}`), `"succeeded":1`)
	s.call(200, "POST /jobs/1/cancel")
	assert.Contains(t, s.call(200, "GET /jobs/1"), `"state":"cancelled"`)

	assert.Contains(t, s.call(201, "POST /messages/2/edit", `{"body":"<fixed/>"}`), `"copy_id":4`)
	assert.Equal(t, "<fixed/>", s.call(200, "GET /messages/4/raw"))
	assert.Len(t, decode[struct{ Jobs []store.Job }](t, s.call(200, "GET /jobs?before=2")).Jobs, 1)
}

func useFiles(t *testing.T, s *site) {
	assert.Contains(t, s.call(200, "GET /export?format=csv&id=1"), "A-1")
	assert.Contains(t, s.call(200, "GET /export?format=dmpmqmsg&id=1"), "A MSI AB00")
	file := s.call(200, "GET /export?id=1,2") + "{broken\n"
	type imported struct {
		Job     store.Job
		Replays []store.Job
	}
	got := decode[imported](t, s.call(201, "POST /import?replay=true&queue=A/1.BOQ&allow_duplicates=true", file))
	require.Len(t, got.Replays, 1)
	assert.Equal(t, []int{2, 1, 2}, []int{got.Job.Succeeded, got.Job.Failed, got.Replays[0].Total})
	assert.Contains(t, s.call(200, "GET /jobs/3/members"), `"line":3`)

	got = decode[imported](t, s.call(201, "POST /import?replay=true&queue=A/1.BOQ", file))
	assert.Equal(t, []int{0, 2}, []int{got.Job.Succeeded, got.Job.Skipped})
	assert.Empty(t, got.Replays)
}

func useStories(t *testing.T, s *site) {
	trace := decode[service.Trace](t, s.call(200, "GET /trace?value=A-1"))
	require.NotEmpty(t, trace.Messages)
	assert.Equal(t, store.Replayed, trace.Messages[0].State)
	assert.Equal(t, store.WasParked, trace.Messages[0].Events[0].Kind)
	assert.Contains(t, s.call(200, "GET /trace?value=unheard-of"), `"messages":[]`)
	s.call(422, "GET /trace?value=+")
	assert.Contains(t, s.call(200, "GET /report?since=30d"), `"poison":3`)
}

func TestAViewerCanOnlyRead(t *testing.T) {
	s := newSite(t, storetest.SQLite)
	s.parkOrders()
	s.token = viewerToken
	s.call(200, "GET /messages/1")
	for path, methods := range s.document.Paths {
		if _, acts := methods["post"]; acts {
			target := strings.NewReplacer("/api/v1", "", "{id}", "1").Replace(path)
			assert.Contains(t, s.call(403, "POST "+target), "not_operator")
		}
	}
	s.token = "wrong"
	assert.Contains(t, s.call(401, "GET /messages/1"), "bad_token")
}

func TestBadRequestsAreRefusedWithTheirCause(t *testing.T) {
	s := newSite(t, storetest.SQLite)
	s.parkOrders()
	const discard = `{"kind":"discard"}`
	for _, c := range []struct {
		status               int
		request, body, cause string
	}{
		{422, "POST /jobs", discard, "give ids or a filter"},
		{422, "POST /jobs?state=poison", discard, "give ids or a filter"},
		{422, "POST /jobs", `{"kind":"discard","all":true}`, "give ids or a filter"},
		{422, "POST /jobs?since=1d&raeson=x", discard, "unknown parameter"},
		{422, "POST /jobs?since=1d&key=", discard, "key cannot be empty"},
		{422, "POST /jobs?since=1d&key=a;b", discard, "cannot be read"},
		{422, "POST /jobs?since=1d", `{"kind":"discard","filter":{"key":"a"}}`, "unexpected property"},
		{422, "POST /jobs?id=1", `{"kind":"replay","options":{"to":"PAYROLL"}}`, "AllowedQueues"},
		{413, "POST /jobs?id=1", discard + strings.Repeat(" ", 64<<10), "64 KiB"},
		{422, "GET /messages?limit=1001", "", "1000"},
		{422, "GET /messages?after=x", "", "not a place"},
		{422, "GET /export?state=waiting", "", "csv only"},
		{404, "GET /export?queue=B.BOQ", "", "B.BOQ"},
		{404, "GET /messages/9/raw", "", "message 9"},
		{404, "POST /jobs/9/cancel", "", "job 9"},
		{422, "POST /import?queue=A/1.BOQ", "PK\x03\x04", "cannot be imported"},
	} {
		assert.Contains(t, s.call(c.status, c.request, c.body), c.cause, c.request)
	}
	assert.JSONEq(t, `{"jobs":[]}`, s.call(200, "GET /jobs"))
}

func TestADatabaseErrorGoesOnlyToTheLog(t *testing.T) {
	s := newSite(t, storetest.SQLite)
	require.NoError(t, s.store.Close())
	for _, request := range []string{"GET /queues", "GET /export"} {
		assert.NotContains(t, s.call(503, request), "sql")
	}
	s.server.Close()
	assert.Equal(t, 2, strings.Count(s.log.String(), "sql: database is closed"))
}

func TestAnExportThatBreaksOffDoesNotLookWhole(t *testing.T) {
	s := newSite(t, storetest.SQLite)
	messages := make([]message.Message, store.MaxUnitOfWork+1)
	for i := range messages {
		messages[i] = compose.Text("order")
	}
	ids := storetest.Park(t, s.store, s.queue, store.Poison, "kept failing", messages...)
	_, err := storetest.SQL(t, s.databaseURL).Exec(`UPDATE message_data SET descriptor = x'00' WHERE message_id = ?`, ids[len(ids)-1])
	require.NoError(t, err)

	response := s.send(http.MethodGet, "/export", "")
	defer response.Body.Close()
	require.Equal(t, http.StatusOK, response.StatusCode)
	_, err = io.Copy(io.Discard, response.Body)
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
}

func TestTheManualListsEveryOperation(t *testing.T) {
	manual, err := os.ReadFile("../../docs/api.md")
	require.NoError(t, err)
	for path, methods := range newSite(t, storetest.SQLite).document.Paths {
		for method := range methods {
			assert.Contains(t, string(manual), "`"+strings.ToUpper(method)+" "+strings.TrimPrefix(path, "/api/v1")+"`")
		}
	}
	for _, p := range service.FilterParameters {
		assert.Contains(t, string(manual), "`"+p.Name+"`")
	}
}

func TestListsCanBeNarrowedToAQueue(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		s := newSite(t, engine)
		for _, name := range []string{"ONE.BOQ", "TWO.BOQ"} {
			storetest.Park(t, s.store, storetest.Queue(t, s.store, name), store.Poison, "failed", messagetest.Event("2027-01-02T10:00:00Z", "A-1"))
		}
		s.call(http.StatusCreated, "POST /jobs?state=poison", `{"kind": "hold", "all": true}`)
		for _, list := range []string{"GET /queues", "GET /jobs", "GET /audit", "GET /report"} {
			assert.Contains(t, s.call(http.StatusOK, list), "TWO.BOQ")
			narrowed := s.call(http.StatusOK, list+"?queue=ONE.BOQ")
			assert.Contains(t, narrowed, "ONE.BOQ")
			assert.NotContains(t, narrowed, "TWO.BOQ")
			s.call(http.StatusNotFound, list+"?queue=NO.BOQ")
		}
		assert.Regexp(t, `"value":"ONE.BOQ".*"partial":true`, s.call(http.StatusOK, "GET /settings?queue=ONE.BOQ"))
	})
}
