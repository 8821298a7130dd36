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
	"boqd/internal/service"
)

// webServer hands each request to the pages of the settings in force.
func (d *Daemon) webServer(listener net.Listener) (*http.Server, error) {
	d.address = listener.Addr().String()
	first := d.estate.Load()
	var err error
	if first.pages, err = d.newPages(first); err != nil {
		return nil, err
	}
	server := &http.Server{
		Handler:           http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { d.estate.Load().pages.ServeHTTP(w, r) }),
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(d.Logger.Handler(), slog.LevelDebug),
	}
	if server.TLSConfig, err = access.TLSConfig(first.settings.Dashboard.TLS); err != nil {
		return nil, err
	}
	site := "http://" + d.address
	if server.TLSConfig != nil {
		site = "https://" + d.address
	}
	site = cmp.Or(strings.TrimSuffix(first.settings.Dashboard.PublicURL, "/"), site)
	d.Logger.Info("serving", "dashboard", site+"/dashboard")
	return server, nil
}

func (d *Daemon) newPages(e *estate) (http.Handler, error) {
	settings := e.settings
	settings.Dashboard.Listen = d.address
	names := settings.QueueNames()
	pages, err := dashboard.New(dashboard.Options{
		Service: service.New(d.store, d.Keys, func() []string { return names }), Settings: settings, Logger: d.Logger, Simulated: d.Simulated,
	})
	if err != nil {
		return nil, err
	}
	if pages.Closed() {
		d.Logger.Warn("the dashboard is closed until it has a login", "advice", access.NoLoginConfigured.Message())
	}
	return pages.Handler(map[string]http.Handler{
		"/healthz": http.HandlerFunc(d.serveHealth), "/readyz": http.HandlerFunc(d.serveReadiness), "/metrics": d.metrics.Handler(),
	}), nil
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
