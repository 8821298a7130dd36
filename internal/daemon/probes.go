package daemon

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"boqd/internal/fault"
)

// serveHealth fails only where a restart would help more queues than it interrupts.
func (d *Daemon) serveHealth(w http.ResponseWriter, _ *http.Request) {
	queues := d.estate.Load().queues
	var hung []*fault.Fault
	for _, q := range queues {
		if f := q.watchdog.Hung(); f != nil {
			hung = append(hung, f)
		}
	}
	writeFaults(w, 2*len(hung) <= len(queues), hung)
}

// serveReadiness fails only without the database, so that the dashboard stays reachable in an MQ outage.
func (d *Daemon) serveReadiness(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 3*time.Second)
	defer cancel()
	err := d.store.Ping(ctx)
	faults := []*fault.Fault{cmp.Or(d.health.databaseFault(), fault.Of(err))}
	for _, q := range d.estate.Load().queues {
		faults = append(faults, q.watchdog.Hung(), q.connection.fault(), q.queues.fault())
	}
	writeFaults(w, err == nil && d.health.prepared.Load(), faults)
}

// writeFaults needs no login, so it leaves out the database's own errors, which name hosts and users.
func writeFaults(w http.ResponseWriter, ok bool, faults []*fault.Fault) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	lines := []string{"ok"}
	if !ok {
		w.WriteHeader(http.StatusServiceUnavailable)
		lines[0] = "unavailable"
	}
	for _, f := range faults {
		if f == nil {
			continue
		}
		line := f.Cause + " " + f.Advice
		if f.Reason != 0 {
			line = f.Error()
		}
		if !slices.Contains(lines, line) { // queues share their queue manager's faults
			lines = append(lines, line)
		}
	}
	_, _ = io.WriteString(w, strings.Join(lines, "\n")+"\n")
}
