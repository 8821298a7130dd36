package mq

import (
	"boqd/internal/message"
	"boqd/internal/mq/mqi"
)

// conn is one connection. It words errors, times calls, and knows whether a unit of work is open.
type conn struct {
	verbs            mqi.Conn
	manager          string
	watchdog         *Watchdog
	inUnit           bool
	hasUncheckedPuts bool // asynchronous puts have been sent since the last MQSTAT
}

// handle is an open queue, with its name for faults.
type handle struct {
	id    mqi.Handle
	queue string
}

func (c *conn) call(queue string, verb func() error) error {
	defer c.watchdog.watch(c, callPatience)()
	return c.fault(verb(), queue)
}

func (c *conn) open(object mqi.Object, options mqi.OpenOptions) (h handle, err error) {
	h.queue = object.Queue
	err = c.call(h.queue, func() (err error) {
		h.id, err = c.verbs.Open(object, options)
		return err
	})
	return h, err
}

func (c *conn) closeHandle(h handle) error {
	if h.id == 0 {
		return nil
	}
	return c.call(h.queue, func() error { return c.verbs.Close(h.id) })
}

func (c *conn) inquire(h handle, selectors ...mqi.Selector) (attributes mqi.Attributes, err error) {
	err = c.call(h.queue, func() (err error) {
		attributes, err = c.verbs.Inquire(h.id, selectors...)
		return err
	})
	return attributes, err
}

func (c *conn) inquireOnce(object mqi.Object, selectors ...mqi.Selector) (mqi.Attributes, error) {
	h, err := c.open(object, mqi.OpenInquire)
	if err != nil {
		return mqi.Attributes{}, err
	}
	defer func() { _ = c.closeHandle(h) }()
	return c.inquire(h, selectors...)
}

// get treats finding no message, and truncation, as results rather than errors.
func (c *conn) get(h handle, request mqi.GetRequest, buffer []byte) (got mqi.Got, found bool, err error) {
	c.inUnit = c.inUnit || request.Options&mqi.GetSyncpoint != 0
	err = c.call(h.queue, func() (err error) {
		got, err = c.verbs.Get(h.id, request, buffer)
		switch mqi.ReasonOf(err) {
		case mqi.NoMsgAvailable, mqi.NoMsgUnderCursor:
			return nil
		case mqi.TruncatedMsgAccepted, mqi.TruncatedMsgFailed:
			err = nil
		}
		found = err == nil
		return err
	})
	return got, found, err
}

// put is always under syncpoint. A put that ends with a warning has taken effect.
func (c *conn) put(h handle, request mqi.PutRequest, m message.Message, async bool) error {
	// If a non-persistent asynchronous put fails, the commit still succeeds, and the message is gone.
	response := mqi.PutSyncResponse
	if async && m.Descriptor.Persistence == message.Persistent {
		response = mqi.PutAsyncResponse
		c.hasUncheckedPuts = true
	}
	request.Options |= mqi.PutSyncpoint | response
	c.inUnit = true
	err := c.call(h.queue, func() error { return c.verbs.Put(h.id, request, m) })
	if mqi.IsWarning(err) {
		return nil
	}
	return err
}

// checkPuts reports the first failure among the asynchronous puts since it was last called.
func (c *conn) checkPuts(queue string) error {
	if !c.hasUncheckedPuts {
		return nil
	}
	return c.call(queue, func() error {
		status, err := c.verbs.Stat()
		c.hasUncheckedPuts = err != nil
		if err == nil && status.Failed > 0 {
			return &mqi.Error{Verb: "MQPUT", Reason: status.Reason}
		}
		return err
	})
}

// commit fails with a lost connection unless it is certain that all was kept or all undone.
func (c *conn) commit() error {
	err := c.call("", c.verbs.Commit)
	if err != nil && mqi.ReasonOf(err) != mqi.BackedOut {
		return &lostError{error: err, inDoubt: true}
	}
	c.inUnit = false
	return err
}

// back fails with a lost connection, since nothing more may be done in that unit of work.
func (c *conn) back() error {
	if !c.inUnit {
		return nil
	}
	if err := c.call("", c.verbs.Back); err != nil {
		c.inUnit = !connectionGone(err)
		return &lostError{error: err}
	}
	c.inUnit = false
	if err := c.checkPuts(""); ConnectionLost(err) { // so that this unit's failures are not laid on the next
		return err
	}
	return nil
}

func (c *conn) close() error {
	if c == nil || c.verbs == nil {
		return nil
	}
	// MQDISC commits.
	if err := c.back(); c.inUnit {
		return err
	}
	_ = c.call("", c.verbs.Disconnect)
	c.verbs = nil
	return nil
}
