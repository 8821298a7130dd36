package sim

import (
	"boqd/internal/message"
	"boqd/internal/mq/mqi"
)

const (
	openInputAsDefined mqi.OpenOptions = 0x1

	openInput  = openInputAsDefined | mqi.OpenInputShared | mqi.OpenInputExclusive
	openAccess = openInput | mqi.OpenBrowse | mqi.OpenOutput | mqi.OpenInquire
)

type handle struct {
	opened, base *queue // they differ for an alias, and are nil for the queue manager
	options      mqi.OpenOptions
	cursor       position
	context      *message.Descriptor // saved by the last get
}

func (s *session) open(object mqi.Object, options mqi.OpenOptions) (id mqi.Handle, o outcome) {
	o = s.do(Call{Verb: "MQOPEN", Queue: object.Queue, Options: int32(options)}, 0, func() outcome {
		h := &handle{options: options}
		if refusal := s.qm.attach(h, object); refusal != mqi.None {
			return failed(refusal)
		}
		s.lastHandle++
		id = s.lastHandle
		s.handles[id] = h
		return outcome{}
	})
	return id, o
}

func (qm *QueueManager) attach(h *handle, object mqi.Object) mqi.Reason {
	if !consistent(h.options) {
		return mqi.OptionsError
	}
	if object.Queue == "" {
		switch {
		case h.options&openAccess != mqi.OpenInquire:
			return mqi.OptionNotValidForType
		case qm.spec.Deny&AuthInquire != 0:
			return mqi.NotAuthorized
		}
		return mqi.None
	}

	q := qm.queues[object.Queue]
	elsewhere := object.QueueManager != "" && object.QueueManager != qm.name
	switch {
	case elsewhere && (q == nil || !q.isAt(object.QueueManager)):
		return mqi.UnknownRemoteQMgr
	case q == nil:
		return mqi.UnknownObjectName
	}
	h.opened, h.base = q, qm.base(q)
	switch {
	case h.base == nil:
		return mqi.UnknownAliasBaseQ
	case h.base.spec.Remote && h.options&(openInput|mqi.OpenBrowse) != 0, elsewhere && h.options&mqi.OpenInquire != 0:
		return mqi.OptionNotValidForType
	case needs(h.options)&(q.spec.Deny|qm.spec.Deny&AuthSetAll) != 0:
		return mqi.NotAuthorized
	case h.options&openInput != 0:
		return h.base.claim(h.options&mqi.OpenInputExclusive != 0 || h.base.spec.NoShare)
	}
	return mqi.None
}

func (q *queue) isAt(manager string) bool {
	return q.spec.Remote && (q.spec.RemoteManager == "" || q.spec.RemoteManager == manager)
}

func (q *queue) claim(exclusive bool) mqi.Reason {
	if q.inputHandles > 0 && (exclusive || q.exclusive) {
		return mqi.ObjectInUse
	}
	q.inputHandles++
	q.exclusive = exclusive
	return mqi.None
}

func consistent(o mqi.OpenOptions) bool {
	return o&openAccess != 0 && atMostOne(o&openInput) &&
		(o&mqi.OpenSaveAllContext == 0 || o&openInput != 0) &&
		(o&(mqi.OpenPassAllContext|mqi.OpenSetAllContext) == 0 || o&mqi.OpenOutput != 0)
}

func atMostOne[Flags ~int32](flags Flags) bool { return flags&(flags-1) == 0 }

var authorityFor = map[mqi.OpenOptions]Authority{
	openInput:              AuthGet,
	mqi.OpenBrowse:         AuthBrowse,
	mqi.OpenOutput:         AuthPut,
	mqi.OpenInquire:        AuthInquire,
	mqi.OpenPassAllContext: AuthPassAll,
	mqi.OpenSetAllContext:  AuthSetAll,
}

func needs(options mqi.OpenOptions) (needed Authority) {
	for option, authority := range authorityFor {
		if options&option != 0 {
			needed |= authority
		}
	}
	return needed
}

// close leaves the unit of work open, even though it frees an exclusive queue.
func (s *session) close(id mqi.Handle) outcome {
	return s.do(Call{Verb: "MQCLOSE"}, id, func() outcome {
		if s.handles[id] == nil {
			return failed(mqi.HobjError)
		}
		s.release(id)
		return outcome{}
	})
}

func (s *session) release(id mqi.Handle) {
	if h := s.handles[id]; h.options&openInput != 0 {
		h.base.inputHandles--
	}
	delete(s.handles, id)
}

// use returns the handle if it was opened with one of the options, and otherwise the reason given.
func (s *session) use(id mqi.Handle, options mqi.OpenOptions, otherwise mqi.Reason) (*handle, mqi.Reason) {
	h := s.handles[id]
	switch {
	case h == nil:
		return nil, mqi.HobjError
	case h.options&options == 0:
		return nil, otherwise
	case h.opened != nil && (h.opened.deleted || h.base.deleted):
		return nil, mqi.QDeleted
	}
	return h, mqi.None
}
