package dashboard

import (
	"bytes"
	"fmt"
	"net/http"
	"time"

	"boqd/internal/archive"
	"boqd/internal/message"
	"boqd/internal/store"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
)

func attach(w http.ResponseWriter, name, contentType string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Disposition", `attachment; filename="`+name+`"`)
}

// download sends a message's exact bytes: its body, or all its data with the MQ headers.
func (d *Dashboard) download(w http.ResponseWriter, r *http.Request) error {
	m, err := d.Operator.Message(r.Context(), pathID(r))
	if err != nil {
		return err
	}
	part, data := chi.URLParam(r, "part"), m.Data
	if part == "body" {
		content, _ := message.Parse(m) // what follows an unreadable header counts as body
		data = content.Body
	}
	attach(w, fmt.Sprintf("message-%d-%s.bin", pathID(r), part), "application/octet-stream")
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	return nil
}

func (d *Dashboard) export(w http.ResponseWriter, r *http.Request, filter store.Filter) error {
	format, err := archive.ParseFormat(r.PostFormValue("format"))
	if err != nil {
		return store.Invalid("choose the file's format")
	}
	attach(w, "boqd-"+d.Operator.Now().UTC().Format("20060102-150405")+format.Extension(), format.ContentType())
	sent := middleware.NewWrapResponseWriter(w, r.ProtoMajor)
	if _, err = d.Operator.Export(r.Context(), sent, format, filter, actorOf(r)); err == nil {
		return nil
	}
	if sent.Status() == 0 {
		w.Header().Del("Content-Disposition")
		return err
	}
	// Ending the response in good order would pass half a file off as a whole one.
	d.Logger.WarnContext(r.Context(), "export broke off", "error", err)
	panic(http.ErrAbortHandler)
}
