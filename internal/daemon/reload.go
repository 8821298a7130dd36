package daemon

import (
	"context"
	"slices"
	"strings"
	"time"

	"boqd/internal/config"
	"boqd/internal/fault"
)

// awaitChange waits a little for a signal or a changed file, and reports whether that brought new settings.
func (d *Daemon) awaitChange(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-d.Reload:
		d.files.begin(d.files.paths)
		return d.reload(true)
	case <-time.After(watchInterval):
		// Refused settings may name a file that is not watched, such as a new secret that was not there yet.
		hasChanged, isSteady := d.files.look()
		return isSteady && (hasChanged || d.health.notice(fault.SettingsRefused) != nil) && d.reload(false)
	}
}

// reload reads the settings again, and reports whether they have changed. Bad ones leave those in force as they are.
func (d *Daemon) reload(wasAsked bool) bool {
	if d.Load == nil {
		return false
	}
	current := d.estate.Load()
	next, needRestart, err := d.loadEstate(current)
	d.noteRefusal(err, wasAsked)
	if err != nil {
		return false
	}
	d.noteRestart(needRestart)
	changed := changes(current, next)
	if len(changed) > 0 || wasAsked {
		d.Logger.Info("settings reloaded", "changed", strings.Join(changed, ", "), "queues", len(next.queues))
	}
	if len(changed) > 0 {
		d.estate.Store(next)
	}
	return len(changed) > 0
}

func (d *Daemon) loadEstate(current *estate) (next *estate, needRestart []string, err error) {
	settings, err := d.Load()
	if err != nil {
		return nil, nil, err
	}
	d.files.follow(settings.Files())
	needRestart = d.keepUntilRestart(current.settings, &settings)
	ofEachQueue := settings.EachQueue()
	if keepKeyRepository(current, ofEachQueue) {
		needRestart = append(needRestart, "Tls.KeyRepository")
	}
	if next, err = d.newEstate(settings, ofEachQueue); err != nil {
		return nil, nil, err
	}
	if d.address != "" {
		next.pages, err = d.newPages(next)
	}
	return next, needRestart, err
}

// keepUntilRestart puts back the settings that a running process cannot change, and names those that had changed.
func (d *Daemon) keepUntilRestart(running config.Settings, next *config.Settings) (names []string) {
	if next.DatabaseURL != running.DatabaseURL && !d.store.UseURL(next.DatabaseURL.Reveal()) {
		names = append(names, "DatabaseUrl")
		next.DatabaseURL = running.DatabaseURL
	}
	if next.Dashboard.Listen != running.Dashboard.Listen {
		names = append(names, "Dashboard.Listen")
		next.Dashboard.Listen = running.Dashboard.Listen
	}
	if next.Dashboard.TLS != running.Dashboard.TLS {
		names = append(names, "Dashboard.Tls")
		next.Dashboard.TLS = running.Dashboard.TLS
	}
	return names
}

// keepKeyRepository puts back the one in use, which MQ's client sets up once for the process. It reports whether that had changed.
func keepKeyRepository(current *estate, ofEachQueue []config.Settings) (hadChanged bool) {
	var inUse config.TLS
	for _, q := range current.queues {
		if q.settings.TLS.KeyRepository != "" {
			inUse = q.settings.TLS
		}
	}
	for i := range ofEachQueue {
		tls := &ofEachQueue[i].TLS
		if inUse.KeyRepository == "" || tls.KeyRepository == "" {
			continue
		}
		hadChanged = hadChanged || tls.KeyRepository != inUse.KeyRepository || tls.KeyRepositoryPassword != inUse.KeyRepositoryPassword
		tls.KeyRepository = inUse.KeyRepository
		tls.KeyRepositoryPassword = inUse.KeyRepositoryPassword
	}
	return hadChanged
}

// changes names the settings that differ for any queue.
func changes(before, after *estate) []string {
	earlier := map[*queue]config.Settings{}
	for _, q := range before.queues {
		earlier[q.queue] = q.settings
	}
	var names []string
	for _, q := range after.queues {
		if settings, wasThere := earlier[q.queue]; wasThere {
			names = append(names, config.Changed(settings, q.settings)...)
		} else {
			names = append(names, queuesSetting)
		}
	}
	if len(before.queues) != len(after.queues) {
		names = append(names, queuesSetting)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (d *Daemon) noteRefusal(err error, wasAsked bool) {
	var refusal *fault.Fault
	if err != nil {
		refusal = fault.New(fault.SettingsRefused, "", err)
	}
	isNews := d.health.setNotice(fault.SettingsRefused, refusal)
	d.metrics.SetSettingsRefused(err != nil)
	switch {
	case err != nil && (isNews || wasAsked):
		d.Logger.Error("settings refused", "cause", refusal.Cause, "advice", refusal.Advice, "detail", refusal.Detail)
	case isNews:
		d.Logger.Info("settings are valid again")
	}
}

func (d *Daemon) noteRestart(settings []string) {
	var notice *fault.Fault
	if len(settings) > 0 {
		notice = fault.New(fault.RestartNeeded, strings.Join(settings, ", "), nil)
	}
	d.metrics.SetRestartNeeded(notice != nil)
	if d.health.setNotice(fault.RestartNeeded, notice) && notice != nil {
		d.Logger.Warn("restart needed", "settings", notice.Object)
	}
}
