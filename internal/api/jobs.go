package api

import (
	"context"
	"net/http"

	"boqd/internal/service"
	"boqd/internal/store"
)

type newJob struct {
	Remark
	Kind      store.JobKind    `json:"kind" enum:"replay,discard,restore,hold,release"`
	All       bool             `json:"all,omitempty" doc:"Needed, with the state parameter, when nothing else narrows the filter"`
	Options   store.JobOptions `json:"options,omitzero"`
	Confirmed int              `json:"confirmed,omitempty" minimum:"1" doc:"A preview's eligible. With any other number of messages, nothing is done"`
}

type newJobInput struct{ Body newJob }

type jobList struct {
	Jobs []store.Job `json:"jobs"`
}

type memberQuery struct {
	ByID
	PageSize
	State store.MemberState `query:"state" enum:"pending,succeeded,failed,cancelled,in-doubt,skipped,came-back" default:"failed"`
	After int64             `query:"after" minimum:"0" doc:"The last message_id, or an import's last line, of the page before"`
}

type memberList struct {
	Members []store.Member `json:"members"`
}

type jobChange struct {
	ByID
	Body *Remark
}

type finding struct {
	Remark
	Sent bool `json:"sent" doc:"Whether the messages in doubt reached their queue"`
}

type resolveInput struct {
	ByID
	Body finding
}

func (s *server) addJobs() {
	create := filtered(post("/jobs", "createJobs", "Start a job on the messages that match, one for each queue"))
	create.DefaultStatus = http.StatusCreated
	route(s, create, s.createJobs)
	route(s, filtered(post("/jobs/preview", "previewJobs", "Count what a job would take, changing nothing")), s.previewJobs)
	route(s, get("/jobs", "listJobs", "A page of jobs, newest first"), s.listJobs)
	route(s, get("/jobs/{id}", "getJob", "One job and its progress"), s.getJob)
	route(s, get("/jobs/{id}/members", "listMembers", "A page of a job's messages in one state"), s.listMembers)
	route(s, post("/jobs/{id}/pause", "pauseJob", "Stop a job after the batch in hand"), s.changeJob((*service.Session).PauseJob))
	route(s, post("/jobs/{id}/resume", "resumeJob", "Let a paused job go on"), s.changeJob((*service.Session).ResumeJob))
	route(s, post("/jobs/{id}/cancel", "cancelJob", "End a job, leaving the rest of its messages as they are"), s.changeJob((*service.Session).CancelJob))
	route(s, post("/jobs/{id}/resolve", "resolveJob", "Say whether the messages in doubt went out"), s.resolveJob)
}

func (j *newJob) request(ctx context.Context) (service.JobRequest, error) {
	filter, err := filterOf(ctx)
	if err == nil {
		err = service.CheckReach(filter, j.All)
	}
	return service.JobRequest{Kind: j.Kind, Filter: filter, Options: j.Options, All: j.All, Confirmed: j.Confirmed, Note: j.Note}, err
}

func (s *server) previewJobs(ctx context.Context, in *newJobInput) (*reply[store.Preview], error) {
	request, err := in.Body.request(ctx)
	if err != nil {
		return nil, err
	}
	return answer(service.From(ctx).Preview(ctx, request))
}

func (s *server) createJobs(ctx context.Context, in *newJobInput) (*reply[jobList], error) {
	request, err := in.Body.request(ctx)
	if err != nil {
		return nil, err
	}
	jobs, err := service.From(ctx).CreateJobs(ctx, request)
	return answer(jobList{orEmpty(jobs)}, err)
}

func (s *server) listJobs(ctx context.Context, in *newestFirst) (*reply[jobList], error) {
	session, err := in.session(ctx)
	if err != nil {
		return nil, err
	}
	jobs, err := session.Jobs(ctx, in.Before, in.Limit)
	return answer(jobList{orEmpty(jobs)}, err)
}

func (s *server) getJob(ctx context.Context, in *ByID) (*reply[store.Job], error) {
	return answer(service.From(ctx).Job(ctx, in.ID))
}

func (s *server) listMembers(ctx context.Context, in *memberQuery) (*reply[memberList], error) {
	members, err := service.From(ctx).Members(ctx, in.ID, in.State, in.After, in.Limit)
	return answer(memberList{orEmpty(members)}, err)
}

func (s *server) changeJob(act func(*service.Session, context.Context, int64, string) error) func(context.Context, *jobChange) (*reply[store.Job], error) {
	return func(ctx context.Context, in *jobChange) (*reply[store.Job], error) {
		if err := act(service.From(ctx), ctx, in.ID, in.Body.note()); err != nil {
			return nil, err
		}
		return s.getJob(ctx, &in.ByID)
	}
}

func (s *server) resolveJob(ctx context.Context, in *resolveInput) (*reply[store.Job], error) {
	if err := service.From(ctx).ResolveJob(ctx, in.ID, in.Body.Sent, in.Body.Note); err != nil {
		return nil, err
	}
	return s.getJob(ctx, &in.ByID)
}
