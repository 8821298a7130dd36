package mq

import (
	"bytes"

	"boqd/internal/fault"
	"boqd/internal/message"
	"boqd/internal/mq/mqi"
)

// A buffer starts small, because one longer than the channel's MAXMSGL can fail the call.
// It grows to the largest message met, so that each costs one round trip, up to keptBuffer.
const (
	firstBuffer = 32 << 10
	keptBuffer  = 4 << 20
)

// Ref is enough to take a browsed message.
type Ref struct {
	Token  mqi.Token
	Length int
}

// Browsed is a message that is still on its queue.
type Browsed struct {
	Ref
	message.Message
	// Unreadable, if set, says why there is a descriptor but no data.
	Unreadable *fault.Fault
}

// Browser sweeps a queue once, from its head, leaving receipts out.
type Browser struct {
	conn   *conn
	handle handle
	step   mqi.GetOptions
	buffer []byte
}

// Browse starts a sweep on the browsing connection.
func (s *Session) Browse() (*Browser, error) {
	return s.browsing.browse(mqi.Object{Queue: s.BackoutQueue})
}

// BrowseDestination starts a sweep of another queue, on the working connection.
func (s *Session) BrowseDestination(name string) (*Browser, error) {
	return s.working.browse(s.Object(name))
}

func (c *conn) browse(object mqi.Object) (*Browser, error) {
	h, err := c.open(object, mqi.OpenBrowse|mqi.OpenNoReadAhead)
	if err != nil {
		return nil, err
	}
	return &Browser{conn: c, handle: h, step: mqi.GetBrowseFirst, buffer: make([]byte, firstBuffer)}, nil
}

// Close ends the sweep.
func (b *Browser) Close() { _ = b.conn.closeHandle(b.handle) }

// Next returns the next message, or false at the end of the queue.
func (b *Browser) Next() (Browsed, bool, error) {
	for {
		buffer := b.buffer
		got, found, err := b.advance(buffer)
		if BlamesMessage(err) {
			buffer = nil
			got, found, err = b.advance(buffer) // step onto it without its data
		}
		if !found {
			return Browsed{}, false, err
		}
		if isReceipt(got.Descriptor) {
			continue
		}
		m := Browsed{Ref: Ref{got.Token, got.Length}, Message: message.Message{Descriptor: got.Descriptor}}
		if got.Length <= len(buffer) {
			m.Data = bytes.Clone(buffer[:got.Length])
			return m, true, nil
		}
		if found, err = b.reread(&m); found || err != nil {
			return m, found, err
		}
	}
}

func (b *Browser) advance(buffer []byte) (mqi.Got, bool, error) {
	got, found, err := b.conn.get(b.handle, mqi.GetRequest{Options: b.step | mqi.GetAcceptTruncated | mqi.GetNoSyncpoint}, buffer)
	if err == nil {
		b.step = mqi.GetBrowseNext
	}
	return got, found, err
}

// reread fetches the whole of the message under the cursor, unless it has gone.
func (b *Browser) reread(m *Browsed) (bool, error) {
	whole, found, err := b.conn.getWhole(b.handle, mqi.GetRequest{Options: mqi.GetBrowseUnderCursor | mqi.GetNoSyncpoint}, m.Length)
	if BlamesMessage(err) {
		m.Unreadable = Unreadable(b.handle.queue, err)
		return true, nil
	}
	if m.Data = whole.Data; found && len(b.buffer) < len(m.Data) && len(m.Data) <= keptBuffer {
		b.buffer = make([]byte, len(m.Data))
	}
	return found, err
}

// Unreadable words the failure to get one message of a queue.
func Unreadable(queue string, err error) *fault.Fault {
	return newFault(fault.MessageUnreadable, queue, &mqi.Error{Verb: "MQGET", Reason: mqi.ReasonOf(err)})
}

// getWhole never accepts truncation, which would destroy the tail of a taken message.
func (c *conn) getWhole(h handle, request mqi.GetRequest, length int) (message.Message, bool, error) {
	for {
		buffer := make([]byte, length)
		got, found, err := c.get(h, request, buffer)
		if !found {
			return message.Message{}, false, err
		}
		if got.Length <= length {
			return message.Message{Descriptor: got.Descriptor, Data: buffer[:got.Length]}, true, nil
		}
		length = got.Length
	}
}

// Peek is Next for a caller that needs no data, which then does not cross the network.
func (b *Browser) Peek() (Browsed, bool, error) {
	for {
		got, found, err := b.advance(nil)
		if !found || !isReceipt(got.Descriptor) {
			return Browsed{Ref: Ref{got.Token, got.Length}, Message: message.Message{Descriptor: got.Descriptor}}, found, err
		}
	}
}

// BackoutLevel is the backout queue's level, read on the browsing connection. Where it may not ask, it counts the messages.
func (s *Session) BackoutLevel() (Level, error) { return s.browsing.countedLevel(s.BackoutQueue) }

func (c *conn) countedLevel(queue string) (Level, error) {
	level, err := c.level(mqi.Object{Queue: queue})
	if level.Known || err != nil {
		return level, err
	}
	b, err := c.browse(mqi.Object{Queue: queue})
	if err != nil {
		return Level{}, err
	}
	defer b.Close()
	for ; ; level.Depth++ {
		if _, found, err := b.Peek(); !found {
			return level, err
		}
	}
}
