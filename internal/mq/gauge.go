package mq

import "boqd/internal/mq/mqi"

// gauge reads how full a queue is. Remote queues, cluster queues and missing authority leave that unknown.
type gauge struct {
	conn   *conn
	handle handle // of the local queue behind the name, or none
}

// Level is the state of a local queue. Nothing else is set unless it is Known.
type Level struct {
	Known                      bool
	Depth, MaxDepth, MaxLength int
	Readers                    int // handles that are open for input
	PutInhibited               bool
}

// Level looks once at QUEUE or QUEUE@QMGR. It fails only with the connection.
func (s *Session) Level(name string) (Level, error) { return s.working.level(s.Object(name)) }

func (c *conn) level(object mqi.Object) (Level, error) {
	g, err := c.gauge(object)
	if err != nil {
		return Level{}, err
	}
	defer g.close()
	return g.read()
}

// SameQueue reports whether two names lead to one local queue, through an alias or not. It fails only with the connection.
func (s *Session) SameQueue(a, b string) (bool, error) {
	var bases []mqi.Object
	for _, name := range []string{a, b} {
		object := s.Object(name)
		if object.QueueManager != "" {
			return false, nil
		}
		base, err := s.working.resolve(object)
		if ConnectionLost(err) {
			return false, err
		}
		if err != nil { // without authority to ask, the name stands for itself
			base = object
		}
		bases = append(bases, base)
	}
	return bases[0] == bases[1], nil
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

func (g gauge) read() (Level, error) {
	if g.handle.id == 0 {
		return Level{}, nil
	}
	answer, err := g.conn.inquire(g.handle, mqi.CurrentDepth, mqi.MaxDepth, mqi.MaxMessageLength, mqi.OpenInputCount, mqi.InhibitPut)
	if err != nil {
		return Level{}, onlyIfLost(err)
	}
	n := answer.Numbers
	return Level{
		Known: true, Depth: n[mqi.CurrentDepth], MaxDepth: n[mqi.MaxDepth], MaxLength: n[mqi.MaxMessageLength],
		Readers: n[mqi.OpenInputCount], PutInhibited: n[mqi.InhibitPut] != 0,
	}, nil
}

func (g gauge) close() { _ = g.conn.closeHandle(g.handle) }

func onlyIfLost(err error) error {
	if ConnectionLost(err) {
		return err
	}
	return nil
}
