package reprocess

import (
	"boqd/internal/fault"
	"boqd/internal/message"
	"boqd/internal/mq"
	"boqd/internal/store"
)

// shipment is a member of a replay, ready to be put.
type shipment struct {
	id      int64
	message message.Message
	queue   string
	to      *mq.Destination
	// rerouted means that queue is not what the job has recorded, as for an alias of the request queue.
	rerouted bool
	problem  string // if set, why it cannot be sent at all
}

// destinationError is a destination that takes nothing now, on a sound connection.
type destinationError struct{ error }

func (e *destinationError) Unwrap() error { return e.error }

// prepare returns the leading members that their destinations have room for. It fails if that is none
// or, in an all-or-none job, not all. A job never skips ahead, so that its messages keep their order.
func (r *replayer) prepare(job *store.Job, members []store.Outgoing) ([]shipment, error) {
	r.locked.destinations.trim()
	rooms := map[string]*mq.Room{}
	var shipments []shipment
	var held error
	for _, member := range members {
		s, err := r.address(job, member)
		if err == nil && s.problem == "" {
			err = r.reserveRoom(job, &s, rooms)
		}
		if mq.ConnectionLost(err) {
			return nil, err
		}
		if err != nil && held == nil {
			held = &destinationError{err}
		}
		// An all-or-none job looks on, in case it can never be sent and should fail and not wait.
		if !job.Options.AllOrNone && (held != nil || len(rooms) > maxDestinations) {
			break
		}
		shipments = append(shipments, s)
	}
	if len(shipments) == 0 || job.Options.AllOrNone && firstProblem(shipments) < 0 {
		return shipments, held
	}
	return shipments, nil
}

// address works out a member's queue, and the form in which it is sent.
func (r *replayer) address(job *store.Job, member store.Outgoing) (shipment, error) {
	s := shipment{id: member.ID, message: member.Message}
	if member.Problem != nil {
		s.problem = member.Problem.Error()
		return s, nil
	}
	if job.Options.NoExpiry {
		s.message.Descriptor.Expiry = message.NoExpiry
	}
	keepsHeader := false
	if member.Destination == nil || s.message.Descriptor.Format == message.FormatDLH {
		route := r.worker.Describer.Router.Replay(member.Message, member.AddressedTo)
		s.queue = route.Home
		keepsHeader = route.KeepDeadLetterHeader && job.Options.To == ""
	}
	if member.Destination != nil {
		s.queue = *member.Destination
	}
	if !keepsHeader {
		var err error
		if s.message, err = s.message.WithoutDeadLetterHeader(); err != nil {
			s.problem = err.Error()
			return s, nil
		}
	}
	if job.Options.To != "" { // it was checked when the job was made
		s.queue = job.Options.To
		s.rerouted = member.Destination == nil
		return s, nil
	}
	resolved, err := r.locked.destinations.resolve(s.queue)
	if err != nil {
		return s, err
	}
	routes := r.locked.destinations.routes()
	s.queue = routes.Canonical(resolved)
	s.rerouted = member.Destination == nil || s.queue != *member.Destination
	if !routes.Allows(s.queue) {
		s.problem = notAllowed(s.queue).Error()
	}
	return s, nil
}

// reserveRoom opens a shipment's destination, and counts the shipment against the room that is left there.
func (r *replayer) reserveRoom(job *store.Job, s *shipment, rooms map[string]*mq.Room) error {
	var err error
	s.to, err = r.locked.destinations.open(s.queue, mq.ForReplays)
	// A pattern lets a message name a queue that does not exist, which must not hold up those behind it.
	if fault.Is(err, fault.QueueMissing) && job.Options.To == "" && s.queue != "" {
		s.problem = refusal(err)
		return nil
	}
	if err != nil {
		return err
	}
	if rooms[s.queue] == nil {
		room, err := s.to.Room(r.worker.Settings.MaxQueueFillPercent)
		if err != nil {
			return err
		}
		rooms[s.queue] = &room
	}
	room := rooms[s.queue]
	room.Messages--
	room.Capacity--
	switch {
	case room.Capacity < 0 && job.Options.AllOrNone:
		s.problem = ReasonNeverFits
	case room.Messages < 0:
		return s.to.FillLimit()
	}
	return nil
}
