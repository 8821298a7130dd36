package api

import (
	"context"
	"time"

	"boqd/internal/service"
	"boqd/internal/store"
)

// ByQueue is the path of one queue.
type ByQueue struct {
	Queue string `path:"queue" doc:"QUEUE or QUEUE@QMGR"`
}

type queueList struct {
	Queues []store.QueueStatus `json:"queues"`
}

type activityQuery struct {
	ByQueue
	StepMinutes int `query:"step_minutes" minimum:"1" maximum:"1440" default:"60"`
	Points      int `query:"points" minimum:"1" maximum:"1000" default:"24"`
}

type activityList struct {
	Points []store.Activity `json:"points"`
}

type reportQuery struct {
	Since string `query:"since" default:"30d" doc:"A date, an RFC 3339 time, or a time ago such as 7d"`
	Until string `query:"until" doc:"Written as since is. By default, the present"`
	Queue string `query:"queue" doc:"QUEUE or QUEUE@QMGR. By default, each"`
}

type reportList struct {
	Queues []store.Report `json:"queues"`
}

type queueChange struct {
	ByQueue
	Body *Remark
}

func (s *server) addQueues() {
	route(s, get("/queues", "listQueues", "Every queue with its state and counts"), s.listQueues)
	route(s, get("/queues/{queue}", "getQueue", "One queue"), s.getQueue)
	route(s, get("/queues/{queue}/activity", "getActivity", "Messages retried and parked over time"), s.getActivity)
	route(s, post("/queues/{queue}/pause", "pauseQueue", "Stop a queue's retries and replays"), s.changeQueue((*service.Session).Pause))
	route(s, post("/queues/{queue}/resume", "resumeQueue", "Let a paused queue go on"), s.changeQueue((*service.Session).Resume))
	route(s, post("/queues/{queue}/pass", "requestPass", "Ask for a pass now"), s.changeQueue((*service.Session).RequestPass))
	route(s, get("/report", "getReport", "What happened on each queue in a period of whole UTC days"), s.getReport)
}

func (s *server) listQueues(ctx context.Context, in *OfQueue) (*reply[queueList], error) {
	session, err := in.session(ctx)
	if err != nil {
		return nil, err
	}
	queues, err := session.Overview(ctx)
	return answer(queueList{orEmpty(queues)}, err)
}

func (s *server) getQueue(ctx context.Context, in *ByQueue) (*reply[store.QueueStatus], error) {
	return answer(service.From(ctx).Status(ctx, in.Queue))
}

func (s *server) getActivity(ctx context.Context, in *activityQuery) (*reply[activityList], error) {
	points, err := service.From(ctx).Activity(ctx, in.Queue, time.Duration(in.StepMinutes)*time.Minute, in.Points)
	return answer(activityList{points}, err)
}

func (s *server) getReport(ctx context.Context, in *reportQuery) (*reply[reportList], error) {
	// Its parameters are a filter's, and are written as those are.
	period, err := filterOf(ctx)
	if err == nil && period.Since.IsZero() {
		period.Since, err = service.ParseTime("since", in.Since)
	}
	if err != nil {
		return nil, err
	}
	reports, err := service.From(ctx).Reports(ctx, period.Queue, period.Since, period.Until)
	return answer(reportList{reports}, err)
}

type queueAction func(s *service.Session, ctx context.Context, queue, note string) error

func (s *server) changeQueue(act queueAction) func(context.Context, *queueChange) (*reply[store.QueueStatus], error) {
	return func(ctx context.Context, in *queueChange) (*reply[store.QueueStatus], error) {
		if err := act(service.From(ctx), ctx, in.Queue, in.Body.note()); err != nil {
			return nil, err
		}
		return s.getQueue(ctx, &in.ByQueue)
	}
}
