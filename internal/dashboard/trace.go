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
	Stories []story
	pager
	scope
}

// story is a message's history on a page.
type story struct {
	service.Story
	scope
}

func (d *Dashboard) trace(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	p := tracePage{scope: scopeOf(r)}
	if value := query.Get("value"); strings.TrimSpace(value) != "" {
		p.Value = value // untrimmed, since a key may start or end with a space
		paging := store.Paging{After: query.Get(cursorParam), Limit: storiesPerPage}
		trace, err := sessionOf(r).Trace(r.Context(), p.Value, query.Get(queueParam), paging)
		if err != nil {
			return err
		}
		for _, found := range trace.Messages {
			p.Stories = append(p.Stories, story{found, p.scope})
		}
		p.pager = pagerOf(d.address("/trace", query), trace.Next)
	}
	d.render(w, r, page{Name: "trace", Section: "trace", Content: p})
	return nil
}
