package operate

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"os"

	"boqd/internal/archive"
	"boqd/internal/store"

	"golang.org/x/sync/errgroup"
)

const importChunkBytes = 4 << 20

// Imported is the outcome of an import.
type Imported struct {
	Job store.Job
	// Rows matches every row from the file that is still unhandled, whichever run stored it.
	Rows store.Filter
}

// Import stores a dump or a JSON Lines file as dead letters of a queue. It reads the file twice,
// first for the hash by which a second run knows the records that are stored already.
func (o Operator) Import(ctx context.Context, queueName string, file io.ReadSeeker, by store.Actor) (Imported, error) {
	queue, err := o.FindQueue(ctx, queueName)
	if err != nil {
		return Imported{}, err
	}
	describer, err := queue.Describer(o.Keys)
	if err != nil {
		return Imported{}, err
	}
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return Imported{}, err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return Imported{}, err
	}
	records, err := archive.NewReader(file)
	if err != nil {
		return Imported{}, store.Invalid("the file cannot be imported: %s", err)
	}
	job, err := o.BeginImport(ctx, queue.QueueID, by)
	if err != nil {
		return Imported{}, err
	}
	origin, ending := store.Hash(hash.Sum(nil)), store.Completed
	if err = o.storeRecords(ctx, job, origin, records, describer); err != nil {
		ending = store.JobFailed
	}
	job, endErr := o.EndImport(context.WithoutCancel(ctx), job, ending)
	return Imported{job, store.Filter{Queue: queue.FullName(), Origin: origin[:]}}, errors.Join(err, endErr)
}

// ImportStream is Import for input that can be read only once, which it keeps in a private temporary file meanwhile.
func (o Operator) ImportStream(ctx context.Context, queueName string, input io.Reader, by store.Actor) (Imported, error) {
	spool, err := os.CreateTemp("", "boqd-import-")
	if err != nil {
		return Imported{}, err
	}
	defer os.Remove(spool.Name())
	defer spool.Close()
	if _, err := io.Copy(spool, input); err != nil {
		return Imported{}, err
	}
	if _, err := spool.Seek(0, io.SeekStart); err != nil {
		return Imported{}, err
	}
	return o.Import(ctx, queueName, spool, by)
}

// ReplayImported replays the rows of an imported file that are neither handled nor in a job. There may be none.
func (o Operator) ReplayImported(ctx context.Context, imported Imported, options store.JobOptions, by store.Actor) ([]store.Job, error) {
	request := store.JobRequest{Kind: store.Replay, Filter: imported.Rows, Options: options, By: by}
	if preview, err := o.Preview(ctx, request); err != nil || preview.Eligible == 0 {
		return nil, err
	}
	return o.CreateJobs(ctx, request)
}

// storeRecords reads each chunk while the one before is being written.
func (o Operator) storeRecords(ctx context.Context, job store.Job, origin store.Hash, records *archive.Reader, describer store.Describer) error {
	var writing errgroup.Group
	for {
		rows, refused, readErr := readChunk(records, describer)
		if err := writing.Wait(); err != nil {
			return err
		}
		writing.Go(func() error { return o.AddImported(ctx, job, origin, rows, refused) })
		if errors.Is(readErr, io.EOF) {
			return writing.Wait()
		}
		if readErr != nil {
			return errors.Join(readErr, writing.Wait())
		}
	}
}

func readChunk(records *archive.Reader, describer store.Describer) (rows []*store.NewRow, refused []store.Member, err error) {
	for size := 0; size < importChunkBytes && len(rows)+len(refused) < store.MaxUnitOfWork; {
		item, err := records.Next()
		if err != nil {
			return rows, refused, err
		}
		if item.Err != nil {
			refused = append(refused, store.Member{Line: item.Line, Reason: item.Err.Error()})
			continue
		}
		size += len(item.Message.Data)
		rows = append(rows, &store.NewRow{
			Facts: describer.Describe(item.Message).Facts, Message: item.Message,
			State: store.DeadLetter, Reason: "imported", Position: item.Position,
		})
	}
	return rows, refused, nil
}
