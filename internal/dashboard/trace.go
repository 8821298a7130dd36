package dashboard

import (
	"net/http"
	"strings"

	"boqd/internal/service"
	"boqd/internal/store"
)

const storiesPerPage = 20

type tracePage struct {
	Value   string
	Stories []service.Story
	pager
}

func (d *Dashboard) trace(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	var p tracePage
	if value := query.Get("value"); strings.TrimSpace(value) != "" {
		p.Value = value // untrimmed, since a key may start or end with a space
		paging := store.Paging{After: query.Get(cursorParam), Limit: storiesPerPage}
		trace, err := sessionOf(r).Trace(r.Context(), p.Value, query.Get("queue"), paging)
		if err != nil {
			return err
		}
		p.Stories = trace.Messages
		p.pager = pagerOf(d.address("/trace", query), trace.Next)
	}
	d.render(w, r, page{Name: "trace", Section: "trace", Content: p})
	return nil
}
