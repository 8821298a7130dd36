package reprocess

import (
	"cmp"
	"context"
	"time"

	"boqd/internal/fault"
	"boqd/internal/message"
	"boqd/internal/mq"
	"boqd/internal/store"
)

// whereabouts is what a destination says of the trial messages that were sent to it. A higher one outweighs a lower.
type whereabouts int

const (
	read    whereabouts = iota
	unclear             // the queue is being read but is not empty, and boqd may not browse it
	unknown             // its depth cannot be read
	unread
)

// watchTrial judges a job whose trial messages are out. They must leave their destination, and then stay away for the trial's wait.
func (r *replayer) watchTrial(ctx context.Context, job *store.Job) error {
	steady := context.WithoutCancel(ctx)
	lease := r.locked.lease
	sent, err := r.worker.Store.TrialMessages(steady, job.ID)
	if err != nil {
		return err
	}
	// The destination is looked at first, so that a message on its way back cannot slip between the two looks.
	where, queue, err := r.findAtDestinations(sent)
	if err != nil {
		return err
	}
	cameBack, err := r.anyCameBack(ctx, job, sent)
	if err != nil || ctx.Err() != nil {
		return err
	}
	now := r.worker.Store.Now()
	hadLeft := !job.TrialLeftAt.IsZero()
	switch {
	case cameBack:
		return lease.EndTrial(steady, job.ID, store.StatusTrialFailed)
	case where == unread:
		if err := lease.RestartTrial(steady, job.ID); err != nil {
			return err
		}
		return r.holdUp(ctx, job, fault.New(fault.TrialUnread, queue, nil))
	case hadLeft: // and the wait is over, or the job would not have this turn
		return lease.EndTrial(steady, job.ID, "")
	case where == read:
		return lease.BeginTrialWait(steady, *job)
	case where == unknown || now.Sub(job.ProgressAt) >= time.Duration(job.Options.TrialWaitSeconds)*time.Second:
		return lease.EndTrial(steady, job.ID, store.StatusTrialUnverified)
	}
	r.worker.turns.postpone(job.ID, nil, now) // the queue may yet be seen empty
	return nil
}

// findAtDestinations returns the least favourable answer, and the queue that gave it.
func (r *replayer) findAtDestinations(sent []store.TrialMessage) (worst whereabouts, queue string, err error) {
	bodies := map[string]map[store.Hash]bool{}
	for _, m := range sent {
		if bodies[m.Destination] == nil {
			bodies[m.Destination] = map[store.Hash]bool{}
		}
		bodies[m.Destination][m.BodyHash] = true
	}
	for name := range bodies {
		where, err := r.findAt(name, bodies[name])
		if err != nil {
			return 0, "", err
		}
		if where >= worst {
			worst = where
			queue = cmp.Or(name, r.locked.session.RequestQueue)
		}
	}
	return worst, queue, nil
}

func (r *replayer) findAt(name string, bodies map[store.Hash]bool) (whereabouts, error) {
	session := r.locked.session
	level, err := levelOf(session, name)
	switch {
	case err != nil || !level.Known:
		return unknown, err
	case level.Depth == 0:
		return read, nil
	}
	found, err := holdsAny(session, cmp.Or(name, session.RequestQueue), bodies, level.Depth)
	switch {
	case mq.ConnectionLost(err):
		return unknown, err
	case err != nil && level.Readers > 0:
		return unclear, nil
	case err != nil || found:
		return unread, nil
	}
	return read, nil
}

// holdsAny browses a queue's first messages for one with any of the bodies.
func holdsAny(session *mq.Session, queue string, bodies map[store.Hash]bool, limit int) (bool, error) {
	browser, err := session.BrowseDestination(queue)
	if err != nil {
		return false, err
	}
	defer browser.Close()
	for range limit {
		browsed, found, err := browser.Next()
		if !found {
			return false, err
		}
		content, _ := message.Parse(browsed.Message) // what follows an unreadable header counts as body
		if bodies[content.BodyHash()] {
			return true, nil
		}
	}
	return false, nil
}

// anyCameBack also looks for returns that no pass has recorded yet.
func (r *replayer) anyCameBack(ctx context.Context, job *store.Job, sent []store.TrialMessage) (bool, error) {
	// A pass may have recorded one since the job was read.
	current, err := r.worker.Store.Job(context.WithoutCancel(ctx), job.ID)
	if err != nil || current.CameBack > 0 {
		return true, err
	}
	level, err := r.locked.lock.BackoutLevel()
	if err != nil {
		return false, err
	}
	bodies := map[store.Hash]bool{}
	for _, m := range sent {
		bodies[m.BodyHash] = true
	}
	cameBack := false
	q := r.locked.lease.Queue
	options := scanOptions{open: r.locked.lock.Browse, epoch: q.Epoch + 1, now: r.worker.Store.Now(), depth: level.Depth}
	err = r.worker.survey(ctx, options, func(it *item) error {
		// The body counts too, for a message whose key has changed, or that is in doubt and so is not followed.
		cameBack = cameBack || it.record.ReplayJob == job.ID || !it.wasWaiting && bodies[it.described.BodyHash]
		return nil
	})
	return cameBack, err
}
