package api

import (
	"context"
	"net/http"
	"time"

	"boqd/internal/operate"
	"boqd/internal/store"
)

type messageQuery struct {
	PageSize
	After       string `query:"after" doc:"The next of the page before"`
	OldestFirst bool   `query:"oldest_first"`
}

type messageList struct {
	Messages []store.Row `json:"messages"`
	Next     string      `json:"next,omitempty" doc:"Absent at the end. A text search may give it with few messages or none"`
}

type groupQuery struct {
	PageSize
	By store.Dimension `query:"by" enum:"reason,rule,type,application" default:"reason"`
}

type groupList struct {
	Groups []store.Group `json:"groups"`
}

type edit struct {
	Remark
	Body    string           `json:"body" doc:"The new body, which is written in the message's own CCSID"`
	Options store.JobOptions `json:"options,omitzero"`
}

type editInput struct {
	ByID
	Body edit
}

type edited struct {
	CopyID int64     `json:"copy_id"`
	Job    store.Job `json:"job"`
}

func (s *server) addMessages() {
	route(s, filtered(get("/messages", "listMessages", "A page of messages, newest first")), s.listMessages)
	route(s, filtered(get("/groups", "listGroups", "The largest groups among the messages that match")), s.listGroups)
	route(s, get("/messages/{id}", "getMessage", "A message with its history, descriptor, headers, properties and body"), s.getMessage)

	op := post("/messages/{id}/edit", "editMessage", "Replay a copy with a new body, and keep the original as discarded")
	op.DefaultStatus, op.MaxBodyBytes, op.BodyReadTimeout = http.StatusCreated, maxEditBytes, time.Minute
	route(s, op, s.editMessage)
}

func (s *server) listMessages(ctx context.Context, in *messageQuery) (*reply[messageList], error) {
	filter, err := filterOf(ctx)
	if err != nil {
		return nil, err
	}
	page, err := s.List(ctx, filter, store.Paging{After: in.After, Limit: in.Limit, OldestFirst: in.OldestFirst})
	return answer(messageList{orEmpty(page.Rows), page.Next}, err)
}

func (s *server) listGroups(ctx context.Context, in *groupQuery) (*reply[groupList], error) {
	filter, err := filterOf(ctx)
	if err != nil {
		return nil, err
	}
	groups, err := s.Groups(ctx, filter, in.By, in.Limit)
	return answer(groupList{orEmpty(groups)}, err)
}

func (s *server) getMessage(ctx context.Context, in *ByID) (*reply[operate.Detail], error) {
	return answer(s.Detail(ctx, in.ID))
}

func (s *server) editMessage(ctx context.Context, in *editInput) (*reply[edited], error) {
	job, copyID, err := s.EditAndReplay(ctx, in.ID, in.Body.Body, in.Body.Options, in.Body.by(ctx))
	return answer(edited{copyID, job}, err)
}
