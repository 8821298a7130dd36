package sim

import "boqd/internal/mq/mqi"

// Call is a verb about to run.
type Call struct {
	Conn     int // connections are numbered from 1
	ApplName string
	Verb     string // MQCONNX, MQOPEN, MQGET, MQPUT, MQCMIT, MQBACK, MQINQ, MQSTAT, MQCLOSE or MQDISC
	Queue    string // the name opened
	Options  int32  // the MQCNO_, MQOO_, MQGMO_ or MQPMO_ flags as they arrived
	Browse   bool
	Async    bool

	vital bool // a persistent put under syncpoint, which may not fail unnoticed
}

// CutPoint says when a call loses its connection, and so fails with reason 2009.
type CutPoint int

// Values of CutPoint.
const (
	NoCut CutPoint = iota
	CutBefore
	CutAfter // the verb takes effect
)

// Fault is what goes wrong with a call. The zero Fault lets it run.
type Fault struct {
	// Reason fails the call instead of running it; an asynchronous put reports it through MQSTAT.
	// 2009 is CutBefore. 2003 dooms the unit of work, so from MQCMIT or MQDISC it is a warning after a backout.
	Reason mqi.Reason
	Cut    CutPoint
	// Orphan lets a cut connection keep its unit of work and handles until ReleaseOrphans.
	Orphan bool
	// After runs once the verb has taken effect, before the reply, outside the simulator's lock.
	After func()
}

// Intercept sets the hook that is asked before each verb on a live connection; nil removes it.
// The hook runs outside the simulator's lock, concurrently for different connections, and may block.
func (qm *QueueManager) Intercept(hook func(Call) Fault) {
	qm.mu.Lock()
	defer qm.mu.Unlock()
	qm.intercept = hook
}

// KeepOrphans makes an orphan of every connection lost from now on, as after a silent network failure.
func (qm *QueueManager) KeepOrphans(keep bool) {
	qm.mu.Lock()
	defer qm.mu.Unlock()
	qm.keepOrphans = keep
}

// ReleaseOrphans backs out the orphans' units of work and closes their handles.
func (qm *QueueManager) ReleaseOrphans() {
	qm.mu.Lock()
	defer qm.mu.Unlock()
	for s := range qm.sessions {
		if s.ended != mqi.None {
			s.end(s.ended)
		}
	}
}

// CutAll breaks every connection.
func (qm *QueueManager) CutAll() {
	qm.mu.Lock()
	defer qm.mu.Unlock()
	for s := range qm.sessions {
		s.lose(false)
	}
}

// do runs every verb: under the lock, counted, and subject to faults.
func (s *session) do(call Call, on mqi.Handle, verb func() outcome) outcome {
	if !s.busy.CompareAndSwap(false, true) {
		return failed(mqi.CallInProgress)
	}
	defer s.busy.Store(false)

	qm := s.qm
	qm.mu.Lock()
	if ended := s.ended; ended != mqi.None {
		qm.mu.Unlock()
		return failed(ended)
	}
	s.describe(&call, on)
	qm.counts.add(call)
	var fault Fault
	if hook := qm.intercept; hook != nil {
		qm.mu.Unlock()
		fault = hook(call)
		qm.mu.Lock()
	}
	result := s.suffer(fault, call, verb)
	qm.mu.Unlock()

	if fault.After != nil {
		fault.After()
	}
	return result
}

func (s *session) describe(call *Call, on mqi.Handle) {
	call.Conn, call.ApplName = s.id, s.applName
	if h := s.handles[on]; h != nil && h.opened != nil {
		call.Queue = h.opened.name
		if call.Verb == "MQPUT" && mqi.PutOptions(call.Options)&mqi.PutSyncResponse == 0 {
			call.Async = call.Async || h.opened.spec.DefaultAsync
		}
	}
}

func (s *session) suffer(fault Fault, call Call, verb func() outcome) outcome {
	if fault.Cut == CutBefore || fault.Reason == mqi.ConnectionBroken {
		s.lose(fault.Orphan)
	}
	if s.ended != mqi.None { // it may also have ended while the hook ran
		return failed(s.ended)
	}
	if fault.Reason == mqi.BackedOut {
		s.unit.doomed = true
	}
	commits := call.Verb == "MQCMIT" || call.Verb == "MQDISC"
	result := failed(fault.Reason)
	switch {
	case fault.Reason == mqi.None, fault.Reason == mqi.BackedOut && commits:
		result = verb()
	case call.Verb == "MQDISC":
		s.lose(fault.Orphan)
	}
	if call.Async {
		s.recordAsync(result, call.vital)
		result = outcome{}
	}
	if fault.Cut == CutAfter {
		s.lose(fault.Orphan)
		return failed(mqi.ConnectionBroken)
	}
	return result
}
