//go:build ibmmq && !containers

package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"mime/multipart"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

// request times one that works through count messages.
func (s site) request(name string, count int, send func() (status int, body string)) {
	started := time.Now()
	status, body := send()
	require.Less(s.b, status, http.StatusMultipleChoices, "%s: %.500s", name, body)
	s.b.ReportMetric(float64(count)/time.Since(started).Seconds(), name+"/s")
}

func (s site) dump(count int) []byte {
	content, err := os.ReadFile(s.writeDump(count))
	require.NoError(s.b, err)
	return content
}

// BenchmarkAPI is BenchmarkCommands through the API.
func BenchmarkAPI(b *testing.B) {
	onEach(b, []int{5000, 50_000}, func(b *testing.B, engine storetest.Engine, count int) {
		s := newSite(b, engine, nil)
		daemon, dump := s.Daemon(), string(s.dump(count))
		s.request("import", count, func() (int, string) {
			return daemon.Post("/api/v1/import?queue="+rig.BOQ, "application/octet-stream", dump)
		})
		s.request("export", count, func() (int, string) { return daemon.Get("/api/v1/export") })
		s.request("list", count, func() (status int, body string) {
			for query := ""; ; {
				var page struct{ Next string }
				if status, body = daemon.Get("/api/v1/messages?limit=1000" + query); json.Unmarshal([]byte(body), &page) != nil || page.Next == "" {
					return status, body
				}
				query = "&after=" + page.Next
			}
		})
		s.request("record-job", count, func() (int, string) {
			return daemon.Post("/api/v1/jobs?state=dead-letter", "application/json", `{"kind": "replay", "all": true}`)
		})
		s.awaitReplay(count)
	})
}

// BenchmarkForms is the same through the dashboard's forms.
func BenchmarkForms(b *testing.B) {
	onEach(b, []int{5000, 50_000}, func(b *testing.B, engine storetest.Engine, count int) {
		s := newSite(b, engine, nil)
		var upload bytes.Buffer
		form := multipart.NewWriter(&upload)
		require.NoError(b, form.WriteField("queue", rig.BOQ))
		file, err := form.CreateFormFile("file", "messages.txt")
		require.NoError(b, err)
		_, _ = file.Write(s.dump(count)) // to memory
		require.NoError(b, form.Close())

		daemon, content := s.Daemon(), upload.String()
		confirm := func(action, fields string) func() (int, string) {
			return func() (int, string) {
				return daemon.Post(fmt.Sprintf("/dashboard/confirm?state=dead-letter&max_id=1000000&confirmed=%d&action=%s", count, action),
					"application/x-www-form-urlencoded", fields)
			}
		}
		s.request("import", count, func() (int, string) { return daemon.Post("/dashboard/import", form.FormDataContentType(), content) })
		s.request("export", count, confirm("export", "format=jsonl"))
		s.request("record-job", count, confirm("replay", ""))
		s.awaitReplay(count)
	})
}

func (s site) awaitReplay(count int) {
	started := time.Now()
	rig.Await(s.b, "the replay has ended", func() bool { return s.MQ.Depth(rig.REQ) == count })
	s.b.ReportMetric(float64(count)/time.Since(started).Seconds(), "replay/s")
}
