package mq

import (
	"boqd/internal/message"
	"boqd/internal/mq/mqi"
)

// Lock is the backout queue, open for exclusive input. Whoever holds it knows that
// every earlier worker's unit of work has ended, because none closes it with one open.
type Lock struct {
	conn   *conn
	handle handle
	output handle // for receipts, opened when first needed
}

// Lock fails with a fault of kind InUse while anyone else has the queue open for input.
func (s *Session) Lock() (*Lock, error) {
	const options = mqi.OpenInputExclusive | mqi.OpenBrowse | mqi.OpenSaveAllContext | mqi.OpenNoReadAhead
	h, err := s.working.open(mqi.Object{Queue: s.BackoutQueue}, options)
	if err != nil {
		return nil, err
	}
	return &Lock{conn: s.working, handle: h}, nil
}

// Unlock frees the queue. If it fails, only closing the session will.
func (l *Lock) Unlock() error {
	if err := l.conn.back(); err != nil {
		return err
	}
	_ = l.conn.closeHandle(l.output)
	if err := l.conn.closeHandle(l.handle); err != nil {
		return &lostError{error: err}
	}
	return nil
}

// Browse starts a sweep on the lock's own connection, between units of work.
func (l *Lock) Browse() (*Browser, error) { return l.conn.browse(mqi.Object{Queue: l.handle.queue}) }

// BackoutLevel is Session.BackoutLevel on the lock's own connection.
func (l *Lock) BackoutLevel() (Level, error) { return l.conn.countedLevel(l.handle.queue) }

// Unit is a unit of work in progress.
type Unit struct {
	lock  *Lock
	async bool
	last  *Destination
}

// Unit commits what work does, or backs it all out if anything fails. It is the only way to
// take or put, since a commit after a failed put would destroy the message that was taken for it.
//
// With async, puts do not wait for a reply, and a failure cannot be traced to its message.
func (l *Lock) Unit(async bool, work func(*Unit) error) error {
	u := &Unit{lock: l, async: async}
	err := work(u)
	if err == nil && u.last != nil {
		err = asPutError(l.conn.checkPuts(u.last.handle.queue))
	}
	if err == nil && l.conn.inUnit {
		err = l.conn.commit()
	}
	if backErr := l.conn.back(); backErr != nil && !ConnectionLost(err) {
		return backErr
	}
	return err
}

// Take gets a browsed message, or reports that it has gone.
func (u *Unit) Take(ref Ref) (m message.Message, found bool, err error) {
	if ref.Token == (mqi.Token{}) { // would match any message
		return m, false, u.lock.conn.fault(&mqi.Error{Verb: "MQGET", Reason: mqi.UnexpectedError}, u.lock.handle.queue)
	}
	return u.lock.conn.getWhole(u.lock.handle, mqi.GetRequest{Options: mqi.GetSyncpoint, Token: ref.Token}, ref.Length)
}

// Put sends a message. For a move it must come straight after that message's Take.
func (u *Unit) Put(to *Destination, m message.Message) error {
	request := mqi.PutRequest{Options: to.context}
	if to.context == mqi.PutPassAllContext {
		request.Context = u.lock.handle.id
	}
	u.last = to
	return asPutError(u.lock.conn.put(to.handle, request, m, u.async))
}

// PutError is a put that failed on a sound connection: the trouble is the destination's or the message's.
type PutError struct{ error }

func (e *PutError) Unwrap() error { return e.error }

func asPutError(err error) error {
	if err == nil || ConnectionLost(err) {
		return err
	}
	return &PutError{err}
}
