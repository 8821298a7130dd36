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
}

func (s *server) addRecords() {
	route(s, get("/audit", "listAudit", "A page of the audit log, newest first"), s.listAudit)
	route(s, get("/settings", "listSettings", "This instance's effective settings, secrets masked"), s.listSettings)
}

func (s *server) listAudit(ctx context.Context, in *newestFirst) (*reply[eventList], error) {
	events, err := service.From(ctx).Audit(ctx, in.Before, in.Limit)
	return answer(eventList{orEmpty(events)}, err)
}

func (s *server) listSettings(context.Context, *struct{}) (*reply[settingList], error) {
	var list settingList
	for _, entry := range s.settings.Entries() {
		list.Settings = append(list.Settings, setting(entry))
	}
	return answer(list, nil)
}
