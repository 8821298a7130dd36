package operate

import (
	"context"
	"errors"
	"io"

	"boqd/internal/archive"
	"boqd/internal/message"
	"boqd/internal/store"
)

// Export streams the matching messages, oldest first, and returns their number.
// A bad filter is refused before anything is written.
func (o Operator) Export(ctx context.Context, w io.Writer, format archive.Format, f store.Filter, by store.Actor) (int, error) {
	if f.State == store.Waiting && format.NeedsMessage() {
		return 0, store.Invalid("waiting messages are still on the queue, so they can be exported as csv only")
	}
	out, total, byQueue := archive.NewWriter(w, format), 0, map[int64]int{}
	write := func(row store.Row, m message.Message) error {
		total++
		byQueue[row.QueueID]++
		return out.Write(archive.Record{Message: m, Meta: metaOf(row)})
	}
	err := o.EachPage(ctx, f, true, func(rows []store.Row) error {
		if format.NeedsMessage() {
			return o.EachMessage(ctx, rows, write)
		}
		for _, row := range rows {
			if err := write(row, message.Message{}); err != nil {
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
		err = errors.Join(err, o.AddEvent(context.WithoutCancel(ctx), queueID, store.MessageExported, by, data))
	}
	return total, err
}

func metaOf(r store.Row) archive.Meta {
	return archive.Meta{
		ID: r.ID, QueueManager: r.QueueManager, Queue: r.Queue, State: string(r.State), Key: r.Key, OrderNumber: r.OrderNumber,
		Reason: r.Reason, Detail: r.Detail, Type: r.Type, Application: r.Application, Attempts: r.Attempts, ParkedAt: r.ParkedAt,
		Size: r.Size, SHA256: r.SHA256.String(), MsgID: r.MsgID.String(), CorrelID: r.CorrelID.String(),
	}
}
