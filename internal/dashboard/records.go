package dashboard

import (
	"net/http"

	"boqd/internal/service"
	"boqd/internal/store"
)

type auditPage struct {
	Events []store.Event
	pager
	scope
}

func (d *Dashboard) audit(w http.ResponseWriter, r *http.Request) error {
	session, err := narrowedSession(r)
	if err != nil {
		return err
	}
	p := auditPage{scope: scopeOf(r)}
	p.Events, p.pager, err = pageByID(d.address("/audit", r.URL.Query()),
		func(before int64, limit int) ([]store.Event, error) { return session.Audit(r.Context(), before, limit) },
		func(e store.Event) int64 { return e.ID })
	if err == nil {
		d.render(w, r, page{Name: "audit", Section: "audit", Content: p})
	}
	return err
}

type settingsPage struct {
	service.QueueSettings
	scope
	HasQueues bool // this instance's settings list several
}

// settings shows this instance's own also while the database is down, since they may be the cause.
func (d *Dashboard) settings(w http.ResponseWriter, r *http.Request) {
	if r.URL.Query().Get(queueParam) != "" {
		d.handle(d.chosenSettings)(w, r)
	} else if d.withSession(w, r, d.chosenSettings) != nil {
		d.showSettings(w, r, service.QueueSettings{Entries: d.Settings.Entries()})
	}
}

func (d *Dashboard) chosenSettings(w http.ResponseWriter, r *http.Request) error {
	settings, err := sessionOf(r).SettingsOf(r.Context(), r.URL.Query().Get(queueParam), d.Settings)
	if err == nil {
		d.showSettings(w, r, settings)
	}
	return err
}

func (d *Dashboard) showSettings(w http.ResponseWriter, r *http.Request, settings service.QueueSettings) {
	p := settingsPage{QueueSettings: settings, scope: scopeOf(r), HasQueues: len(d.Settings.Queues) > 0}
	d.render(w, r, page{Name: "settings", Section: "settings", Content: p})
}
