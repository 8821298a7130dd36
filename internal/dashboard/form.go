package dashboard

import (
	"errors"
	"net/http"
	"strconv"
	"strings"

	"boqd/internal/access"
	"boqd/internal/service"
	"boqd/internal/store"

	"github.com/go-chi/chi/v5"
)

const (
	// maxFormBytes has room for the largest body that can be edited, in which a byte may take nine to post.
	maxFormBytes   = 4 << 20
	maxUploadBytes = 256 << 20
)

func readForm(w http.ResponseWriter, r *http.Request) error {
	return readBody(w, r, maxFormBytes, r.ParseForm)
}

func readBody(w http.ResponseWriter, r *http.Request, limit int64, parse func() error) error {
	var err error = &http.MaxBytesError{Limit: limit}
	if r.ContentLength <= limit {
		r.Body = http.MaxBytesReader(w, r.Body, limit)
		err = parse()
	}
	switch statusOf(err) {
	case http.StatusOK:
		return nil
	case http.StatusRequestEntityTooLarge:
		return errors.Join(store.Invalid("this form takes at most %d MiB", limit>>20), err)
	}
	return store.Invalid("the form cannot be read: %s", err)
}

func noteOf(r *http.Request) string { return strings.TrimSpace(r.PostFormValue("note")) }

// sessionOf is all that a page can see and do.
func sessionOf(r *http.Request) *service.Session { return service.From(r.Context()) }

func canAct(r *http.Request) bool { return access.IdentityFrom(r.Context()).IsOperator() }

// pathID is 0, which no row has, for anything but a number.
func pathID(r *http.Request) int64 { return idIn(chi.URLParam(r, "id")) }

func idIn(text string) int64 {
	id, _ := strconv.ParseInt(text, 10, 64)
	return id
}
