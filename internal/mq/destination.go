package mq

import (
	"math"

	"boqd/internal/fault"
	"boqd/internal/mq/mqi"
)

// Purpose is why a destination is opened. It decides how a message's context can be kept.
type Purpose int

// A move can pass on the context of the get before it. A replay has only the stored descriptor.
const (
	ForMoves Purpose = iota
	ForReplays
)

// contextModes are tried in order, until one is within the user's authority.
var contextModes = []struct {
	open mqi.OpenOptions
	put  mqi.PutOptions
}{
	ForMoves:   {mqi.OpenPassAllContext, mqi.PutPassAllContext},
	ForReplays: {mqi.OpenSetAllContext, mqi.PutSetAllContext},
	{},
}

// Destination is a queue that is open for output on the working connection.
type Destination struct {
	Name    string
	handle  handle
	context mqi.PutOptions
	gauge   gauge
}

// Open opens QUEUE or QUEUE@QMGR for output or, with no name, the request queue.
func (s *Session) Open(name string, purpose Purpose) (d *Destination, err error) {
	if name == "" {
		if name, err = s.FindRequestQueue(); err != nil {
			return nil, err
		}
	}
	d, object := &Destination{Name: name}, s.Object(name)
	for _, mode := range contextModes[purpose:] {
		d.context = mode.put
		if d.handle, err = s.working.open(object, mqi.OpenOutput|mode.open); mqi.ReasonOf(err) != mqi.NotAuthorized {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	d.gauge, err = s.working.gauge(object)
	if err == nil && purpose == ForMoves && d.gauge.handle.queue == s.BackoutQueue {
		err = fault.New(fault.RequestQueueIsBackoutQueue, name, nil)
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// Close closes the queue.
func (d *Destination) Close() {
	d.gauge.close()
	_ = d.gauge.conn.closeHandle(d.handle)
}

// KeepsContext reports whether messages keep their sender's user, application and put time.
func (d *Destination) KeepsContext() bool { return d.context != 0 }

// Room is what a destination can take now. What cannot be read is unlimited.
type Room struct {
	Messages  int // until the fill limit
	Capacity  int // the fill limit itself
	MaxLength int
}

// Room measures up to a percentage of the queue's maximum depth. Having no room is a fault.
func (d *Destination) Room(fillPercent int) (Room, error) {
	level, err := d.gauge.read()
	if !level.Known {
		return Room{math.MaxInt, math.MaxInt, math.MaxInt}, err
	}
	capacity := max(level.MaxDepth*fillPercent/100, 1)
	room := Room{capacity - level.Depth, capacity, level.MaxLength}
	switch {
	case level.PutInhibited:
		err = d.refusal(mqi.PutInhibited)
	case level.Depth >= level.MaxDepth:
		err = d.refusal(mqi.QFull)
	case room.Messages <= 0:
		err = d.FillLimit()
	}
	return room, err
}

// FillLimit is the fault of a destination that has no room below its fill limit.
func (d *Destination) FillLimit() error { return fault.New(fault.FillLimit, d.handle.queue, nil) }

// TooBig is the error that a put would give for a message longer than Room.MaxLength.
func (d *Destination) TooBig() error { return d.refusal(mqi.MsgTooBigForQ) }

func (d *Destination) refusal(reason mqi.Reason) error {
	return d.gauge.conn.fault(&mqi.Error{Verb: "MQPUT", Reason: reason}, d.handle.queue)
}
