// Package api serves the operator's operations as JSON, with an OpenAPI document made from the handlers.
package api

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"strings"

	"boqd/internal/access"
	"boqd/internal/config"
	"boqd/internal/service"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"
	"github.com/dustin/go-humanize"
	"github.com/go-chi/chi/v5"
)

const root = "/api/v1"

// Limits on request bodies.
const (
	maxJSONBytes   = 64 << 10
	maxEditBytes   = 8 << 20
	maxImportBytes = 1 << 30
)

type server struct {
	service  *service.Service
	api      huma.API
	settings config.Settings
	logger   *slog.Logger
}

// New returns the handler of every path under /api/v1. It goes inside guard.Protect.
func New(svc *service.Service, settings config.Settings, guard *access.Guard, logger *slog.Logger) http.Handler {
	router := chi.NewRouter()
	router.NotFound(func(w http.ResponseWriter, _ *http.Request) {
		writeProblem(w, problem(http.StatusNotFound, "No such address. "+guard.Prefix()+root+"/openapi.json lists them."))
	})
	s := &server{service: svc, api: humachi.New(router, document(guard.Prefix())), settings: settings, logger: logger}
	s.addQueues()
	s.addMessages()
	s.addJobs()
	s.addFiles()
	s.addRecords()

	description, err := json.Marshal(s.api.OpenAPI())
	if err != nil {
		panic(err)
	}
	router.Get(root+"/openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(description)
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// An outer chi router's Mount would otherwise take /api/v1 off the path.
		router.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), chi.RouteCtxKey, nil)))
	})
}

func document(prefix string) huma.Config {
	c := huma.DefaultConfig("boqd", "1")
	c.OpenAPIPath, c.DocsPath, c.SchemasPath, c.CreateHooks = "", "", "", nil
	c.Info.Description = "Find, inspect, replay and discard the messages that boqd has parked."
	c.Servers = []*huma.Server{{URL: cmp.Or(prefix, "/")}}
	c.Components.SecuritySchemes = map[string]*huma.SecurityScheme{
		"token": {Type: "http", Scheme: "bearer", Description: "One of Dashboard.Tokens."},
	}
	c.Security = []map[string][]string{{"token": {}}}
	return c
}

// route registers an operation. Only an operator may call one whose method is not GET.
func route[In, Out any](s *server, op huma.Operation, handle func(context.Context, *In) (*Out, error)) {
	op.Path = root + op.Path
	if op.Method != http.MethodGet {
		op.MaxBodyBytes = cmp.Or(op.MaxBodyBytes, maxJSONBytes)
		op.Description += " Needs the operator role. The request body may be up to " + humanize.IBytes(uint64(op.MaxBodyBytes)) + "."
		op.Description = strings.TrimSpace(op.Description)
	}
	op.Middlewares = huma.Middlewares{admit}
	huma.Register(s.api, op, func(ctx context.Context, in *In) (*Out, error) {
		session, err := s.service.For(ctx, PrincipalOf(ctx))
		if err != nil {
			return nil, s.explain(ctx, err)
		}
		out, err := handle(service.NewContext(ctx, session), in)
		if err != nil {
			return nil, s.explain(ctx, err)
		}
		return out, nil
	})
}

func get(path, id, summary string) huma.Operation {
	return huma.Operation{Method: http.MethodGet, Path: path, OperationID: id, Summary: summary}
}

func post(path, id, summary string) huma.Operation {
	return huma.Operation{Method: http.MethodPost, Path: path, OperationID: id, Summary: summary}
}

// reply is a response with a JSON body.
type reply[Body any] struct{ Body Body }

func answer[Body any](body Body, err error) (*reply[Body], error) { return &reply[Body]{body}, err }

// orEmpty keeps an empty list from being written as null.
func orEmpty[Item any](items []Item) []Item { return append([]Item{}, items...) }
