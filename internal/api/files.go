package api

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"boqd/internal/archive"
	"boqd/internal/service"
	"boqd/internal/store"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"
)

const (
	octetStream   = "application/octet-stream"
	uploadTimeout = 30 * time.Minute
)

type exportQuery struct {
	Format archive.Format `query:"format" enum:"dmpmqmsg,jsonl,csv" default:"jsonl"`
	Note   string         `query:"note" doc:"Why, for the audit log"`
}

type importQuery struct {
	Queue            string `query:"queue" required:"true" doc:"QUEUE or QUEUE@QMGR"`
	Replay           bool   `query:"replay" doc:"Replay the messages once they are stored"`
	AllowDuplicates  bool   `query:"allow_duplicates" doc:"Also store the records that equal stored messages"`
	AllowOtherQueues bool   `query:"allow_other_queues" doc:"Also store the records that were exported from another queue"`
	Note             string `query:"note" doc:"Why, for the audit log"`
}

// Resolve gives an upload longer than the server gives other requests.
func (*importQuery) Resolve(ctx huma.Context) []error {
	_ = ctx.SetReadDeadline(time.Now().Add(uploadTimeout))
	return nil
}

type imported struct {
	Job     store.Job   `json:"job" doc:"Its failed members are the records that were refused, and skipped counts those that were stored already"`
	Replays []store.Job `json:"replays"`
}

func (s *server) addFiles() {
	route(s, sendingFile(get("/messages/{id}/raw", "downloadMessage", "A message's exact bytes"), octetStream), s.downloadMessage)
	route(s, sendingFile(filtered(get("/export", "exportMessages", "The messages that match, as a file")),
		archive.Dmpmqmsg.ContentType(), archive.JSONL.ContentType(), archive.CSV.ContentType()), s.exportMessages)

	upload := post("/import", "importMessages", "Store the messages of a dmpmqmsg or JSON Lines file as dead letters")
	upload.DefaultStatus, upload.MaxBodyBytes = http.StatusCreated, maxImportBytes
	upload.RequestBody = &huma.RequestBody{Required: true, Content: fileContent(octetStream)}
	route(s, upload, s.importMessages)
}

func sendingFile(op huma.Operation, mediaTypes ...string) huma.Operation {
	op.Responses = map[string]*huma.Response{"200": {Description: "An attachment", Content: fileContent(mediaTypes...)}}
	return op
}

func fileContent(mediaTypes ...string) map[string]*huma.MediaType {
	content := map[string]*huma.MediaType{}
	for _, mediaType := range mediaTypes {
		content[mediaType] = &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}
	}
	return content
}

func (s *server) attachment(name, mediaType string, write func(io.Writer) error) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		r, w := humachi.Unwrap(ctx)
		if err := Attach(w, r, s.logger, name, mediaType, write); err != nil {
			writeProblem(w, s.explain(ctx.Context(), err))
		}
	}}
}

func (s *server) downloadMessage(ctx context.Context, in *ByID) (*huma.StreamResponse, error) {
	m, err := service.From(ctx).Data(ctx, in.ID)
	return s.attachment(fmt.Sprintf("message-%d.bin", in.ID), octetStream, func(w io.Writer) error {
		_, err := w.Write(m.Data)
		return err
	}), err
}

func (s *server) exportMessages(ctx context.Context, in *exportQuery) (*huma.StreamResponse, error) {
	filter, err := filterOf(ctx)
	return s.attachment("messages"+in.Format.Extension(), in.Format.ContentType(), func(w io.Writer) error {
		_, err := service.From(ctx).Export(ctx, w, in.Format, filter, in.Note)
		return err
	}), err
}

func (s *server) importMessages(ctx context.Context, in *importQuery) (*reply[imported], error) {
	session := service.From(ctx)
	job, err := session.Import(ctx, service.Import{
		Queue: in.Queue, File: requestOf(ctx).Body, AllowDuplicates: in.AllowDuplicates, AllowOtherQueues: in.AllowOtherQueues, Note: in.Note,
	})
	var replays []store.Job
	if err == nil && in.Replay {
		replays, err = session.ReplayImported(ctx, job, store.JobOptions{}, in.Note)
	}
	return answer(imported{job, orEmpty(replays)}, err)
}
