package api

import (
	"context"
	"time"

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

type queueChange struct {
	ByQueue
	Body *Remark
}

func (s *server) addQueues() {
	route(s, get("/queues", "listQueues", "Every queue with its state and counts"), s.listQueues)
	route(s, get("/queues/{queue}", "getQueue", "One queue"), s.getQueue)
	route(s, get("/queues/{queue}/activity", "getActivity", "Messages retried and parked over time"), s.getActivity)
	route(s, post("/queues/{queue}/pause", "pauseQueue", "Stop a queue's retries and replays"), s.changeQueue(s.setPaused(true)))
	route(s, post("/queues/{queue}/resume", "resumeQueue", "Let a paused queue go on"), s.changeQueue(s.setPaused(false)))
	route(s, post("/queues/{queue}/pass", "requestPass", "Ask for a pass now"), s.changeQueue(s.RequestPass))
}

func (s *server) listQueues(ctx context.Context, _ *struct{}) (*reply[queueList], error) {
	queues, err := s.Overview(ctx)
	return answer(queueList{orEmpty(queues)}, err)
}

func (s *server) getQueue(ctx context.Context, in *ByQueue) (*reply[store.QueueStatus], error) {
	queue, err := s.FindQueue(ctx, in.Queue)
	if err != nil {
		return nil, err
	}
	return answer(s.Status(ctx, queue.QueueID))
}

func (s *server) getActivity(ctx context.Context, in *activityQuery) (*reply[activityList], error) {
	queue, err := s.FindQueue(ctx, in.Queue)
	if err != nil {
		return nil, err
	}
	points, err := s.Activity(ctx, queue.QueueID, time.Duration(in.StepMinutes)*time.Minute, in.Points)
	return answer(activityList{points}, err)
}

type queueAction func(ctx context.Context, queue string, by store.Actor) error

func (s *server) setPaused(paused bool) queueAction {
	return func(ctx context.Context, queue string, by store.Actor) error {
		return s.SetPaused(ctx, queue, paused, by)
	}
}

func (s *server) changeQueue(act queueAction) func(context.Context, *queueChange) (*reply[store.QueueStatus], error) {
	return func(ctx context.Context, in *queueChange) (*reply[store.QueueStatus], error) {
		if err := act(ctx, in.Queue, in.Body.by(ctx)); err != nil {
			return nil, err
		}
		return s.getQueue(ctx, &in.ByQueue)
	}
}
