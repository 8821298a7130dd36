package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"boqd/internal/access"
	"boqd/internal/dashboard"
	"boqd/internal/fault"
	"boqd/internal/service"
)

func (d *Daemon) webServer(listener net.Listener) (*http.Server, error) {
	settings := d.Settings
	settings.Dashboard.Listen = listener.Addr().String()
	pages, err := dashboard.New(dashboard.Options{
		Service: service.New(d.store, d.Keys, func() []string { return []string{settings.FullQueueName()} }), Settings: settings, Logger: d.Logger, Simulated: d.Simulated,
	})
	if err != nil {
		return nil, err
	}
	server := &http.Server{
		Handler: pages.Handler(map[string]http.Handler{
			"/healthz": http.HandlerFunc(d.serveHealth), "/readyz": http.HandlerFunc(d.serveReadiness), "/metrics": d.metrics.Handler(),
		}),
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(d.Logger.Handler(), slog.LevelDebug),
	}
	if server.TLSConfig, err = access.TLSConfig(settings.Dashboard.TLS); err != nil {
		return nil, err
	}
	scheme := "http"
	if server.TLSConfig != nil {
		scheme = "https"
	}
	d.Logger.Info("serving", "dashboard", cmp.Or(d.dashboardURL(), scheme+"://"+settings.Dashboard.Listen+"/dashboard"))
	if pages.Closed() {
		d.Logger.Warn("the dashboard is closed until it has a login", "advice", access.NoLoginConfigured.Message())
	}
	return server, nil
}

// dashboardURL is where people reach the dashboard, if the settings say.
func (d *Daemon) dashboardURL() string {
	if public := d.Settings.Dashboard.PublicURL; public != "" {
		return strings.TrimSuffix(public, "/") + "/dashboard"
	}
	return ""
}

func serve(ctx context.Context, server *http.Server, listener net.Listener) (err error) {
	stopped := make(chan struct{})
	abandon := context.AfterFunc(ctx, func() {
		defer close(stopped)
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		if server.Shutdown(grace) != nil {
			_ = server.Close()
		}
	})
	if server.TLSConfig != nil {
		err = server.ServeTLS(listener, "", "")
	} else {
		err = server.Serve(listener)
	}
	if errors.Is(err, http.ErrServerClosed) {
		<-stopped
		return nil
	}
	abandon()
	return fmt.Errorf("serve the dashboard: %w", err)
}

// serveHealth fails only where a restart would help.
func (d *Daemon) serveHealth(w http.ResponseWriter, _ *http.Request) {
	hung := d.watchdog.Hung()
	writeFaults(w, hung == nil, hung)
}

// serveReadiness fails only without the database, so that the dashboard stays reachable in an MQ outage.
func (d *Daemon) serveReadiness(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 3*time.Second)
	defer cancel()
	database := d.health.fault(partDatabase)
	err := d.store.Ping(ctx)
	if err != nil && database == nil {
		database = fault.Of(err)
	}
	writeFaults(w, err == nil && d.health.prepared.Load(), database, d.watchdog.Hung(), d.health.fault(partConnection), d.health.fault(partQueue))
}

// writeFaults needs no login, so it leaves out the database's own errors, which name hosts and users.
func writeFaults(w http.ResponseWriter, ok bool, faults ...*fault.Fault) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	body := "ok\n"
	if !ok {
		w.WriteHeader(http.StatusServiceUnavailable)
		body = "unavailable\n"
	}
	for _, f := range faults {
		if f != nil && f.Reason != 0 {
			body += f.Error() + "\n"
		} else if f != nil {
			body += f.Cause + " " + f.Advice + "\n"
		}
	}
	_, _ = w.Write([]byte(body))
}
