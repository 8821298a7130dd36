package api

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"boqd/internal/access"
	"boqd/internal/service"
	"boqd/internal/store"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"
)

type requestKey struct{}

// admit checks the caller's role and the query, before any of the body is read.
func admit(ctx huma.Context, next func(huma.Context)) {
	r, w := humachi.Unwrap(ctx)
	op := ctx.Operation()
	if op.Method != http.MethodGet && !access.IdentityFrom(r.Context()).IsOperator() {
		Refuse(w, r, access.NotOperator)
		return
	}
	if err := checkQuery(r.URL.RawQuery, op.Parameters); err != nil {
		writeProblem(w, problem(http.StatusUnprocessableEntity, err.Error()))
		return
	}
	if op.MaxBodyBytes > 0 {
		if r.ContentLength > op.MaxBodyBytes {
			writeProblem(w, tooLarge(op.MaxBodyBytes))
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, op.MaxBodyBytes)
	}
	next(huma.WithValue(ctx, requestKey{}, r))
}

// checkQuery refuses whatever would be passed over, since a filter that loses a part matches more.
func checkQuery(query string, known []*huma.Param) error {
	values, err := url.ParseQuery(query)
	if err != nil {
		return fmt.Errorf("the query cannot be read: %w", err)
	}
	for name, given := range values {
		switch {
		case !slices.ContainsFunc(known, func(p *huma.Param) bool { return p.In == "query" && p.Name == name }):
			return fmt.Errorf("unknown parameter %q", name)
		case slices.Contains(given, ""):
			return fmt.Errorf("%s cannot be empty", name)
		case len(given) > 1 && name != "id":
			return fmt.Errorf("%s can be given only once", name)
		}
	}
	return nil
}

func requestOf(ctx context.Context) *http.Request { return ctx.Value(requestKey{}).(*http.Request) }

// filtered gives an operation the parameters that filterOf reads.
func filtered(op huma.Operation) huma.Operation {
	for _, p := range service.FilterParameters {
		op.Parameters = append(op.Parameters, &huma.Param{Name: p.Name, In: "query", Description: p.Help, Schema: &huma.Schema{Type: huma.TypeString}})
	}
	return op
}

func filterOf(ctx context.Context) (store.Filter, error) {
	return service.ParseFilter(requestOf(ctx).URL.Query())
}

// Remark is the part of a request that goes to the audit log.
type Remark struct {
	Note string `json:"note,omitempty" doc:"Why, for the audit log"`
}

// note is empty for a nil remark, as an absent body is.
func (r *Remark) note() string {
	if r == nil {
		return ""
	}
	return r.Note
}

// PrincipalOf returns who made a request that the guard has let through.
func PrincipalOf(ctx context.Context) service.Principal {
	identity := access.IdentityFrom(ctx)
	return service.Principal{Name: identity.Name, IsOperator: identity.IsOperator(), Anonymous: identity.Anonymous}
}

// ByID is the path of one message or job.
type ByID struct {
	ID int64 `path:"id" minimum:"1"`
}

// PageSize is the length of a page.
type PageSize struct {
	Limit int `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

// OfQueue narrows a list to one queue.
type OfQueue struct {
	Queue string `query:"queue" doc:"QUEUE or QUEUE@QMGR. By default, every queue"`
}

func (q OfQueue) session(ctx context.Context) (*service.Session, error) {
	return service.From(ctx).Only(ctx, q.Queue)
}

// newestFirst asks for a page of a list that is ordered by falling id.
type newestFirst struct {
	OfQueue
	PageSize
	Before int64 `query:"before" minimum:"1" doc:"The last id of the page before"`
}
