package sim

import (
	"boqd/internal/message"
	"boqd/internal/mq/mqi"
)

const (
	getUnderCursor  mqi.GetOptions = 0x100
	getForceRFH2    mqi.GetOptions = 0x2000000
	getNoProperties mqi.GetOptions = 0x4000000

	getBrowse = mqi.GetBrowseFirst | mqi.GetBrowseNext | mqi.GetBrowseUnderCursor
)

type getRequest struct {
	mqi.GetRequest
	msgID        message.ID
	bufferLength int
}

// delivery holds as much of a message as fits the buffer. The data must not be written to.
type delivery struct {
	mqi.Got
	data []byte
}

func (s *session) get(id mqi.Handle, r getRequest) (d delivery, o outcome) {
	call := Call{Verb: "MQGET", Options: int32(r.Options), Browse: r.Options&getBrowse != 0}
	o = s.do(call, id, func() outcome {
		h, refusal := s.handleForGet(id, r)
		if refusal != mqi.None {
			return failed(refusal)
		}
		return s.deliver(h, r, &d)
	})
	return d, o
}

func (s *session) handleForGet(id mqi.Handle, r getRequest) (*handle, mqi.Reason) {
	h, refusal := s.use(id, openInput, mqi.NotOpenForInput)
	if r.Options&getBrowse != 0 || h != nil && r.Options&getUnderCursor != 0 {
		h, refusal = s.use(id, mqi.OpenBrowse, mqi.NotOpenForBrowse)
	}
	syncpoint := r.Options&mqi.GetSyncpoint != 0
	switch {
	case refusal != mqi.None:
		return nil, refusal
	case !atMostOne(r.Options & (getBrowse | getUnderCursor)),
		syncpoint && r.Options&(getBrowse|mqi.GetNoSyncpoint) != 0,
		syncpoint && h.opened.spec.DefaultReadAhead && h.options&mqi.OpenNoReadAhead == 0:
		return nil, mqi.OptionsError
	case r.bufferLength > s.maxLength:
		return nil, mqi.DataLengthError
	case h.opened.spec.InhibitGet || h.base.spec.InhibitGet:
		return nil, mqi.GetInhibited
	}
	return h, mqi.None
}

func (s *session) deliver(h *handle, r getRequest, d *delivery) outcome {
	browse := r.Options&getBrowse != 0
	if browse {
		h.context = nil
	}
	if r.Options&mqi.GetBrowseFirst != 0 {
		h.cursor = 0
	}
	e, m, missing := s.qm.find(h, r)
	if e == nil {
		return failed(missing)
	}
	m = applyPropertyControl(m, r.Options, h.opened.spec.Properties)
	*d = delivery{
		Got:  mqi.Got{Descriptor: m.Descriptor, Token: s.qm.token(e.position), Length: len(m.Data)},
		data: m.Data[:min(len(m.Data), r.bufferLength)],
	}

	var result outcome
	if len(m.Data) > r.bufferLength {
		if r.Options&mqi.GetAcceptTruncated == 0 {
			return warned(mqi.TruncatedMsgFailed)
		}
		result = warned(mqi.TruncatedMsgAccepted)
	}
	if browse {
		h.cursor = e.position
		return result
	}

	u := s.unitFor(r.Options&mqi.GetSyncpoint != 0)
	if refusal := u.admit(onDelivery.wantedBy(e), s.qm.spec.MaxUncommitted); refusal.failed() {
		return refusal
	}
	u.take(e)
	h.context = &e.Descriptor
	s.qm.report(onDelivery, e, u)
	return result
}

// find returns the message that a get addresses, discarding the expired ones it meets.
func (qm *QueueManager) find(h *handle, r getRequest) (*entry, message.Message, mqi.Reason) {
	for from := h.start(r); ; {
		e, missing := qm.candidate(h, r, from)
		if e == nil {
			return nil, message.Message{}, missing
		}
		m, alive := e.read(qm.now)
		if !alive {
			h.base.remove(e)
			qm.report(onExpiry, e, nil)
		} else if r.atCursor() || matches(r.msgID, m.Descriptor.MsgID) {
			return e, m, mqi.None
		}
		from = e.position
	}
}

func (h *handle) start(r getRequest) position {
	if r.Options&mqi.GetBrowseNext != 0 {
		return h.cursor
	}
	return 0
}

func (r getRequest) atCursor() bool { return r.Options&(getUnderCursor|mqi.GetBrowseUnderCursor) != 0 }

func (qm *QueueManager) candidate(h *handle, r getRequest, after position) (*entry, mqi.Reason) {
	switch {
	case r.atCursor():
		return h.base.at(h.cursor), mqi.NoMsgUnderCursor
	case r.Token == mqi.Token{}:
		return h.base.after(after, r.CorrelID), mqi.NoMsgAvailable
	}
	e := h.base.at(qm.positionOf(r.Token))
	if e == nil || e.position <= after || !matches(r.CorrelID, e.Descriptor.CorrelID) {
		return nil, mqi.NoMsgAvailable
	}
	return e, mqi.None
}

func matches(wanted, id message.ID) bool { return wanted == message.ID{} || wanted == id }
