package dashboard

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"boqd/internal/service"
	"boqd/internal/store"
)

const maxGroups = 100

var dimensions = []store.Dimension{store.ByReason, store.ByRule, store.ByType, store.ByApplication}

type listPage struct {
	Name        string // the state's, or "search"
	Filter      store.Filter
	Terms       []term
	Here        address // the first page of this list
	Confirm     address // the confirmation page for the whole filter, less its action
	ShowsQueues bool    // the rows may be of several
	scope
	Count       int
	Counted     bool
	OldestFirst bool
	Actions     []action

	Rows []store.Row
	pager
	NotParked []store.Row // that match a search by identifier, but are in no parked state

	GroupBy store.Dimension
	Groups  []store.Group
}

func (listPage) States() []store.State         { return store.States }
func (listPage) Dimensions() []store.Dimension { return dimensions }

// IsParked reports whether the list's messages have their data stored, and so can be acted on.
func (p listPage) IsParked() bool { return p.Filter.HasOnlyParked() }

// IsUnknown reports whether a search by identifier alone, which looks in every state, has found nothing.
func (p listPage) IsUnknown() bool {
	onlySearch := p.Name == "search" && p.Filter.Search != "" && len(p.Terms) == 1
	return onlySearch && len(p.NotParked) == 0 && p.First.Path == ""
}

// HasReasons is false of a page of messages that were only ever retried.
func (p listPage) HasReasons() bool {
	return slices.ContainsFunc(p.Rows, func(row store.Row) bool { return row.Reason != "" || row.Rule != "" })
}

// GroupsCut reports whether smaller groups may have been left out.
func (p listPage) GroupsCut() bool { return len(p.Groups) == maxGroups }

// list serves the messages of one state or, given none, whatever the filter says.
func (d *Dashboard) list(state store.State) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		query, name := r.URL.Query(), cmp.Or(string(state), "search")
		if state != "" {
			query.Del("state")
		}
		filter, err := service.ParseFilter(query)
		if err != nil {
			return err
		}
		here := d.address("/"+name, query)
		p := listPage{Name: name, Here: here.With(cursorParam, ""), OldestFirst: query.Get("order") == "oldest"}
		p.Terms = termsOf(filter, p.Here, queueParam)
		p.scope = scopeOf(r)
		p.ShowsQueues = p.Narrowed == "" && len(chooserOf(r).Choices) > 1
		filter.State = cmp.Or(state, filter.State)
		p.Filter, p.Confirm, p.GroupBy = filter, d.address("/confirm", service.FilterValues(filter)), store.Dimension(query.Get("group"))
		p.Actions = actionsOn(r, filter.State)
		if err := d.fill(r.Context(), &p, here); err != nil {
			return err
		}
		d.render(w, r, page{Name: "list", Section: name, Content: p})
		return nil
	}
}

func (d *Dashboard) fill(ctx context.Context, p *listPage, here address) (err error) {
	if p.Count, p.Counted, err = service.From(ctx).Count(ctx, p.Filter); err != nil {
		return err
	}
	if f := p.Filter; f.State == "" && f.Search+f.Key != "" {
		anyState := store.Filter{State: store.AllStates, Queue: f.Queue, Search: f.Search, Key: f.Key}
		found, err := service.From(ctx).List(ctx, anyState, store.Paging{Limit: pageSize})
		if err != nil {
			return err
		}
		p.NotParked = slices.DeleteFunc(found.Rows, func(row store.Row) bool {
			return row.State.IsParked() || row.State == store.Recovered && row.HasData
		})
	}
	if p.GroupBy != "" && p.Filter.Text == "" {
		p.Groups, err = service.From(ctx).Groups(ctx, p.Filter, p.GroupBy, maxGroups)
		return err
	}
	found, err := service.From(ctx).List(ctx, p.Filter, store.Paging{After: here.Query.Get(cursorParam), Limit: pageSize, OldestFirst: p.OldestFirst})
	p.GroupBy, p.Rows, p.pager = "", found.Rows, pagerOf(here, found.Next)
	return err
}
