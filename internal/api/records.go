package api

import (
	"context"

	"boqd/internal/service"
	"boqd/internal/store"
)

type eventList struct {
	Events []store.Event `json:"events"`
}

type setting struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

type settingList struct {
	Settings []setting `json:"settings"`
	Partial  bool      `json:"partial,omitempty" doc:"Another instance serves the queue, so these are only the settings that the database holds"`
}

func (s *server) addRecords() {
	route(s, get("/audit", "listAudit", "A page of the audit log, newest first"), s.listAudit)
	route(s, get("/settings", "listSettings", "This instance's effective settings, or one queue's, secrets masked"), s.listSettings)
}

func (s *server) listAudit(ctx context.Context, in *newestFirst) (*reply[eventList], error) {
	session, err := in.session(ctx)
	if err != nil {
		return nil, err
	}
	events, err := session.Audit(ctx, in.Before, in.Limit)
	return answer(eventList{orEmpty(events)}, err)
}

func (s *server) listSettings(ctx context.Context, in *OfQueue) (*reply[settingList], error) {
	settings, err := service.From(ctx).SettingsOf(ctx, in.Queue, s.settings)
	list := settingList{Partial: settings.Partial}
	for _, entry := range settings.Entries {
		list.Settings = append(list.Settings, setting(entry))
	}
	return answer(list, err)
}
