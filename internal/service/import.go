package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/sync/errgroup"

	"boqd/internal/archive"
	"boqd/internal/message"
	"boqd/internal/store"
)

// ReasonOtherQueue is why a record that names another queue is refused.
const ReasonOtherQueue = "it was exported from another queue"

const importChunkBytes = 4 << 20

// Import asks for a dump or a JSON Lines file to be stored as dead letters of a queue.
type Import struct {
	Queue string
	File  io.Reader
	// AllowDuplicates stores records that equal stored messages too.
	AllowDuplicates bool
	// AllowOtherQueues takes records that say they came from another queue.
	AllowOtherQueues bool
	Note             string
}

// Import returns its job even along with an error, if that came after some records were stored.
func (s *Session) Import(ctx context.Context, in Import) (job store.Job, err error) {
	err = s.act(in.Note, func(by store.Actor) error {
		source, err := s.openRecords(ctx, in)
		if err != nil {
			return err
		}
		importer, err := s.db.BeginImport(ctx, source.queue.QueueID, in.AllowDuplicates, by)
		if err != nil {
			return err
		}
		failure := storeRecords(ctx, source, importer)
		ending := store.Completed
		if failure != nil {
			ending = store.JobFailed
		}
		job, err = importer.End(context.WithoutCancel(ctx), ending)
		return errors.Join(failure, err)
	})
	return job, err
}

// ReplayImported replays the messages of an imported file that are neither handled nor in a job,
// whichever import stored them. There may be none.
func (s *Session) ReplayImported(ctx context.Context, imported store.Job, options store.JobOptions, note string) ([]store.Job, error) {
	request := JobRequest{Kind: store.Replay, Filter: store.Filter{Queue: imported.FullName(), Job: imported.ID}, Options: options, Note: note}
	preview, err := s.Preview(ctx, request)
	if err != nil || preview.Eligible == 0 {
		return nil, err
	}
	return s.CreateJobs(ctx, request)
}

// recordSource turns a file's records into messages of one queue.
type recordSource struct {
	records          *archive.Reader
	queue            store.Queue
	describer        store.Describer
	allowOtherQueues bool
}

func (s *Session) openRecords(ctx context.Context, in Import) (recordSource, error) {
	source := recordSource{allowOtherQueues: in.AllowOtherQueues}
	if in.Queue == "" {
		return source, store.Invalid("choose the queue that the messages belong to")
	}
	var err error
	if source.queue, err = s.db.FindQueue(ctx, in.Queue); err != nil {
		return source, err
	}
	if source.describer, err = source.queue.Describer(s.keys); err != nil {
		return source, err
	}
	if source.records, err = archive.NewReader(in.File); err != nil {
		return source, store.Invalid("the file cannot be imported: %s", err)
	}
	return source, nil
}

// storeRecords reads each chunk while the one before is being written.
func storeRecords(ctx context.Context, source recordSource, importer *store.Importer) error {
	var writing errgroup.Group
	for {
		records, refused, readErr := source.readChunk()
		if err := writing.Wait(); err != nil {
			return err
		}
		writing.Go(func() error { return importer.Add(ctx, records, refused) })
		if errors.Is(readErr, io.EOF) {
			return writing.Wait()
		}
		if readErr != nil {
			return errors.Join(readErr, writing.Wait())
		}
	}
}

func (s recordSource) readChunk() (records []*store.Change, refused []store.Member, err error) {
	size := 0
	for size < importChunkBytes && len(records)+len(refused) < store.MaxUnitOfWork {
		item, err := s.records.Next()
		if err != nil {
			return records, refused, err
		}
		if problem := cmp.Or(item.Err, s.checkSource(item.Source)); problem != nil {
			refused = append(refused, store.Member{Line: item.Line, State: store.Failed, Reason: problem.Error()})
			continue
		}
		size += len(item.Message.Data)
		records = append(records, s.describer.Prepare(item.Message, nil))
	}
	return records, refused, nil
}

// checkSource keeps one queue's export from being replayed to another queue's consumer.
func (s recordSource) checkSource(from archive.Source) error {
	// A row of someone's own table may name the request queue.
	sameQueue := from.Queue == "" || from.Queue == s.queue.Queue || from.Queue == s.queue.FullName() || from.Queue == s.queue.RequestQueueName()
	sameManager := from.QueueManager == "" || from.QueueManager == s.queue.QueueManager
	if s.allowOtherQueues || sameQueue && sameManager {
		return nil
	}
	const longestName = 100
	name := strings.TrimSuffix(from.Queue+"@"+from.QueueManager, "@")
	return fmt.Errorf("%s: %s", ReasonOtherQueue, message.Printable(name, longestName))
}
