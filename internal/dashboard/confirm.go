package dashboard

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"boqd/internal/operate"
	"boqd/internal/store"
)

// confirmPage stands between every action and its messages, whether one, some or all of a list.
type confirmPage struct {
	Action action
	Filter store.Filter
	store.Preview
	Replay  replayForm
	Terms   []term
	Submit  address // has the filter, pinned to the messages that were counted
	Back    address
	Note    string
	Problem *store.RequestError
}

// Skipped counts the messages that match but cannot take the action.
func (p confirmPage) Skipped() int { return p.Matched - p.Eligible }

func (confirmPage) DefaultTrialWait() int { return store.DefaultTrialWait }
func (confirmPage) MaxUnitOfWork() int    { return store.MaxUnitOfWork }

func requestIn(r *http.Request) (p confirmPage, err error) {
	query := r.URL.Query()
	p.Action = actionIn(r)
	if p.Filter, err = operate.ParseFilter(query); err != nil {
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
	if p.Preview, err = d.preview(r.Context(), p.Action, p.Filter); err != nil {
		return err
	}
	statuses, err := d.Operator.Overview(r.Context())
	if err != nil {
		return err
	}
	var queues []store.Queue
	for _, q := range statuses {
		if slices.Contains([]string{"", q.Queue.Queue, q.FullName()}, p.Filter.Queue) {
			queues = append(queues, q.Queue)
		}
	}
	p.Replay.offer(queues...)
	p.Replay.WithExpiry, p.Problem = p.WithExpiry, problemIn(problem)
	p.Terms, p.Back = termsOf(p.Filter, address{}, "max_id"), d.listOf(p.Filter)
	p.Filter.MaxID = p.MaxID
	p.Submit = d.address("/confirm", operate.FilterValues(p.Filter)).With("action", string(p.Action))
	d.render(w, r, page{Name: "confirm", Section: string(p.Filter.State), Status: statusOf(problem), Content: p})
	return nil
}

func (d *Dashboard) preview(ctx context.Context, a action, f store.Filter) (p store.Preview, err error) {
	switch {
	case a != export:
		return d.Operator.Preview(ctx, store.JobRequest{Kind: store.JobKind(a), Filter: f})
	case f.State == store.Waiting:
		var groups []store.Group // every waiting key is in one, and rules are few
		groups, err = d.Operator.Groups(ctx, f, store.ByRule, store.MaxIDs)
		for _, group := range groups {
			p.Matched += group.Messages
		}
	default:
		// A hold matches the same rows as an export: those of the list.
		p, err = d.Operator.Preview(ctx, store.JobRequest{Kind: store.Hold, Filter: f})
	}
	p.Eligible = p.Matched
	return p, err
}

// listOf is the page that shows a filter's messages.
func (d *Dashboard) listOf(f store.Filter) address {
	if len(f.IDs) == 1 {
		return d.address(fmt.Sprintf("/messages/%d", f.IDs[0]), nil)
	}
	f.IDs, f.MaxID = nil, 0
	if slices.Contains(listedStates, f.State) {
		return d.address("/"+string(f.State), operate.FilterValues(f)).With("state", "")
	}
	return d.address("/search", operate.FilterValues(f))
}

func (d *Dashboard) act(w http.ResponseWriter, r *http.Request) error {
	p, err := requestIn(r)
	if err == nil {
		err = readForm(w, r)
	}
	if err != nil {
		return err
	}
	p.Note = actorOf(r).Note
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
	if p.Filter.MaxID == 0 {
		return store.Invalid("check the count, then confirm")
	}
	jobs, err := d.Operator.CreateJobs(r.Context(), store.JobRequest{
		Kind: store.JobKind(p.Action), Filter: p.Filter, Options: p.Replay.Options, By: actorOf(r),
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
