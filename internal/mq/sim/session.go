package sim

import (
	"strings"
	"sync/atomic"

	"boqd/internal/mq/mqi"
)

// outcome is a completion code and a reason. The zero value is success.
type outcome struct {
	reason  mqi.Reason
	warning bool
}

func failed(reason mqi.Reason) outcome { return outcome{reason: reason} }
func warned(reason mqi.Reason) outcome { return outcome{reason: reason, warning: true} }

func (o outcome) failed() bool { return o.reason != mqi.None && !o.warning }

// Structures is what the stand-in library saw of MQCONNX's C structures. An absent one has version 0.
type Structures struct {
	CNOVersion, CDVersion, CSPVersion, SCOVersion int32

	Options            int32 // MQCNO_ flags
	MaxMessageLength   int32 // of the MQCD
	AuthenticationType int32 // of the MQCSP
}

type connectRequest struct {
	mqi.ConnectOptions
	Structures
}

// session is the queue manager's end of a connection. Its verbs take options as the MQI does.
type session struct {
	qm             *QueueManager
	id             int
	applName, user string

	busy atomic.Bool

	ended      mqi.Reason // what calls get once the connection is over
	maxLength  int
	handles    map[mqi.Handle]*handle
	lastHandle mqi.Handle
	unit       unit
	async      mqi.AsyncStatus
}

// connect allows messages of clientMaxLength at most, or less if the channel says so.
func (qm *QueueManager) connect(request connectRequest, clientMaxLength int) (*session, outcome) {
	s := &session{qm: qm, applName: request.ApplName, user: request.User, handles: map[mqi.Handle]*handle{}}
	qm.mu.Lock()
	qm.connections++
	s.id = qm.connections
	qm.lastConnect = request
	qm.mu.Unlock()

	return s, s.do(Call{Verb: "MQCONNX", Options: request.Options}, 0, func() outcome {
		if refusal := qm.refuse(request.ConnectOptions); refusal != mqi.None {
			return failed(refusal)
		}
		s.maxLength = min(clientMaxLength, qm.spec.ChannelMaxMessageLength)
		qm.sessions[s] = struct{}{}
		return outcome{}
	})
}

func (qm *QueueManager) refuse(o mqi.ConnectOptions) mqi.Reason {
	spec := qm.spec
	anyManager := o.QueueManager == "" || strings.HasPrefix(o.QueueManager, "*")
	knownUser := spec.User != "" && o.User == spec.User && o.Password == spec.Password
	knownToken := spec.Token != "" && o.Token == spec.Token
	switch {
	case qm.stopped:
		return mqi.QMgrNotAvailable
	case spec.Channel != "" && o.CCDTURL == "" && o.Channel != spec.Channel:
		return mqi.UnknownChannelName
	case !anyManager && o.QueueManager != qm.name:
		return mqi.QMgrNameError
	case (spec.User != "" || spec.Token != "") && !knownUser && !knownToken:
		return mqi.NotAuthorized
	}
	return mqi.None
}

func (s *session) commit() outcome { return s.do(Call{Verb: "MQCMIT"}, 0, s.unit.commit) }

func (s *session) back() outcome {
	return s.do(Call{Verb: "MQBACK"}, 0, func() outcome {
		s.unit.back(true)
		return outcome{}
	})
}

func (s *session) stat() (status mqi.AsyncStatus, o outcome) {
	o = s.do(Call{Verb: "MQSTAT"}, 0, func() outcome {
		status, s.async = s.async, mqi.AsyncStatus{}
		return outcome{}
	})
	return status, o
}

func (s *session) disconnect() outcome {
	return s.do(Call{Verb: "MQDISC"}, 0, func() outcome {
		defer s.end(mqi.HconnError)
		return s.unit.commit()
	})
}

// lose breaks the connection. An orphan keeps its unit of work and handles.
func (s *session) lose(orphan bool) {
	switch {
	case s.ended != mqi.None:
	case orphan || s.qm.keepOrphans:
		s.ended = mqi.ConnectionBroken
	default:
		s.end(mqi.ConnectionBroken)
	}
}

func (s *session) end(reason mqi.Reason) {
	s.ended = reason
	s.unit.back(true)
	for id := range s.handles {
		s.release(id)
	}
	delete(s.qm.sessions, s)
}

// unitFor returns the unit of work that a get or put joins, or nil: on distributed platforms none is the default.
func (s *session) unitFor(syncpoint bool) *unit {
	if syncpoint {
		return &s.unit
	}
	return nil
}
