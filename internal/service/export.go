package service

import (
	"context"
	"errors"
	"fmt"
	"io"

	"boqd/internal/archive"
	"boqd/internal/store"
)

// PreviewExport counts the messages that an export would write.
func (s *Session) PreviewExport(ctx context.Context, f store.Filter) (store.Preview, error) {
	return s.db.PreviewExport(ctx, f)
}

// Export streams the matching messages, oldest first, and returns their number. A bad filter is refused before
// anything is written. A message that cannot be read is left out, and named in the error after the rest are written.
func (s *Session) Export(ctx context.Context, w io.Writer, format archive.Format, f store.Filter, note string) (int, error) {
	if format.NeedsMessage() && !f.HasOnlyParked() {
		return 0, store.Invalid("only parked messages are stored whole, so these can be exported as csv only")
	}
	out := archive.NewWriter(w, format)
	total := 0
	byQueue := map[int64]int{}
	var unreadable []int64
	write := func(row store.Row, data store.Data) error {
		if data.Problem != nil {
			unreadable = append(unreadable, row.ID)
			return nil
		}
		total++
		byQueue[row.QueueID]++
		return out.Write(archive.Record{Message: data.Message, Meta: metaOf(row)})
	}
	err := s.db.EachPage(ctx, f, true, func(rows []store.Row) error {
		if format.NeedsMessage() {
			return s.readData(ctx, rows, write)
		}
		for _, row := range rows {
			if err := write(row, store.Data{}); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = out.Close()
	}
	// An export that broke off has still shown some messages to someone.
	for queueID, count := range byQueue {
		data := store.EventData{Messages: count, Format: string(format)}
		err = errors.Join(err, s.db.AddEvent(context.WithoutCancel(ctx), queueID, store.MessageExported, s.actor(note), data))
	}
	if err == nil && len(unreadable) > 0 {
		err = &IncompleteExport{unreadable}
	}
	return total, err
}

// IncompleteExport is a file that is whole, but lacks some of the messages that matched.
type IncompleteExport struct{ LeftOut []int64 }

func (e *IncompleteExport) Error() string {
	const named = 10
	return fmt.Sprintf("the export lacks %d messages whose data is not stored or is damaged, among them %v", len(e.LeftOut), e.LeftOut[:min(len(e.LeftOut), named)])
}

func metaOf(r store.Row) archive.Meta {
	return archive.Meta{
		ID: r.ID, QueueManager: r.QueueManager, Queue: r.Queue, State: string(r.State), Key: r.Key, OrderNumber: r.OrderNumber,
		Reason: r.Reason, Detail: r.Detail, Type: r.Type, Application: r.Application, Attempts: r.Attempts, ParkedAt: r.ParkedAt,
		Size: r.Size, SHA256: r.SHA256.String(), MsgID: r.MsgID.String(), CorrelID: r.CorrelID.String(),
	}
}
