package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"boqd/internal/access"
	"boqd/internal/service"
	"boqd/internal/store"

	"github.com/danielgtaylor/huma/v2"
	"github.com/dustin/go-humanize"
)

// Refuse answers an API request that the guard turned away.
func Refuse(w http.ResponseWriter, _ *http.Request, cause access.Cause) {
	refusal := problem(cause.Status(), cause.Message())
	refusal.Type = "urn:boqd:" + string(cause)
	writeProblem(w, refusal)
}

// explain words an error for the caller. One that is not the caller's doing may name hosts and tables, so only the log gets it.
func (s *server) explain(ctx context.Context, err error) *huma.ErrorModel {
	if invalid, ok := errors.AsType[*store.RequestError](err); ok {
		return problem(http.StatusUnprocessableEntity, invalid.Error())
	}
	if excess, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return tooLarge(excess.Limit)
	}
	if errors.Is(err, store.ErrNotFound) {
		return problem(http.StatusNotFound, err.Error())
	}
	if errors.Is(err, service.ErrNotOperator) {
		return problem(http.StatusForbidden, access.NotOperator.Message())
	}
	if ctx.Err() == nil {
		s.logger.Error("API request failed", "path", requestOf(ctx).URL.Path, "error", err)
	}
	if !store.IsDatabaseFault(err) {
		return problem(http.StatusInternalServerError, "boqd met an error that it does not expect. Its log has the cause.")
	}
	return problem(http.StatusServiceUnavailable, "The database cannot be used just now. Try again shortly; boqd's log has the cause.")
}

func tooLarge(limit int64) *huma.ErrorModel {
	return problem(http.StatusRequestEntityTooLarge, "The request body is larger than "+humanize.IBytes(uint64(limit))+".")
}

func problem(status int, detail string) *huma.ErrorModel {
	return &huma.ErrorModel{Status: status, Title: http.StatusText(status), Detail: detail}
}

func writeProblem(w http.ResponseWriter, p *huma.ErrorModel) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(p) // the caller has gone
}
