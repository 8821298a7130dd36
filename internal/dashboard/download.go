package dashboard

import (
	"fmt"
	"io"
	"net/http"
	"strconv"

	"boqd/internal/api"
	"boqd/internal/archive"
	"boqd/internal/message"
	"boqd/internal/store"

	"github.com/go-chi/chi/v5"
)

// download sends a message's exact bytes: its body, or all its data with the MQ headers.
func (d *Dashboard) download(w http.ResponseWriter, r *http.Request) error {
	m, err := sessionOf(r).Data(r.Context(), pathID(r))
	if err != nil {
		return err
	}
	part, data := chi.URLParam(r, "part"), m.Data
	if part == "body" {
		content, _ := message.Parse(m) // what follows an unreadable header counts as body
		data = content.Body
	}
	w.Header().Set("Content-Length", strconv.Itoa(len(data)))
	return api.Attach(w, r, d.Logger, fmt.Sprintf("message-%d-%s.bin", pathID(r), part), "application/octet-stream", func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

func (d *Dashboard) export(w http.ResponseWriter, r *http.Request, filter store.Filter) error {
	format, err := archive.ParseFormat(r.PostFormValue("format"))
	if err != nil {
		return store.Invalid("choose the file's format")
	}
	name := "boqd-" + d.Service.Now().UTC().Format("20060102-150405") + format.Extension()
	return api.Attach(w, r, d.Logger, name, format.ContentType(), func(w io.Writer) error {
		_, err := sessionOf(r).Export(r.Context(), w, format, filter, noteOf(r))
		return err
	})
}
