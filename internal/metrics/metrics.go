// Package metrics serves the figures of an instance's queues to Prometheus. No label holds anything from a message.
package metrics

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"boqd/internal/store"
)

// The values of the label outcome.
const (
	retried    = "retried"
	poison     = "poison"
	deadLetter = "dead_letter"
	discarded  = "discarded"
	replayed   = "replayed"
)

// Metrics counts what this instance does, and reads the state of its queues at each scrape.
type Metrics struct {
	registry                       *prometheus.Registry
	queues                         func() []store.QueueRef
	messages                       *prometheus.CounterVec
	passDuration                   *prometheus.HistogramVec
	settingsRefused, restartNeeded prometheus.Gauge
}

// New does not touch the database, which may be down. queues returns those that the instance serves at present.
func New(s *store.Store, queues func() []store.QueueRef) *Metrics {
	m := &Metrics{
		registry: prometheus.NewRegistry(), queues: queues,
		messages: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "boqd_messages_total", Help: "Messages that this instance has handled, by outcome.",
		}, labelNames("outcome")),
		passDuration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "boqd_pass_duration_seconds", Help: "How long this instance's passes took.",
			Buckets: []float64{0.01, 0.05, 0.1, 0.5, 1, 5, 15, 30, 60, 120, 300, 900},
		}, labelNames()),
		settingsRefused: prometheus.NewGauge(prometheus.GaugeOpts{
			Name: "boqd_settings_refused", Help: "1 if the settings have changed and cannot be used, so that earlier ones are in force.",
		}),
		restartNeeded: prometheus.NewGauge(prometheus.GaugeOpts{
			Name: "boqd_restart_needed", Help: "1 if a changed setting waits for a restart.",
		}),
	}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		m.messages, m.passDuration, m.settingsRefused, m.restartNeeded, gauges{s, queues})
	return m
}

func labelNames(more ...string) []string { return append([]string{"queue", "queue_manager"}, more...) }

func labelsOf(q store.QueueRef, more ...string) []string {
	return append([]string{q.Queue, q.QueueManager}, more...)
}

// Handler serves /metrics.
func (m *Metrics) Handler() http.Handler {
	scrape := promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A counter must be seen at 0, or Prometheus misses its first rise.
		for _, q := range m.queues() {
			m.count(q, store.PassSummary{})
			m.ObserveReplay(q, 0)
			m.passDuration.WithLabelValues(labelsOf(q)...)
		}
		scrape.ServeHTTP(w, r)
	})
}

// ObservePass counts a pass of this instance, complete or not.
func (m *Metrics) ObservePass(q store.QueueRef, pass store.PassSummary) {
	m.count(q, pass)
	m.passDuration.WithLabelValues(labelsOf(q)...).Observe(pass.Seconds)
}

func (m *Metrics) count(q store.QueueRef, pass store.PassSummary) {
	for outcome, messages := range map[string]int{retried: pass.Retried, poison: pass.Poison, deadLetter: pass.DeadLetter, discarded: pass.Discarded} {
		m.messages.WithLabelValues(labelsOf(q, outcome)...).Add(float64(messages))
	}
}

// ObserveReplay counts messages that a replay has sent.
func (m *Metrics) ObserveReplay(q store.QueueRef, sent int) {
	m.messages.WithLabelValues(labelsOf(q, replayed)...).Add(float64(sent))
}

// SetSettingsRefused says whether the last reload failed.
func (m *Metrics) SetSettingsRefused(refused bool) { m.settingsRefused.Set(oneIf(refused)) }

// SetRestartNeeded says whether the last reload left a change out.
func (m *Metrics) SetRestartNeeded(needed bool) { m.restartNeeded.Set(oneIf(needed)) }
