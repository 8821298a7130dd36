package dashboard

import (
	"cmp"
	"fmt"
	"net/http"

	"boqd/internal/fault"
	"boqd/internal/store"
)

const jobRefresh = 1 // seconds

type jobsPage struct {
	Jobs []store.Job
	pager
}

func (d *Dashboard) jobs(w http.ResponseWriter, r *http.Request) (err error) {
	var p jobsPage
	p.Jobs, p.pager, err = pageByID(d.address("/jobs", r.URL.Query()),
		func(before int64, limit int) ([]store.Job, error) { return d.Operator.Jobs(r.Context(), before, limit) },
		func(j store.Job) int64 { return j.ID })
	if err == nil {
		d.render(w, r, page{Name: "jobs", Section: "jobs", Refresh: overviewRefresh, Content: p})
	}
	return err
}

type jobPage struct {
	store.Job
	QueueStatus store.QueueStatus // only while the job is live
	Outcome     store.MemberState // of the members that are listed
	Members     []store.Member
	pager
	CanAct bool
}

// Pending counts the members that have no outcome yet.
func (p jobPage) Pending() int { return max(0, p.Total-p.Done()-p.InDoubt) }

// Fault is what holds the job up, if its status is a fault's kind.
func (p jobPage) Fault() *fault.Fault {
	kind := fault.Kind(p.Status)
	if ofQueue := p.QueueStatus.Fault; p.Status == p.Holdup() || ofQueue != nil && ofQueue.Kind == kind {
		return ofQueue
	}
	return fault.New(kind, cmp.Or(p.Options.To, p.QueueStatus.RequestQueue, p.Queue), nil)
}

// Holdup is the job's status, unless that is a fault.
func (p jobPage) Holdup() store.JobStatus {
	if _, isFault := fault.Wordings[fault.Kind(p.Status)]; isFault {
		return ""
	}
	return p.Status
}

// likeliestOutcome is the outcome whose members someone who opens a job wants to see.
func likeliestOutcome(job store.Job) store.MemberState {
	switch {
	case job.InDoubt > 0:
		return store.InDoubt
	case job.Failed > 0 || job.Kind == store.Import:
		return store.Failed
	}
	return store.Succeeded
}

func (d *Dashboard) job(w http.ResponseWriter, r *http.Request) error {
	job, err := d.Operator.Job(r.Context(), pathID(r))
	if err != nil {
		return err
	}
	query, refresh := r.URL.Query(), 0
	p := jobPage{Job: job, Outcome: cmp.Or(store.MemberState(query.Get("outcome")), likeliestOutcome(job)), CanAct: canAct(r)}
	if !job.Ended() {
		refresh = jobRefresh
		if p.QueueStatus, err = d.Operator.Status(r.Context(), job.QueueID); err != nil {
			return err
		}
	}
	p.Members, p.pager, err = pageByID(d.address(fmt.Sprintf("/jobs/%d", job.ID), query).With("outcome", string(p.Outcome)),
		func(after int64, limit int) ([]store.Member, error) {
			return d.Operator.Members(r.Context(), job, p.Outcome, after, limit)
		},
		store.Member.Place)
	if err == nil {
		d.render(w, r, page{Name: "job", Section: "jobs", Refresh: refresh, Content: p})
	}
	return err
}

func (d *Dashboard) controlJob(w http.ResponseWriter, r *http.Request) error {
	err := readForm(w, r)
	if err != nil {
		return err
	}
	switch ctx, id, action := r.Context(), pathID(r), r.PostFormValue("action"); action {
	case "pause":
		err = d.Operator.PauseJob(ctx, id, actorOf(r))
	case "resume":
		err = d.Operator.ResumeJob(ctx, id, actorOf(r))
	case "cancel":
		err = d.Operator.CancelJob(ctx, id, actorOf(r))
	case "sent", "not-sent":
		err = d.Operator.ResolveJob(ctx, id, action == "sent", actorOf(r))
	default:
		err = store.Invalid("unknown action %q", action)
	}
	if err == nil {
		d.redirectToJob(w, r, pathID(r))
	}
	return err
}

func (d *Dashboard) redirectToJob(w http.ResponseWriter, r *http.Request, id int64) {
	d.redirect(w, r, fmt.Sprintf("/jobs/%d", id))
}
