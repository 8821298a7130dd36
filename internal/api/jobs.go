package api

import (
	"context"
	"net/http"

	"boqd/internal/operate"
	"boqd/internal/store"
)

type newJob struct {
	Remark
	Kind    store.JobKind    `json:"kind" enum:"replay,discard,restore,hold,release"`
	All     bool             `json:"all,omitempty" doc:"Needed, with the state parameter, when nothing else narrows the filter"`
	Options store.JobOptions `json:"options,omitzero"`
}

type newJobInput struct{ Body newJob }

type jobList struct {
	Jobs []store.Job `json:"jobs"`
}

type memberQuery struct {
	ByID
	PageSize
	State store.MemberState `query:"state" enum:"pending,succeeded,failed,cancelled,in-doubt" default:"failed"`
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
	route(s, post("/jobs/{id}/pause", "pauseJob", "Stop a job after the batch in hand"), s.changeJob(s.PauseJob))
	route(s, post("/jobs/{id}/resume", "resumeJob", "Let a paused job go on"), s.changeJob(s.ResumeJob))
	route(s, post("/jobs/{id}/cancel", "cancelJob", "End a job, leaving the rest of its messages as they are"), s.changeJob(s.CancelJob))
	route(s, post("/jobs/{id}/resolve", "resolveJob", "Say whether the messages in doubt went out"), s.resolveJob)
}

func (j *newJob) request(ctx context.Context) (store.JobRequest, error) {
	filter, err := filterOf(ctx)
	if err == nil {
		err = operate.CheckReach(filter, j.All)
	}
	return store.JobRequest{Kind: j.Kind, Filter: filter, Options: j.Options, By: j.by(ctx)}, err
}

func (s *server) previewJobs(ctx context.Context, in *newJobInput) (*reply[store.Preview], error) {
	request, err := in.Body.request(ctx)
	if err != nil {
		return nil, err
	}
	return answer(s.Preview(ctx, request))
}

func (s *server) createJobs(ctx context.Context, in *newJobInput) (*reply[jobList], error) {
	request, err := in.Body.request(ctx)
	if err != nil {
		return nil, err
	}
	jobs, err := s.CreateJobs(ctx, request)
	return answer(jobList{orEmpty(jobs)}, err)
}

func (s *server) listJobs(ctx context.Context, in *newestFirst) (*reply[jobList], error) {
	jobs, err := s.Jobs(ctx, in.Before, in.Limit)
	return answer(jobList{orEmpty(jobs)}, err)
}

func (s *server) getJob(ctx context.Context, in *ByID) (*reply[store.Job], error) {
	return answer(s.Job(ctx, in.ID))
}

func (s *server) listMembers(ctx context.Context, in *memberQuery) (*reply[memberList], error) {
	job, err := s.Job(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	members, err := s.Members(ctx, job, in.State, in.After, in.Limit)
	return answer(memberList{orEmpty(members)}, err)
}

func (s *server) changeJob(act func(context.Context, int64, store.Actor) error) func(context.Context, *jobChange) (*reply[store.Job], error) {
	return func(ctx context.Context, in *jobChange) (*reply[store.Job], error) {
		if err := act(ctx, in.ID, in.Body.by(ctx)); err != nil {
			return nil, err
		}
		return s.getJob(ctx, &in.ByID)
	}
}

func (s *server) resolveJob(ctx context.Context, in *resolveInput) (*reply[store.Job], error) {
	if err := s.ResolveJob(ctx, in.ID, in.Body.Sent, in.Body.by(ctx)); err != nil {
		return nil, err
	}
	return s.getJob(ctx, &in.ByID)
}
