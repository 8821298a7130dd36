package service

import (
	"context"

	"boqd/internal/store"
)

// JobRequest asks for something to be done to the messages that match a filter.
type JobRequest struct {
	Kind    store.JobKind
	Filter  store.Filter
	Options store.JobOptions
	// All says that a filter which narrows nothing but the state is meant.
	All bool
	// Confirmed, unless 0, is the count that a preview gave. The job is refused if it would take any other number.
	Confirmed int
	Note      string
}

func (s *Session) storeRequest(r JobRequest) store.JobRequest {
	return store.JobRequest{Kind: r.Kind, Filter: r.Filter, Options: r.Options, Confirmed: r.Confirmed, By: s.actor(r.Note)}
}

// Preview counts what a job would take, and where it would send it. It changes nothing.
func (s *Session) Preview(ctx context.Context, r JobRequest) (store.Preview, error) {
	return s.db.Preview(ctx, s.storeRequest(r))
}

// CreateJobs starts a job for each queue that has eligible messages.
func (s *Session) CreateJobs(ctx context.Context, r JobRequest) (jobs []store.Job, err error) {
	// A count that was confirmed says as clearly as All what is meant.
	if r.Confirmed == 0 {
		if err := CheckReach(r.Filter, r.All); err != nil {
			return nil, err
		}
	}
	err = s.act(r.Note, func(store.Actor) error {
		jobs, err = s.db.CreateJobs(ctx, s.storeRequest(r))
		return err
	})
	return jobs, err
}

// Job returns one job.
func (s *Session) Job(ctx context.Context, id int64) (store.Job, error) { return s.db.Job(ctx, id) }

// FollowJob is Job for a caller that waits for it. With no daemon left to do so, it would otherwise never end or time out.
func (s *Session) FollowJob(ctx context.Context, id int64) (store.Job, error) {
	if err := s.db.Coordinate(ctx); err != nil {
		return store.Job{}, err
	}
	return s.db.Job(ctx, id)
}

// Jobs returns jobs newest first, starting below the id before; 0 starts at the newest.
func (s *Session) Jobs(ctx context.Context, before int64, limit int) ([]store.Job, error) {
	return s.db.Jobs(ctx, before, limit)
}

// LiveJobs returns the jobs that have not ended, oldest first.
func (s *Session) LiveJobs(ctx context.Context) ([]store.Job, error) { return s.db.LiveJobs(ctx) }

// Members returns a job's members in one state, starting after a Place.
func (s *Session) Members(ctx context.Context, jobID int64, state store.MemberState, after int64, limit int) ([]store.Member, error) {
	job, err := s.db.Job(ctx, jobID)
	if err != nil {
		return nil, err
	}
	return s.db.Members(ctx, job, state, after, limit)
}

// PauseJob stops a running job after the batch in hand.
func (s *Session) PauseJob(ctx context.Context, id int64, note string) error {
	return s.act(note, func(by store.Actor) error { return s.db.PauseJob(ctx, id, by) })
}

// ResumeJob lets a paused job go on.
func (s *Session) ResumeJob(ctx context.Context, id int64, note string) error {
	return s.act(note, func(by store.Actor) error { return s.db.ResumeJob(ctx, id, by) })
}

// CancelJob leaves the rest of a job's messages as they are.
func (s *Session) CancelJob(ctx context.Context, id int64, note string) error {
	return s.act(note, func(by store.Actor) error { return s.db.CancelJob(ctx, id, by) })
}

// ResolveJob records whether a job's in-doubt messages reached their queue.
func (s *Session) ResolveJob(ctx context.Context, id int64, sent bool, note string) error {
	return s.act(note, func(by store.Actor) error { return s.db.ResolveJob(ctx, id, sent, by) })
}
