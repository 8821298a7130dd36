package api

import (
	"io"
	"log/slog"
	"net/http"

	"github.com/go-chi/chi/v5/middleware"
)

// Attach streams a file. It returns a failure that comes before the first byte. A later one breaks
// the connection, so that the part cannot be taken for the whole.
func Attach(w http.ResponseWriter, r *http.Request, logger *slog.Logger, name, mediaType string, write func(io.Writer) error) error {
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Content-Disposition", `attachment; filename="`+name+`"`)
	sent := middleware.NewWrapResponseWriter(w, r.ProtoMajor)
	err := write(sent)
	if err == nil {
		return nil
	}
	if sent.Status() == 0 {
		w.Header().Del("Content-Disposition")
		return err
	}
	logger.WarnContext(r.Context(), "download broke off", "error", err)
	panic(http.ErrAbortHandler)
}
