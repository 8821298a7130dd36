package sim

import (
	"cmp"
	"encoding/binary"

	"boqd/internal/message"
	"boqd/internal/mq/mqi"
)

const (
	putNewMsgID  mqi.PutOptions = 0x40
	putNoContext mqi.PutOptions = 0x4000
	// Passing or setting only the identity context is not simulated.
	putIdentityContext mqi.PutOptions = 0x100 | 0x400

	priorityAsDefined    = -1
	persistenceAsDefined = 2
	managerCCSID         = 1208
	unixApplication      = 6
)

// put takes over m.Data, and leaves in m.Descriptor what MQPUT would.
func (s *session) put(id mqi.Handle, r mqi.PutRequest, m *message.Message) outcome {
	syncpoint := r.Options&mqi.PutSyncpoint != 0
	call := Call{
		Verb: "MQPUT", Options: int32(r.Options), Async: r.Options&mqi.PutAsyncResponse != 0,
		vital: syncpoint && m.Descriptor.Persistence == message.Persistent,
	}
	return s.do(call, id, func() outcome {
		h, refusal := s.use(id, mqi.OpenOutput, mqi.NotOpenForOutput)
		if refusal != mqi.None {
			return failed(refusal)
		}
		if refusal = cmp.Or(checkPutOptions(r.Options), s.setContext(h, r, &m.Descriptor), validate(m), s.room(h, m)); refusal != mqi.None {
			return failed(refusal)
		}
		u := s.unitFor(syncpoint)
		if refusal := u.admit(m.Descriptor.Report&onArrival.options != 0, s.qm.spec.MaxUncommitted); refusal.failed() {
			return refusal
		}
		if r.Options&putNewMsgID != 0 || m.Descriptor.MsgID == (message.ID{}) {
			m.Descriptor.MsgID = s.qm.nextMsgID()
		}
		e := s.qm.arrive(h.base, message.Message{Descriptor: s.qm.resolve(m.Descriptor), Data: m.Data})
		u.store(e)
		s.qm.report(onArrival, e, u)
		if m.Descriptor.Priority > maxPriority {
			return warned(mqi.PriorityExceedsMaximum)
		}
		return outcome{}
	})
}

func checkPutOptions(o mqi.PutOptions) mqi.Reason {
	if o&putIdentityContext == 0 && atMostOne(o&(mqi.PutSyncpoint|mqi.PutNoSyncpoint)) &&
		atMostOne(o&(mqi.PutAsyncResponse|mqi.PutSyncResponse)) &&
		atMostOne(o&(mqi.PutPassAllContext|mqi.PutSetAllContext|putNoContext)) {
		return mqi.None
	}
	return mqi.OptionsError
}

func (s *session) room(h *handle, m *message.Message) mqi.Reason {
	switch {
	case len(m.Data) > s.maxLength:
		return mqi.DataLengthError
	case h.opened.spec.InhibitPut || h.base.spec.InhibitPut:
		return mqi.PutInhibited
	case len(m.Data) > h.base.spec.MaxMessageLength:
		return mqi.MsgTooBigForQ
	case len(m.Data) > s.qm.spec.MaxMessageLength:
		return mqi.MsgTooBigForQMgr
	case h.base.depth() >= h.base.spec.MaxDepth:
		return mqi.QFull
	}
	return mqi.None
}

func (s *session) setContext(h *handle, r mqi.PutRequest, d *message.Descriptor) mqi.Reason {
	switch {
	case r.Options&mqi.PutSetAllContext != 0:
		if h.options&mqi.OpenSetAllContext == 0 {
			return mqi.NotOpenForSetAll
		}
	case r.Options&mqi.PutPassAllContext != 0:
		source := s.handles[r.Context]
		switch {
		case h.options&(mqi.OpenPassAllContext|mqi.OpenSetAllContext) == 0:
			return mqi.NotOpenForPassAll
		case source == nil || source.options&mqi.OpenSaveAllContext == 0:
			return mqi.ContextHandleError
		case source.context == nil:
			return mqi.ContextNotAvailable
		}
		copyContext(d, source.context)
	case r.Options&putNoContext != 0:
		copyContext(d, &message.Descriptor{})
	default:
		s.qm.stamp(d, cmp.Or(s.user, "mqm"), s.applName)
	}
	return mqi.None
}

// stamp overwrites all eight context fields, as a put with default context does.
func (qm *QueueManager) stamp(d *message.Descriptor, user, application string) {
	now := qm.now().UTC().Format("20060102150405.00")
	copyContext(d, &message.Descriptor{
		UserIdentifier: user[:min(len(user), 12)], PutApplType: unixApplication, PutApplName: application,
		PutDate: now[:8], PutTime: now[8:14] + now[15:],
	})
}

func copyContext(to, from *message.Descriptor) {
	to.UserIdentifier, to.AccountingToken, to.ApplIdentityData = from.UserIdentifier, from.AccountingToken, from.ApplIdentityData
	to.PutApplType, to.PutApplName, to.ApplOriginData = from.PutApplType, from.PutApplName, from.ApplOriginData
	to.PutDate, to.PutTime = from.PutDate, from.PutTime
}

// resolve fills in what a put leaves to the queue manager.
func (qm *QueueManager) resolve(d message.Descriptor) message.Descriptor {
	d.BackoutCount = 0
	d.ReplyToQMgr = cmp.Or(d.ReplyToQMgr, qm.name)
	d.CodedCharSetID = cmp.Or(d.CodedCharSetID, managerCCSID)
	if d.Priority == priorityAsDefined {
		d.Priority = 0
	}
	if d.Persistence == persistenceAsDefined {
		d.Persistence = message.NotPersistent
	}
	return d
}

// nextMsgID is unique as long as a message arrives before it is called again.
func (qm *QueueManager) nextMsgID() message.ID {
	var id message.ID
	copy(id[:16], "AMQ "+qm.identifier)
	binary.BigEndian.PutUint64(id[16:], qm.arrivals+1)
	return id
}

func (s *session) recordAsync(o outcome, vital bool) {
	status := &s.async
	switch {
	case o.failed():
		if status.Failed++; status.Failed == 1 {
			status.Reason = o.reason
		}
		s.unit.doomed = s.unit.doomed || vital
	case o.warning:
		status.Warned++
		status.Reason = cmp.Or(status.Reason, o.reason)
	default:
		status.Succeeded++
	}
}
