// Package dashboard serves the operator's pages, and mounts the API behind the same guard.
// Pages only read forms and word results: every operation is the service's.
package dashboard

import (
	"log/slog"
	"net/http"

	"boqd/internal/access"
	"boqd/internal/api"
	"boqd/internal/config"
	"boqd/internal/service"
	"boqd/internal/store"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
)

const root = "/dashboard"

// Options are what a Dashboard needs. Settings.Dashboard.Listen must be the address that is really served.
type Options struct {
	Service  *service.Service
	Settings config.Settings
	Logger   *slog.Logger
	// Simulated makes every page say that the queue manager is not a real one.
	Simulated bool
}

// Dashboard is the pages and the API of one daemon.
type Dashboard struct {
	Options
	guard     *access.Guard
	languages []*language
}

// New prepares the pages. It does not touch the database, which may be down.
func New(options Options) (*Dashboard, error) {
	d := &Dashboard{Options: options}
	var err error
	d.guard, err = access.New(access.Options{
		Settings:   options.Settings.Dashboard,
		SessionKey: options.Service.SessionKey,
		Refuse:     d.refuse,
		LoginPage:  d.loginPage,
		Logger:     options.Logger,
	})
	if err != nil {
		return nil, err
	}
	d.languages, err = loadLanguages(d.guard.Prefix() + root)
	return d, err
}

// Closed reports whether every page is refused for want of a login.
func (d *Dashboard) Closed() bool { return d.guard.Closed() }

// Handler serves the pages and the API. The public handlers, by path, are served to anyone.
func (d *Dashboard) Handler(public map[string]http.Handler) http.Handler {
	router := chi.NewRouter()
	for path, handler := range public {
		router.Handle(path, handler)
	}
	router.Handle(root+"/static/{name}", d.guard.Public(http.HandlerFunc(serveStatic)))
	router.Handle("/*", d.rememberChoices(d.guard.Protect(d.protected())))
	return d.guard.StripPrefix(router)
}

func (d *Dashboard) protected() http.Handler {
	router := chi.NewRouter()
	router.NotFound(d.handle(notFound))
	router.MethodNotAllowed(d.handle(notFound))
	router.Handle("/", http.RedirectHandler(d.guard.Prefix()+root, http.StatusSeeOther))
	router.Handle("/api/v1/*", api.New(d.Service, d.Settings, d.guard, d.Logger))
	router.Route(root, func(pages chi.Router) {
		pages.Use(middleware.GetHead)
		pages.Get("/", d.handle(d.overview))
		for _, state := range store.States {
			pages.Get("/"+string(state), d.handle(d.list(state)))
		}
		pages.Get("/search", d.handle(d.list("")))
		pages.Get("/trace", d.handle(d.trace))
		pages.Get("/messages/{id}", d.handle(d.message))
		pages.Get("/messages/{id}/{part:(body|data)}", d.handle(d.download))
		pages.Get("/jobs", d.handle(d.jobs))
		pages.Get("/jobs/{id}", d.handle(d.job))
		pages.Get("/audit", d.handle(d.audit))
		pages.Get("/settings", d.settings)
		pages.With(d.guardAction).Get("/confirm", d.handle(d.confirm))
		pages.With(d.guardAction).Post("/confirm", d.handle(d.act))

		acts := pages.With(d.guard.RequireOperator)
		acts.Post("/queues", d.handle(d.controlQueue))
		acts.Get("/messages/{id}/edit", d.handle(d.edit))
		acts.Post("/messages/{id}/edit", d.handle(d.edit))
		acts.Post("/jobs/{id}", d.handle(d.controlJob))
		acts.Get("/import", d.handle(d.importForm))
		acts.Post("/import", d.handle(d.importFile))
	})
	return router
}

// redirect keeps the choice of queue.
func (d *Dashboard) redirect(w http.ResponseWriter, r *http.Request, path string) {
	http.Redirect(w, r, d.guard.Prefix()+root+path+scopeOf(r).Keep(), http.StatusSeeOther)
}
