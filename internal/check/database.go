package check

import (
	"context"
	"errors"

	"boqd/internal/config"
	"boqd/internal/store"
)

// database also learns which queues another instance is at work on, and so has open.
func (r *run) database(ctx context.Context, queues []config.Settings) error {
	db, err := store.Open(queues[0].DatabaseURL.Reveal())
	if err != nil {
		return err
	}
	defer db.Close()
	schema, err := db.Schema(ctx)
	if err != nil {
		return err
	}
	if err := db.CheckWritable(ctx); err != nil {
		return err
	}
	report := func(text string) {
		r.findings = append(r.findings, Finding{Level: OK, Subject: "database", Text: text})
	}
	switch schema {
	case store.NoSchema:
		report("It can be written, and has no tables yet: boqd run creates them.")
		return nil
	case store.OlderSchema:
		report("It can be written, and has the format of an older boqd: boqd run migrates it, which shuts older instances out.")
		return nil
	}
	report("It can be written, and its tables are up to date.")
	for _, queue := range queues {
		name := queue.FullQueueName()
		q, err := db.FindQueue(ctx, name)
		if errors.Is(err, store.ErrNotFound) {
			continue
		}
		if err != nil {
			return err
		}
		if r.siblingAtWork[name], err = db.SiblingAtWork(ctx, q.QueueID, ""); err != nil {
			return err
		}
	}
	return nil
}
