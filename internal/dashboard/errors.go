package dashboard

import (
	"context"
	"errors"
	"net/http"

	"boqd/internal/access"
	"boqd/internal/api"
	"boqd/internal/fault"
	"boqd/internal/service"
	"boqd/internal/store"
)

// errorPage has one field set, or none for an address that does not exist.
type errorPage struct {
	Problem *store.RequestError
	Refusal access.Cause
	Fault   *fault.Fault
	// Unsure is for an action that the database failed under, which may have been recorded all the same.
	Unsure bool
}

// handle turns a handler's error into a page that says what to do next.
func (d *Dashboard) handle(serve func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		err := d.withSession(w, r, serve)
		if err == nil || r.Context().Err() != nil {
			return
		}
		p := page{Name: "error"}
		switch problem := problemIn(err); {
		case problem != nil:
			p.Status, p.Content = statusOf(err), errorPage{Problem: problem}
		case errors.Is(err, store.ErrNotFound):
			p.Status, p.Content = http.StatusNotFound, errorPage{}
		default:
			acted := r.Method == http.MethodPost
			p.Status, p.Content = http.StatusServiceUnavailable, errorPage{Fault: fault.Of(err), Unsure: acted}
			if !store.IsDatabaseFault(err) {
				p.Status = http.StatusInternalServerError
			}
			if acted || !store.IsDatabaseFault(err) {
				d.Logger.WarnContext(r.Context(), "request failed", "path", r.URL.Path, "error", err)
			} else {
				p.Refresh = overviewRefresh
			}
		}
		d.render(w, r, p)
	}
}

func (d *Dashboard) withSession(w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter, *http.Request) error) error {
	ctx, cancel := context.WithTimeout(r.Context(), databasePatience)
	defer cancel()
	session, err := d.Service.For(ctx, api.PrincipalOf(ctx))
	if err != nil {
		return err
	}
	choice, err := newChooser(ctx, session, r.URL.Query().Get(queueParam))
	if err != nil {
		return err
	}
	served := context.WithValue(service.NewContext(r.Context(), session), chooserKey{}, choice)
	return serve(w, r.WithContext(served))
}

// problemIn returns the part of an error that is the operator's to mend, or nil.
func problemIn(err error) *store.RequestError {
	problem, _ := errors.AsType[*store.RequestError](err)
	return problem
}

// statusOf is the status of a page that is shown with a problem, or with none.
func statusOf(problem error) int {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](problem); tooLarge {
		return http.StatusRequestEntityTooLarge
	}
	if problem != nil {
		return http.StatusBadRequest
	}
	return http.StatusOK
}

func notFound(http.ResponseWriter, *http.Request) error { return store.ErrNotFound }

func (d *Dashboard) refuse(w http.ResponseWriter, r *http.Request, cause access.Cause) {
	if access.IsAPI(r) {
		api.Refuse(w, r, cause)
		return
	}
	d.render(w, r, page{Name: "error", Status: cause.Status(), Content: errorPage{Refusal: cause}})
}

func (d *Dashboard) loginPage(w http.ResponseWriter, r *http.Request, form access.LoginForm) {
	d.render(w, r, page{Name: "login", Status: form.Problem.Status(), Content: form})
}
