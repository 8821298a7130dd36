// Package metrics serves one queue's figures to Prometheus. No label holds anything from a message.
package metrics

import (
	"net/http"

	"boqd/internal/store"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Metrics counts what this instance does, and reads the state of its queue at each scrape.
type Metrics struct {
	registry                                         *prometheus.Registry
	retried, poison, deadLetter, discarded, replayed prometheus.Counter
	passDuration                                     prometheus.Histogram
}

// New does not touch the database, which may be down.
func New(s *store.Store, queueManager, queue string) *Metrics {
	messages := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "boqd_messages_total", Help: "Messages that this instance has handled, by outcome.",
	}, []string{"outcome"})
	m := &Metrics{
		registry:   prometheus.NewRegistry(),
		retried:    messages.WithLabelValues("retried"),
		poison:     messages.WithLabelValues("poison"),
		deadLetter: messages.WithLabelValues("dead_letter"),
		discarded:  messages.WithLabelValues("discarded"),
		replayed:   messages.WithLabelValues("replayed"),
		passDuration: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "boqd_pass_duration_seconds", Help: "How long this instance's passes took.",
			Buckets: []float64{0.01, 0.05, 0.1, 0.5, 1, 5, 15, 30, 60, 120, 300, 900},
		}),
	}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	prometheus.WrapRegistererWith(prometheus.Labels{"queue": queue, "queue_manager": queueManager}, m.registry).
		MustRegister(messages, m.passDuration, gauges{s, store.QueueRef{QueueManager: queueManager, Queue: queue}})
	return m
}

// Handler serves /metrics.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// ObservePass counts a pass of this instance, complete or not.
func (m *Metrics) ObservePass(pass store.PassSummary) {
	m.retried.Add(float64(pass.Retried))
	m.poison.Add(float64(pass.Poison))
	m.deadLetter.Add(float64(pass.DeadLetter))
	m.discarded.Add(float64(pass.Discarded))
	m.passDuration.Observe(pass.Seconds)
}

// ObserveReplay counts messages that a replay has sent.
func (m *Metrics) ObserveReplay(sent int) { m.replayed.Add(float64(sent)) }
