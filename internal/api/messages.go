package api

import (
	"context"
	"net/http"
	"time"

	"boqd/internal/service"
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

type traceQuery struct {
	PageSize
	Value string `query:"value" required:"true" doc:"An order number, key, MsgId or CorrelId"`
	Queue string `query:"queue" doc:"QUEUE or QUEUE@QMGR"`
	After string `query:"after" doc:"The next of the page before"`
}

type edit struct {
	Remark
	Body           string           `json:"body" doc:"The new body, which is written in the message's own CCSID"`
	Options        store.JobOptions `json:"options,omitzero"`
	AllowMalformed bool             `json:"allow_malformed,omitempty" doc:"Send it even if it breaks a body that was XML or JSON"`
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
	route(s, get("/trace", "traceMessages", "The story of each message that has an identifier, oldest first"), s.trace)

	op := post("/messages/{id}/edit", "editMessage", "Replay a copy with a new body, which supersedes the original")
	op.DefaultStatus, op.MaxBodyBytes, op.BodyReadTimeout = http.StatusCreated, maxEditBytes, time.Minute
	route(s, op, s.editMessage)
}

func (s *server) listMessages(ctx context.Context, in *messageQuery) (*reply[messageList], error) {
	filter, err := filterOf(ctx)
	if err != nil {
		return nil, err
	}
	page, err := service.From(ctx).List(ctx, filter, store.Paging{After: in.After, Limit: in.Limit, OldestFirst: in.OldestFirst})
	return answer(messageList{orEmpty(page.Rows), page.Next}, err)
}

func (s *server) listGroups(ctx context.Context, in *groupQuery) (*reply[groupList], error) {
	filter, err := filterOf(ctx)
	if err != nil {
		return nil, err
	}
	groups, err := service.From(ctx).Groups(ctx, filter, in.By, in.Limit)
	return answer(groupList{orEmpty(groups)}, err)
}

func (s *server) getMessage(ctx context.Context, in *ByID) (*reply[service.Detail], error) {
	return answer(service.From(ctx).Detail(ctx, in.ID))
}

func (s *server) trace(ctx context.Context, in *traceQuery) (*reply[service.Trace], error) {
	return answer(service.From(ctx).Trace(ctx, in.Value, in.Queue, store.Paging{After: in.After, Limit: in.Limit}))
}

func (s *server) editMessage(ctx context.Context, in *editInput) (*reply[edited], error) {
	job, copyID, err := service.From(ctx).EditAndReplay(ctx, service.Edit{
		ID: in.ID, Body: in.Body.Body, Options: in.Body.Options, AllowMalformed: in.Body.AllowMalformed, Note: in.Body.Note,
	})
	return answer(edited{copyID, job}, err)
}
