package dashboard

import (
	"context"
	"net/http"
	"net/url"

	"boqd/internal/service"
	"boqd/internal/store"
)

// queueParam narrows a page. It is kept in links and not in a cookie, so that an address means the same to everyone.
const queueParam = "queue"

// scope is the queue that the viewer has narrowed the pages to.
type scope struct {
	Narrowed string // QUEUE@QMGR, or empty for all queues
}

// Keep is the query that carries the choice to another page.
func (s scope) Keep() string {
	if s.Narrowed == "" {
		return ""
	}
	return "?" + url.Values{queueParam: {s.Narrowed}}.Encode()
}

// chooser is the choice of queue, which pages offer at their top.
type chooser struct {
	scope
	Choices []store.QueueRef
}

type chooserKey struct{}

// newChooser offers the queues that the session can see.
func newChooser(ctx context.Context, session *service.Session, chosen string) (chooser, error) {
	queues, err := session.QueueRefs(ctx)
	c := chooser{Choices: queues}
	for _, q := range queues {
		if chosen == q.FullName() || chosen == q.Queue {
			c.Narrowed = q.FullName()
		}
	}
	return c, err
}

// chooserOf is empty on the login page and on an error's.
func chooserOf(r *http.Request) chooser {
	c, _ := r.Context().Value(chooserKey{}).(chooser)
	return c
}

func scopeOf(r *http.Request) scope { return chooserOf(r).scope }

// narrowedSession sees only the queue in the request's address, if that names one.
func narrowedSession(r *http.Request) (*service.Session, error) {
	return sessionOf(r).Only(r.Context(), r.URL.Query().Get(queueParam))
}

// allQueues is where choosing another queue leads, less that choice: the same view or,
// from the page of one message or job, the list that it belongs to.
func (d *Dashboard) allQueues(r *http.Request, p page) address {
	path := "/" + p.Section
	switch p.Name {
	case "overview":
		path = ""
	case "message", "job":
		return d.address(path, nil)
	}
	return d.address(path, r.URL.Query()).With(queueParam, "").With(cursorParam, "")
}
