package reprocess

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"boqd/internal/fault"
	"boqd/internal/mq"
	"boqd/internal/store"
)

// The ways in which a whole all-or-none replay can fail.
const (
	ReasonNeverFits    = "The destination cannot hold all of these at once within MaxQueueFillPercent"
	ReasonUnitTooLarge = "The queue manager cannot take all of these in one unit of work"
)

// replayer carries out replay jobs, a batch at a time.
type replayer struct {
	worker *Worker
	locked *lockedSession

	// loaded is the next members of the job that had the last turn. Only the lease's holder sends members,
	// and BeginBatch refuses a job that has been stopped since, so they cannot go stale.
	loaded    []store.Outgoing
	loadedJob int64
}

func (w *Worker) newReplayer(locked *lockedSession) *replayer {
	return &replayer{worker: w, locked: locked}
}

// takeTurn sends one batch of a job, or finds out why it cannot.
func (r *replayer) takeTurn(ctx context.Context, job *store.Job) error {
	r.worker.turns.last = job.ID
	if job.State != store.Running {
		return r.leaveToCoordinator(ctx, job)
	}
	limit := min(store.MaxUnitOfWork, cmp.Or(job.Options.Rate, math.MaxInt))
	if job.Options.Trial > 0 && !job.TrialOver {
		leftToSend := job.Options.Trial - job.Succeeded - job.InDoubt
		if leftToSend <= 0 {
			return r.watchTrial(ctx, job)
		}
		limit = min(limit, leftToSend)
	}
	started := r.worker.Store.Now()
	done, err := r.sendNext(ctx, job, limit)
	switch {
	case errors.Is(err, store.ErrJobStopped) || err == nil && done == 0:
		return r.leaveToCoordinator(ctx, job)
	case errors.As(err, new(*destinationError)) || isPutError(err) || mq.OutOfResources(err):
		return r.holdUp(ctx, job, fault.Of(err))
	case err == nil && job.Options.Rate > 0:
		until := started.Add(timeFor(done, job.Options.Rate))
		return r.locked.lease.DelayJob(context.WithoutCancel(ctx), job.ID, store.Delay{Excused: true, Until: until})
	}
	return err
}

// leaveToCoordinator is for a job that has nothing to send now. It may be about to end.
func (r *replayer) leaveToCoordinator(ctx context.Context, job *store.Job) error {
	r.worker.turns.postpone(job.ID, nil, r.worker.Store.Now())
	return r.worker.Store.CoordinateJob(context.WithoutCancel(ctx), job.ID)
}

// holdUp makes a job wait for its destination. Only a full one stops the job's timeout.
func (r *replayer) holdUp(ctx context.Context, job *store.Job, cause *fault.Fault) error {
	status := store.JobStatus(cause.Kind)
	if job.Status != status {
		r.worker.Logger.Warn("replay is held up", "job", job.ID, "cause", cause.Cause, "advice", cause.Advice, "detail", cause.Detail)
	}
	r.worker.turns.postpone(job.ID, cause, r.worker.Store.Now())
	r.locked.destinations.closeAll() // the handle itself may be what has gone bad
	isFull := cause.Kind == fault.QueueFull || cause.Kind == fault.FillLimit
	return r.locked.lease.DelayJob(context.WithoutCancel(ctx), job.ID, store.Delay{Status: status, Queue: cause.Object, Excused: isFull})
}

// sendNext gives up to limit members an outcome, and returns their number.
func (r *replayer) sendNext(ctx context.Context, job *store.Job, limit int) (int, error) {
	steady := context.WithoutCancel(ctx)
	maxBytes := int(r.worker.Settings.MaxBatchBytes)
	if job.Options.AllOrNone {
		maxBytes = store.MaxAllOrNoneBytes
	}
	hadLastTurn := r.loadedJob == job.ID
	members := r.loaded
	r.loaded = nil
	r.loadedJob = job.ID
	if !hadLastTurn || len(members) == 0 {
		var err error
		if members, err = r.worker.Store.NextOutgoing(steady, job.ID, 0, limit, maxBytes); err != nil || len(members) == 0 {
			return 0, err
		}
	}
	shipments, err := r.prepare(job, members[:min(len(members), limit)])
	if err != nil {
		return 0, err
	}
	if job.Options.AllOrNone {
		return len(shipments), r.sendAllOrNone(steady, job, shipments)
	}

	// A job that has the worker to itself reads its next batch while this one goes out. One huge message in memory is enough.
	rest := members[len(shipments):]
	var reading *task
	if last := members[len(members)-1]; len(rest) == 0 && hadLastTurn && limit == store.MaxUnitOfWork && len(last.Message.Data) <= maxBytes {
		reading = start(func() (err error) {
			rest, err = r.worker.Store.NextOutgoing(steady, job.ID, last.ID, limit, maxBytes)
			return err
		})
	}
	err = r.sendEach(ctx, job, shipments)
	if reading.wait() == nil && err == nil {
		r.loaded = rest
	}
	return len(shipments), err
}

// sendEach fails a message that cannot be sent, and goes on with the rest.
func (r *replayer) sendEach(ctx context.Context, job *store.Job, shipments []shipment) error {
	steady := context.WithoutCancel(ctx)
	r.locked.committer.beginBatch()
	for len(shipments) > 0 && ctx.Err() == nil {
		done, err := r.sendSome(steady, job, shipments)
		if err != nil {
			return err
		}
		shipments = shipments[done:]
	}
	return nil
}

// sendSome gives at least the first message an outcome.
func (r *replayer) sendSome(ctx context.Context, job *store.Job, shipments []shipment) (int, error) {
	if first := shipments[0]; first.problem != "" {
		// Messages that share a problem fail together, since there may be thousands.
		alike := slices.IndexFunc(shipments, func(s shipment) bool { return s.problem != first.problem })
		if alike < 0 {
			alike = len(shipments)
		}
		return alike, r.fail(ctx, job, shipments[:alike], first.problem)
	}
	if bad := firstProblem(shipments); bad >= 0 {
		shipments = shipments[:bad]
	}
	done, err := r.locked.committer.commitSome(len(shipments), func(n int, async bool) (int, error) {
		return r.sendBatch(ctx, job, shipments[:n], async)
	})
	if mq.BlamesMessage(err) {
		return 1, r.fail(ctx, job, shipments[:1], refusal(err))
	}
	if err != nil {
		return 0, err
	}
	return done, r.worker.settleBatches(ctx, r.locked)
}

func (r *replayer) sendAllOrNone(ctx context.Context, job *store.Job, shipments []shipment) error {
	if bad := firstProblem(shipments); bad >= 0 {
		if shipments[bad].problem == ReasonNeverFits {
			return r.fail(ctx, job, shipments, ReasonNeverFits)
		}
		return r.fail(ctx, job, shipments[bad:bad+1], shipments[bad].problem)
	}
	reached, err := r.sendBatch(ctx, job, shipments, false)
	switch {
	case err == nil:
		return r.worker.settleBatches(ctx, r.locked)
	case mq.BlamesMessage(err) && reached < len(shipments):
		return r.fail(ctx, job, shipments[reached:reached+1], refusal(err))
	case mq.OutOfResources(err):
		return r.fail(ctx, job, shipments, ReasonUnitTooLarge+": "+fault.Of(err).Detail)
	}
	return err
}

func (r *replayer) fail(ctx context.Context, job *store.Job, shipments []shipment, reason string) error {
	return r.locked.lease.FailMembers(ctx, *job, shipments[0].id, shipments[len(shipments)-1].id, reason)
}

func firstProblem(shipments []shipment) int {
	return slices.IndexFunc(shipments, func(s shipment) bool { return s.problem != "" })
}
