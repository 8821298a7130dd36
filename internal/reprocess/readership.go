package reprocess

import (
	"time"

	"boqd/internal/mq"
)

// readerPatience is how long a destination must have had a reader before what was sent there counts as read.
const readerPatience = 10 * time.Minute

// readership is what the destinations say of the messages that were sent to them. boqd never sees one succeed:
// a message has recovered if it has probably been read, and a later pass does not meet it.
type readership struct {
	readUpTo    map[string]time.Time // by destination: the sends up to this time have been read
	readerSince map[string]time.Time
}

// lookAtDestinations fails only with the connection. A destination whose depth cannot be read says nothing.
func lookAtDestinations(session *mq.Session, names []string, readerSince map[string]time.Time, now time.Time) (readership, error) {
	r := readership{readUpTo: map[string]time.Time{}, readerSince: map[string]time.Time{}}
	for _, name := range names {
		level, err := levelOf(session, name)
		if err != nil {
			return r, err
		}
		if level.Readers > 0 {
			r.readerSince[name] = now
			if since, known := readerSince[name]; known {
				r.readerSince[name] = since
			}
		}
		longAgo := now.Add(-readerPatience)
		switch {
		case level.Known && level.Depth == 0:
			// A replay is dated by the clock and not by a tick, so it can be later than this pass's now.
			r.readUpTo[name] = now.AddDate(1, 0, 0)
		case level.Readers > 0 && !r.readerSince[name].After(longAgo):
			r.readUpTo[name] = longAgo
		}
	}
	return r, nil
}

// levelOf looks at a destination, or with no name at the request queue. It fails only with the connection.
func levelOf(session *mq.Session, name string) (mq.Level, error) {
	if name != "" {
		return session.Level(name)
	}
	name, err := session.FindRequestQueue()
	if err == nil {
		return session.Level(name)
	}
	if mq.ConnectionLost(err) {
		return mq.Level{}, err
	}
	return mq.Level{}, nil
}
