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
	counted.Messages++
	if key != "" && len(counted.SampleKeys) < sampleKeys && !slices.Contains(counted.SampleKeys, key) {
		counted.SampleKeys = append(counted.SampleKeys, key)
	}
}

// Plan browses the queue and reports what a pass at tick would do. It takes no lock and changes nothing.
// For a queue that the database does not know, QueueID is 0 and the store is not used.
func (w *Worker) Plan(ctx context.Context, session *mq.Session, q store.Queue, tick time.Time) (Plan, error) {
	w.notices.logger = w.Logger
	to := w.newDestinations(session)
	defer to.closeAll()
	dry := &dryRun{fillPercent: w.Settings.MaxQueueFillPercent, sent: map[string]int{}}
	p := w.newPass(session, to, q, q.Epoch+1, tick.Truncate(time.Millisecond), dry, dry)
	err := p.run(ctx, 0)
	dry.plan.Blocked = p.dispatcher.fault
	dry.plan.Guard = p.guard
	return dry.plan, cmp.Or(err, ctx.Err())
}

// dryRun is the executor and the bookkeeper of a plan.
type dryRun struct {
	fillPercent int
	sent        map[string]int // by destination
	plan        Plan
}

func (d *dryRun) meet([]*item) {}

func (d *dryRun) room(_ context.Context, to *mq.Destination) (mq.Room, error) {
	room, err := to.Room(d.fillPercent)
	room.Messages -= d.sent[to.Name]
	if err == nil && room.Messages <= 0 {
		err = to.FillLimit()
	}
	return room, err
}

func (d *dryRun) move(to *mq.Destination, items []*item) (int, error) {
	d.sent[to.Name] += len(items)
	return pretendLeft(items), nil
}

func (d *dryRun) park(_ context.Context, items []*item) (int, error) { return pretendLeft(items), nil }

func pretendLeft(items []*item) int {
	for _, it := range items {
		it.left = true
	}
	return len(items)
}

func (d *dryRun) record(_ context.Context, items []*item, _ *store.Backlog) {
	for _, it := range items {
		d.plan.Add(it.decision, it.described.KeyText)
	}
}

func (d *dryRun) confirm(context.Context, []int64) {}

func (d *dryRun) pending() *task { return nil }
