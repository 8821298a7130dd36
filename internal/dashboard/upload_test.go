package dashboard

import (
	"bytes"
	"io"
	"mime/multipart"
	"net/http"
	"testing"

	"boqd/internal/store/storetest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// upload imports a file into a queue, with the named boxes ticked.
func (s *site) upload(queue, content string, ticked ...string) answer {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	require.NoError(s.t, form.WriteField("queue", queue))
	for _, name := range ticked {
		require.NoError(s.t, form.WriteField(name, "on"))
	}
	file, err := form.CreateFormFile("file", "messages")
	require.NoError(s.t, err)
	_, err = io.WriteString(file, content)
	require.NoError(s.t, err)
	require.NoError(s.t, form.Close())
	return s.send(http.MethodPost, "/dashboard/import", form.FormDataContentType(), &body)
}

func TestAnExportIsUploadedAgainOnlyIfAskedFor(t *testing.T) {
	s := newSite(t)
	s.park("failed", orders(1, 2)...)
	file := s.post(s.confirmation("action=export&state=poison"), "format", "jsonl")
	assert.Regexp(t, `^attachment; filename="boqd-.*\.jsonl"$`, file.header.Get("Content-Disposition"))

	skipped := s.upload(backoutQueue, file.html)
	assert.Contains(t, skipped.text(), "Imported0 Stored already2 Failed0")
	assert.Empty(t, ordersOn(s.get("/dashboard/dead-letter")))
	form := s.get(s.find(skipped, `href="([^"]+)">Import anyway`))
	assert.Contains(t, form.html, `name="allow_duplicates" checked`)
	assert.NotContains(t, s.get("/dashboard/import").html, "checked")

	job := s.upload(backoutQueue, file.html+"{broken\n", "allow_duplicates").text()
	assert.Contains(t, job, "Imported2 Stored already0 Failed1")
	assert.Contains(t, job, "Line 3")
	assert.Equal(t, []string{"A-2", "A-1"}, ordersOn(s.get("/dashboard/dead-letter?reason=imported")))

	refused := s.upload(backoutQueue, "%PDF-1.7\n", "allow_other_queues")
	assert.Contains(t, refused.text(), "The file cannot be imported")
	assert.Contains(t, refused.html, `name="allow_other_queues" checked`)
}

func TestImportNeedsTheRightQueueToBeChosen(t *testing.T) {
	s := newSite(t)
	s.park("failed", orders(1, 2)...)
	file := s.post(s.confirmation("action=export"), "format", "jsonl").html
	const firstOption = `<option value="([^"]*)"`
	assert.Equal(t, "ORDERS.BOQ@QM1", s.find(s.get("/dashboard/import"), firstOption))

	storetest.Queue(t, s.Store, "PAY.BOQ")
	form := s.get("/dashboard/import")
	assert.Empty(t, s.find(form, firstOption))
	assert.NotContains(t, form.html, "selected")
	assert.Contains(t, s.upload("", file).text(), "Choose the queue that the messages belong to")
	assert.Empty(t, s.allJobs())

	assert.Regexp(t, "Imported0 .*Failed2 .*It was exported from another queue: ORDERS.BOQ@QM1", s.upload("PAY.BOQ", file).text())
	assert.Contains(t, s.upload("PAY.BOQ", file, "allow_other_queues").text(), "Imported2")
}
