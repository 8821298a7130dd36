package dashboard

import (
	"cmp"
	"context"
	"net/http"

	"boqd/internal/operate"
	"boqd/internal/store"
)

const maxGroups = 100

var (
	listedStates = []store.State{store.Waiting, store.Poison, store.DeadLetter, store.Replayed, store.Discarded}
	dimensions   = []store.Dimension{store.ByReason, store.ByRule, store.ByType, store.ByApplication}
)

type listPage struct {
	Name        string // the state's, or "search"
	Filter      store.Filter
	Terms       []term
	Here        address // the first page of this list
	Confirm     address // the confirmation page for the whole filter, less its action
	Queues      []store.QueueStatus
	Count       int
	Counted     bool
	OldestFirst bool
	Actions     []action

	Rows []store.Row
	pager
	AlsoWaiting int // keys that match a search among parked messages, but are still on the queue

	GroupBy store.Dimension
	Groups  []store.Group
}

func (listPage) States() []store.State         { return listedStates }
func (listPage) Dimensions() []store.Dimension { return dimensions }

// IsWaiting reports whether the rows are keys on the queue, which have no page and cannot be acted on.
func (p listPage) IsWaiting() bool { return p.Filter.State == store.Waiting }

// GroupsCut reports whether smaller groups may have been left out.
func (p listPage) GroupsCut() bool { return len(p.Groups) == maxGroups }

// list serves the messages of one state or, given none, whatever the filter says.
func (d *Dashboard) list(state store.State) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		query, name := r.URL.Query(), cmp.Or(string(state), "search")
		if state != "" {
			query.Del("state")
		}
		filter, err := operate.ParseFilter(query)
		if err != nil {
			return err
		}
		here := d.address("/"+name, query)
		p := listPage{Name: name, Here: here.With(cursorParam, ""), OldestFirst: query.Get("order") == "oldest"}
		p.Terms = termsOf(filter, p.Here)
		filter.State = cmp.Or(state, filter.State)
		p.Filter, p.Confirm, p.GroupBy = filter, d.address("/confirm", operate.FilterValues(filter)), store.Dimension(query.Get("group"))
		p.Actions = actionsOn(r, filter.State)
		if err := d.fill(r.Context(), &p, here); err != nil {
			return err
		}
		d.render(w, r, page{Name: "list", Section: name, Content: p})
		return nil
	}
}

func (d *Dashboard) fill(ctx context.Context, p *listPage, here address) (err error) {
	if p.Queues, err = d.Operator.Overview(ctx); err != nil {
		return err
	}
	if p.Count, p.Counted, err = d.Operator.Count(ctx, p.Filter); err != nil {
		return err
	}
	if f := p.Filter; !p.IsWaiting() && p.Name == "search" && f.Search+f.Key != "" {
		waiting := store.Filter{State: store.Waiting, Queue: f.Queue, Search: f.Search, Key: f.Key}
		found, err := d.Operator.List(ctx, waiting, store.Paging{Limit: store.MaxUnitOfWork})
		if err != nil {
			return err
		}
		p.AlsoWaiting = len(found.Rows)
	}
	if p.GroupBy != "" && p.Filter.Text == "" {
		p.Groups, err = d.Operator.Groups(ctx, p.Filter, p.GroupBy, maxGroups)
		return err
	}
	found, err := d.Operator.List(ctx, p.Filter, store.Paging{After: here.Query.Get(cursorParam), Limit: pageSize, OldestFirst: p.OldestFirst})
	p.GroupBy, p.Rows, p.pager = "", found.Rows, pagerOf(here, found.Next)
	return err
}
