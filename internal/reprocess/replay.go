package reprocess

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"boqd/internal/fault"
	"boqd/internal/mq"
	"boqd/internal/store"
)

// replay is one turn of a replay job.
type replay struct {
	*shift
	job    *store.Job
	to     *mq.Destination
	forget func([]store.Hash) // tells a pass in progress whose budgets have ended
}

// replayTurn sends one batch of a job.
func (s *shift) replayTurn(job *store.Job, forget func([]store.Hash)) (err error) {
	ahead, alone := s.ahead, s.lastJob == job.ID
	s.ahead, s.lastJob = readAhead{}, job.ID
	limit := min(store.MaxUnitOfWork, cmp.Or(job.Options.Rate, math.MaxInt))
	if job.State != store.Running {
		s.postpone(job.ID, nil)
		return s.Store.CoordinateJob(s.ctx, job.ID)
	}
	if job.Options.Trial > 0 && !job.TrialOver {
		allowed, err := s.trialLimit(job)
		if limit = min(limit, allowed); err != nil || limit <= 0 {
			return err
		}
	}
	r := replay{shift: s, job: job, forget: forget}
	var room mq.Room
	if r.to, err = s.destination(job.Options.To, mq.ForReplays); err == nil {
		room, err = r.to.Room(s.Settings.MaxQueueFillPercent)
	}
	if err != nil {
		return s.holdJob(job, err)
	}
	maxBytes := store.MaxAllOrNoneBytes
	if !job.Options.AllOrNone {
		limit, maxBytes = min(limit, room.Messages), int(s.Settings.MaxBatchBytes)
	}
	members := ahead.members[:min(len(ahead.members), limit)]
	if ahead.jobID != job.ID || len(members) == 0 {
		members, err = s.Store.NextOutgoing(s.ctx, job.ID, 0, limit, maxBytes)
	}
	started := s.Store.Now()
	switch {
	case err != nil:
		return err
	case len(members) == 0:
		s.postpone(job.ID, nil)
		return s.Store.CoordinateJob(s.ctx, job.ID)
	case job.Options.AllOrNone:
		err = r.sendAllOrNone(members, room)
	case alone && limit == store.MaxUnitOfWork:
		err = r.sendReadingAhead(members, maxBytes)
	default:
		err = r.sendEach(members)
	}
	switch {
	case errors.Is(err, store.ErrJobStopped):
		return s.Store.CoordinateJob(s.ctx, job.ID)
	case isPutError(err) || mq.OutOfResources(err) || FaultOf(err) != nil && FaultOf(err).Kind == fault.FillLimit:
		return s.holdJob(job, err)
	case err == nil && job.Options.Rate > 0:
		return s.lease.DelayJob(s.ctx, job.ID, started.Add(timeFor(len(members), job.Options.Rate)), "", true)
	}
	return err
}

// readAhead is a job's next members. Only the lease's holder sends members, and BeginBatch
// refuses a job that has been stopped since, so they cannot go stale.
type readAhead struct {
	jobID   int64
	members []store.Outgoing
}

func (r replay) sendReadingAhead(members []store.Outgoing, maxBytes int) error {
	next, last := readAhead{jobID: r.job.ID}, members[len(members)-1]
	if len(last.Message.Data) > maxBytes { // one huge message in memory is enough
		return r.sendEach(members)
	}
	reading := start(func() (err error) {
		next.members, err = r.Store.NextOutgoing(r.ctx, r.job.ID, last.ID, store.MaxUnitOfWork, maxBytes)
		return err
	})
	err := r.sendEach(members)
	if reading.wait() == nil && err == nil {
		r.ahead = next
	}
	return err
}

// unsendable says why a member cannot even be put, if it cannot.
func unsendable(member store.Outgoing) string {
	if member.Missing {
		return "Its row is no longer in the database"
	}
	if _, err := member.Message.WithoutDeadLetterHeader(); err != nil {
		return err.Error()
	}
	return ""
}

func firstUnsendable(members []store.Outgoing) int {
	return slices.IndexFunc(members, func(m store.Outgoing) bool { return unsendable(m) != "" })
}

func (r replay) fail(member store.Outgoing, reason string) error {
	return r.lease.FailMembers(r.ctx, *r.job, member.ID, member.ID, reason)
}

func (r replay) sendEach(members []store.Outgoing) error {
	for async := true; len(members) > 0 && !r.stopping(); {
		sendable := members
		if bad := firstUnsendable(members); bad >= 0 {
			sendable = members[:bad]
		}
		var done int
		var err error
		if len(sendable) == 0 {
			done, err = 1, r.fail(members[0], unsendable(members[0]))
		} else if done, err = r.commitSome(len(sendable), &async, r.attempt(sendable)); mq.BlamesMessage(err) {
			done, err = 1, r.fail(members[0], refusal(err))
		} else if err == nil {
			err = r.settleBatches()
		}
		if err != nil {
			return err
		}
		members = members[done:]
	}
	return nil
}

func (r replay) sendAllOrNone(members []store.Outgoing, room mq.Room) error {
	failAll := func(reason string) error {
		return r.lease.FailMembers(r.ctx, *r.job, members[0].ID, members[len(members)-1].ID, reason)
	}
	switch bad := firstUnsendable(members); {
	case bad >= 0:
		return r.fail(members[bad], unsendable(members[bad]))
	case len(members) > room.Capacity:
		return failAll("The destination cannot hold all of these at once within MaxQueueFillPercent")
	case len(members) > room.Messages:
		return r.to.FillLimit()
	}
	reached, err := r.attempt(members)(len(members), false)
	switch {
	case err == nil:
		return r.settleBatches()
	case mq.BlamesMessage(err) && reached < len(members):
		return r.fail(members[reached], refusal(err))
	case mq.OutOfResources(err):
		return failAll("The queue manager cannot take all of these in one unit of work: " + FaultOf(err).Detail)
	}
	return err
}
