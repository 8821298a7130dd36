package metrics

import (
	"context"
	"errors"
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
	return prometheus.NewDesc(name, help, labels, nil)
}

// gauges come from the store, so every instance of a queue reports the same.
type gauges struct {
	store *store.Store
	queue store.QueueRef
}

func (gauges) Describe(out chan<- *prometheus.Desc) {
	for _, d := range []*prometheus.Desc{databaseUp, depth, oldestWaiting, parked, expired, expiring, lastGoodPass, blocked, paused, guardHolding, jobs} {
		out <- d
	}
}

func (g gauges) Collect(out chan<- prometheus.Metric) {
	set := func(d *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(d, prometheus.GaugeValue, value, labels...)
	}
	q, liveJobs, err := g.read()
	set(databaseUp, oneIf(err == nil || errors.Is(err, store.ErrNotFound)))
	if err != nil {
		return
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
		set(jobs, float64(liveJobs[state]), string(state))
	}
}

func (g gauges) read() (status store.QueueStatus, liveJobs map[store.JobState]int, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	queue, err := g.store.FindQueue(ctx, g.queue.FullName())
	if err != nil {
		return status, nil, err
	}
	if status, err = g.store.Status(ctx, queue.QueueID); err != nil {
		return status, nil, err
	}
	all, err := g.store.LiveJobsOf(ctx, queue.QueueID)
	liveJobs = map[store.JobState]int{}
	for _, job := range all {
		liveJobs[job.State]++
	}
	return status, liveJobs, err
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
