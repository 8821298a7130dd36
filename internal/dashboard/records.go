package dashboard

import (
	"net/http"

	"boqd/internal/store"
)

type auditPage struct {
	Events []store.Event
	pager
}

func (d *Dashboard) audit(w http.ResponseWriter, r *http.Request) (err error) {
	var p auditPage
	p.Events, p.pager, err = pageByID(d.address("/audit", r.URL.Query()),
		func(before int64, limit int) ([]store.Event, error) {
			return sessionOf(r).Audit(r.Context(), before, limit)
		},
		func(e store.Event) int64 { return e.ID })
	if err == nil {
		d.render(w, r, page{Name: "audit", Section: "audit", Content: p})
	}
	return err
}

func (d *Dashboard) settings(w http.ResponseWriter, r *http.Request) {
	d.render(w, r, page{Name: "settings", Section: "settings", Content: d.Settings.Entries()})
}
