package mq

import "boqd/internal/mq/mqi"

// gauge reads how full a queue is. Remote queues, cluster queues and missing authority leave that unknown.
type gauge struct {
	conn   *conn
	handle handle // of the local queue behind the name, or none
}

type level struct {
	known                      bool
	depth, maxDepth, maxLength int
	putInhibited               bool
}

// gauge fails only with the connection.
func (c *conn) gauge(object mqi.Object) (gauge, error) {
	g := gauge{conn: c}
	if object.QueueManager != "" {
		return g, nil
	}
	object, err := c.resolve(object)
	if err == nil {
		g.handle, err = c.open(object, mqi.OpenInquire)
	}
	return g, onlyIfLost(err)
}

func (c *conn) resolve(object mqi.Object) (mqi.Object, error) {
	kind, err := c.inquireOnce(object, mqi.QueueType)
	if kind.Numbers[mqi.QueueType] != mqi.AliasQueue {
		return object, err
	}
	alias, err := c.inquireOnce(object, mqi.BaseQueueName)
	return mqi.Object{Queue: alias.Texts[mqi.BaseQueueName]}, err
}

func (g gauge) read() (level, error) {
	if g.handle.id == 0 {
		return level{}, nil
	}
	a, err := g.conn.inquire(g.handle, mqi.CurrentDepth, mqi.MaxDepth, mqi.MaxMessageLength, mqi.InhibitPut)
	n := a.Numbers
	return level{err == nil, n[mqi.CurrentDepth], n[mqi.MaxDepth], n[mqi.MaxMessageLength], n[mqi.InhibitPut] != 0}, onlyIfLost(err)
}

func (g gauge) close() { _ = g.conn.closeHandle(g.handle) }

func onlyIfLost(err error) error {
	if ConnectionLost(err) {
		return err
	}
	return nil
}
