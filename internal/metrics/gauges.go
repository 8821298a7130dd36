package metrics

import (
	"context"
	"time"

	"boqd/internal/store"

	"github.com/prometheus/client_golang/prometheus"
)

// readTimeout is well inside Prometheus's own, so that a hung database shows as down.
const readTimeout = 2 * time.Second

var (
	databaseUp    = describe("boqd_database_up", "1 if the database answered this scrape. Without it the other gauges are absent.")
	depth         = describe("boqd_queue_depth", "Messages on the backout queue at the end of the last pass.")
	oldestWaiting = describe("boqd_oldest_waiting_seconds", "Age of the oldest message that the last pass left waiting, or 0.")
	parked        = describe("boqd_parked_messages", "Parked messages that nobody has handled.", "state")
	expired       = describe("boqd_expired_messages", "Messages that nobody handled within their retention, and that are kept.")
	expiring      = describe("boqd_expiring_messages", "Unhandled parked messages that expire within a week.")
	lastGoodPass  = describe("boqd_last_good_pass_timestamp_seconds", "When a pass last completed with no fault, or 0 if none has.")
	blocked       = describe("boqd_blocked", "1 if a fault of the surroundings blocks the queue.")
	paused        = describe("boqd_paused", "1 if an operator has paused the queue.")
	guardHolding  = describe("boqd_guard_holding", "1 if the outage guard is holding retries back.")
	jobs          = describe("boqd_jobs", "Jobs that have not ended.", "state")
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labelNames(labels...), nil)
}

// gauges come from the store, so every instance of a queue reports the same.
type gauges struct {
	store  *store.Store
	queues func() []store.QueueRef
}

func (gauges) Describe(out chan<- *prometheus.Desc) {
	for _, d := range []*prometheus.Desc{databaseUp, depth, oldestWaiting, parked, expired, expiring, lastGoodPass, blocked, paused, guardHolding, jobs} {
		out <- d
	}
}

func (g gauges) Collect(out chan<- prometheus.Metric) {
	queues := g.queues()
	statuses, liveJobs, err := g.read(queues)
	for _, q := range queues {
		out <- prometheus.MustNewConstMetric(databaseUp, prometheus.GaugeValue, oneIf(err == nil), labelsOf(q)...)
	}
	for _, q := range statuses {
		g.collectQueue(out, q, liveJobs)
	}
}

// jobGroup is the jobs of one queue in one state.
type jobGroup struct {
	queueID int64
	state   store.JobState
}

func (g gauges) collectQueue(out chan<- prometheus.Metric, q store.QueueStatus, liveJobs map[jobGroup]int) {
	set := func(d *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(d, prometheus.GaugeValue, value, labelsOf(q.QueueRef, labels...)...)
	}
	set(depth, float64(q.LastPass.Depth))
	set(oldestWaiting, oneIf(!q.LastPass.OldestWaiting.IsZero())*max(0, g.store.Now().Sub(q.LastPass.OldestWaiting).Seconds()))
	set(parked, float64(q.Poison), string(store.Poison))
	set(parked, float64(q.DeadLetter), string(store.DeadLetter))
	set(expired, float64(q.Expired))
	set(expiring, float64(q.Expiring))
	set(lastGoodPass, float64(max(0, q.LastGoodPassAt.Unix())))
	set(blocked, oneIf(q.Fault != nil))
	set(paused, oneIf(q.Paused))
	set(guardHolding, oneIf(q.Guard.State == store.GuardHolding))
	for _, state := range []store.JobState{store.Preparing, store.Running, store.JobIsPaused, store.Stopping, store.JobInDoubt} {
		set(jobs, float64(liveJobs[jobGroup{q.QueueID, state}]), string(state))
	}
}

func (g gauges) read(queues []store.QueueRef) ([]store.QueueStatus, map[jobGroup]int, error) {
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	var ids []int64
	for _, q := range queues {
		ids = append(ids, q.QueueID)
	}
	own := g.store.Only(ids)
	live, err := own.LiveJobs(ctx)
	if err != nil {
		return nil, nil, err
	}
	liveJobs := map[jobGroup]int{}
	for _, job := range live {
		liveJobs[jobGroup{job.QueueID, job.State}]++
	}
	statuses, err := own.Overview(ctx)
	if err != nil {
		return nil, nil, err
	}
	return statuses, liveJobs, nil
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
