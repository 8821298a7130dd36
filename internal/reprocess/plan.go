package reprocess

import (
	"cmp"
	"context"
	"slices"
	"time"

	"boqd/internal/fault"
	"boqd/internal/mq"
	"boqd/internal/store"
)

const sampleKeys = 3

// Line is the messages that share an outcome, a rule and a reason.
type Line struct {
	Outcome    Outcome  `json:"outcome"`
	Rule       string   `json:"rule"`
	Reason     string   `json:"reason"`
	Queue      string   `json:"queue,omitempty"` // of a retry, where that is not the request queue
	Messages   int      `json:"messages"`
	SampleKeys []string `json:"sample_keys"`
	Detail     string   `json:"detail,omitempty"` // of the first message
}

// Plan is what a pass would do.
type Plan struct {
	Lines   []Line
	Blocked *fault.Fault
	Guard   store.Guard
}

// Add counts one message.
func (p *Plan) Add(d Decision, key string) {
	if d.Outcome != Retry {
		d.Queue = ""
	}
	line := Line{Outcome: d.Outcome, Rule: d.Rule, Reason: d.Reason, Queue: d.Queue, SampleKeys: []string{}, Detail: d.Detail}
	at, known := slices.BinarySearchFunc(p.Lines, line, func(a, b Line) int {
		return cmp.Or(cmp.Compare(a.Outcome, b.Outcome), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Queue, b.Queue))
	})
	if !known {
		p.Lines = slices.Insert(p.Lines, at, line)
	}
	counted := &p.Lines[at]
	if counted.Messages++; key != "" && len(counted.SampleKeys) < sampleKeys && !slices.Contains(counted.SampleKeys, key) {
		counted.SampleKeys = append(counted.SampleKeys, key)
	}
}

// Plan browses the queue and reports what a pass at tick would do. It takes no lock and changes nothing.
// For a queue that the database does not know, QueueID is 0 and the store is not used.
func (w *Worker) Plan(ctx context.Context, session *mq.Session, q store.Queue, tick time.Time) (Plan, error) {
	s := w.newShift(ctx, session)
	defer s.closeDestinations()
	p := s.newPass(q, q.Epoch+1, tick)
	f := &forecaster{pass: p, sent: map[*mq.Destination]int{}}
	p.hands = f
	err := p.run()
	f.plan.Blocked, f.plan.Guard = p.Blocked, p.guard
	return f.plan, cmp.Or(err, ctx.Err())
}

// forecaster is the hands of a plan.
type forecaster struct {
	*pass
	plan Plan
	sent map[*mq.Destination]int
}

func (f *forecaster) room(to *mq.Destination) (mq.Room, error) {
	room, err := to.Room(f.Settings.MaxQueueFillPercent)
	if room.Messages -= f.sent[to]; err == nil && room.Messages <= 0 {
		err = to.FillLimit()
	}
	return room, err
}

func (f *forecaster) move(to *mq.Destination, items []*item, _ *bool) (int, error) {
	f.sent[to] += len(items)
	for _, it := range items {
		f.unrecorded[it.identity()] = true
	}
	return f.park(items)
}

func (f *forecaster) park(items []*item) (int, error) {
	for _, it := range items {
		it.carried = true
	}
	return len(items), nil
}

func (f *forecaster) close(items []*item, _ store.Changes) {
	for _, it := range items {
		f.plan.Add(it.Decision, it.KeyText)
	}
}

func (f *forecaster) between() error { return nil }
