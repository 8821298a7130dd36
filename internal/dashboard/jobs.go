package dashboard

import (
	"cmp"
	"fmt"
	"net/http"
	"time"

	"boqd/internal/fault"
	"boqd/internal/service"
	"boqd/internal/store"
)

const (
	jobRefresh = 1 // seconds
	// returnsWatched is how long the page of an ended replay keeps looking for messages that come back.
	returnsWatched = time.Hour
)

type jobsPage struct {
	Jobs []store.Job
	pager
	scope
}

func (d *Dashboard) jobs(w http.ResponseWriter, r *http.Request) error {
	session, err := narrowedSession(r)
	if err != nil {
		return err
	}
	p := jobsPage{scope: scopeOf(r)}
	p.Jobs, p.pager, err = pageByID(d.address("/jobs", r.URL.Query()),
		func(before int64, limit int) ([]store.Job, error) {
			return session.Jobs(r.Context(), before, limit)
		},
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
	scope
	CanAct bool
	Here   address // the first page of the members
}

// member is one of a job's messages on a page.
type member struct {
	store.Member
	scope
}

// Listed is Members, with links that keep the choice of queue.
func (p jobPage) Listed() []member {
	listed := make([]member, len(p.Members))
	for i, m := range p.Members {
		listed[i] = member{m, p.scope}
	}
	return listed
}

// Fault is what holds the job up, if its status is a fault's kind.
func (p jobPage) Fault() *fault.Fault {
	kind := fault.Kind(p.Status)
	if ofQueue := p.QueueStatus.Fault; p.Status == p.Holdup() || ofQueue != nil && ofQueue.Kind == kind {
		return ofQueue
	}
	return fault.New(kind, cmp.Or(p.StatusQueue, p.Options.To, p.QueueStatus.RequestQueue, p.Queue), nil)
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
	case job.CameBack > 0:
		return store.CameBackMembers
	}
	return store.Succeeded
}

func refreshOf(job store.Job, now time.Time) (seconds int) {
	switch {
	case !job.Ended():
		return jobRefresh
	case job.NotBack > 0 && now.Sub(job.FinishedAt) < returnsWatched:
		return overviewRefresh
	}
	return 0
}

func (d *Dashboard) job(w http.ResponseWriter, r *http.Request) error {
	job, err := sessionOf(r).Job(r.Context(), pathID(r))
	if err != nil {
		return err
	}
	query := r.URL.Query()
	p := jobPage{Job: job, Outcome: cmp.Or(store.MemberState(query.Get("outcome")), likeliestOutcome(job)), CanAct: canAct(r)}
	p.scope = scopeOf(r)
	p.Here = address{Query: query}.With(cursorParam, "")
	if !job.Ended() {
		if p.QueueStatus, err = sessionOf(r).Status(r.Context(), job.FullName()); err != nil {
			return err
		}
	}
	p.Members, p.pager, err = pageByID(d.address(fmt.Sprintf("/jobs/%d", job.ID), query).With("outcome", string(p.Outcome)),
		func(after int64, limit int) ([]store.Member, error) {
			return sessionOf(r).Members(r.Context(), job.ID, p.Outcome, after, limit)
		},
		store.Member.Place)
	if err == nil {
		d.render(w, r, page{Name: "job", Section: "jobs", Refresh: refreshOf(job, d.Service.Now()), Content: p})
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
		err = service.From(ctx).PauseJob(ctx, id, noteOf(r))
	case "resume":
		err = service.From(ctx).ResumeJob(ctx, id, noteOf(r))
	case "cancel":
		err = service.From(ctx).CancelJob(ctx, id, noteOf(r))
	case "sent", "not-sent":
		err = service.From(ctx).ResolveJob(ctx, id, action == "sent", noteOf(r))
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
