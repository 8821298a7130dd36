package dashboard

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"boqd/internal/service"
	"boqd/internal/store"
)

// confirmPage stands between every action and its messages, whether one, some or all of a list.
type confirmPage struct {
	Action action
	Filter store.Filter
	store.Preview
	scope
	Replay  replayForm
	Terms   []term
	Submit  address // has the filter, pinned to the messages that were counted
	Back    address
	Note    string
	Problem *store.RequestError
	// Shown is the count that the operator confirmed, if the messages have changed since and nothing was done.
	Shown int
}

// Skipped counts the messages that match but cannot take the action.
func (p confirmPage) Skipped() int { return p.Matched - p.Eligible }

// OnlyCSV reports whether the messages may lack their data.
func (p confirmPage) OnlyCSV() bool { return !p.Filter.HasOnlyParked() }

func (confirmPage) DefaultTrialWait() int { return store.DefaultTrialWait }
func (confirmPage) MaxUnitOfWork() int    { return store.MaxUnitOfWork }

func requestIn(r *http.Request) (p confirmPage, err error) {
	query := r.URL.Query()
	p.Action = actionIn(r)
	if p.Filter, err = service.ParseFilter(query); err != nil {
		return p, err
	}
	// With no id, the filter would stand for every message.
	if query.Has("ticked") && len(p.Filter.IDs) == 0 {
		return p, store.Invalid("tick at least one message first")
	}
	return p, nil
}

func (d *Dashboard) confirm(w http.ResponseWriter, r *http.Request) error {
	p, err := requestIn(r)
	if err != nil {
		return err
	}
	return d.showConfirmation(w, r, p, nil)
}

func (d *Dashboard) showConfirmation(w http.ResponseWriter, r *http.Request, p confirmPage, problem error) (err error) {
	if err := p.count(r); err != nil {
		return err
	}
	queues, err := queuesOf(r, p.Filter)
	if err != nil {
		return err
	}
	p.scope = scopeOf(r)
	p.Replay.offer(queues...)
	p.Replay.WithExpiry = p.WithExpiry
	p.Replay.Homes = p.Destinations
	p.Problem = problemIn(problem)
	p.Terms = termsOf(p.Filter, address{}, "max_id")
	p.Back = d.listOf(p.Filter)
	p.Filter.MaxID = p.MaxID
	p.Submit = d.address("/confirm", service.FilterValues(p.Filter)).With("action", string(p.Action)).With("confirmed", strconv.Itoa(p.Eligible))
	d.render(w, r, page{Name: "confirm", Section: string(p.Filter.State), Status: statusOf(problem), Content: p})
	return nil
}

// queuesOf returns the queues that a filter can reach. One message has one queue, even if the filter names none.
func queuesOf(r *http.Request, f store.Filter) ([]store.Queue, error) {
	if len(f.IDs) == 1 {
		found, err := sessionOf(r).List(r.Context(), store.Filter{IDs: f.IDs}, store.Paging{})
		if err != nil || len(found.Rows) == 0 {
			return nil, err
		}
		f.Queue = found.Rows[0].FullName()
	}
	session, err := sessionOf(r).Only(r.Context(), f.Queue)
	if err != nil {
		return nil, err
	}
	return session.Queues(r.Context())
}

// count keeps to the messages that were confirmed, so that a mistake in the form does not widen the action.
// If those have changed, the operator is asked again, about all that match now.
func (p *confirmPage) count(r *http.Request) (err error) {
	if p.Preview, err = preview(r, p.Action, p.Filter); err != nil {
		return err
	}
	confirmed := confirmedIn(r)
	if confirmed <= 0 || confirmed == p.Eligible {
		return nil
	}
	if r.Method == http.MethodPost && p.Action != export {
		p.Shown = confirmed
	}
	if p.Filter.IsPinned() {
		p.Filter.MaxID = 0
		p.Preview, err = preview(r, p.Action, p.Filter)
	}
	return err
}

func confirmedIn(r *http.Request) int { return int(idIn(r.URL.Query().Get("confirmed"))) }

func preview(r *http.Request, a action, f store.Filter) (store.Preview, error) {
	if a == export {
		return sessionOf(r).PreviewExport(r.Context(), f)
	}
	return sessionOf(r).Preview(r.Context(), service.JobRequest{Kind: store.JobKind(a), Filter: f})
}

// listOf is the page that shows a filter's messages.
func (d *Dashboard) listOf(f store.Filter) address {
	if len(f.IDs) == 1 {
		return d.address(fmt.Sprintf("/messages/%d", f.IDs[0]), nil).With(queueParam, f.Queue)
	}
	f.IDs = nil
	f.MaxID = 0
	if slices.Contains(store.States, f.State) {
		return d.address("/"+string(f.State), service.FilterValues(f)).With("state", "")
	}
	return d.address("/search", service.FilterValues(f))
}

func (d *Dashboard) act(w http.ResponseWriter, r *http.Request) error {
	p, err := requestIn(r)
	if err == nil {
		err = readForm(w, r)
	}
	if err != nil {
		return err
	}
	p.Note = noteOf(r)
	if p.Replay.Options, err = jobOptionsIn(r); err == nil {
		err = d.carryOut(w, r, p)
	}
	if problemIn(err) != nil {
		return d.showConfirmation(w, r, p, err)
	}
	return err
}

func (d *Dashboard) carryOut(w http.ResponseWriter, r *http.Request, p confirmPage) error {
	if p.Action == export {
		return d.export(w, r, p.Filter)
	}
	confirmed := confirmedIn(r)
	if p.Filter.MaxID == 0 || confirmed <= 0 {
		return store.Invalid("check the count, then confirm")
	}
	jobs, err := sessionOf(r).CreateJobs(r.Context(), service.JobRequest{
		Kind: store.JobKind(p.Action), Filter: p.Filter, Options: p.Replay.Options, Confirmed: confirmed, Note: p.Note,
	})
	switch {
	case err != nil:
		return err
	case len(jobs) == 1:
		d.redirectToJob(w, r, jobs[0].ID)
	default:
		d.redirect(w, r, "/jobs")
	}
	return nil
}
