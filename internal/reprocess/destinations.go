package reprocess

import (
	"fmt"
	"slices"

	"boqd/internal/fault"
	"boqd/internal/mq"
	"boqd/internal/route"
)

// maxDestinations keeps the open handles well under a queue manager's MAXHANDS, which is 256 by default.
const maxDestinations = 32

// destinations opens the queues that messages are sent to, and knows the names of the request queue.
type destinations struct {
	session *mq.Session
	table   route.Table
	notices *notices

	opened  map[openedAs]*mq.Destination
	isAlias map[string]bool // of the request queue
}

type openedAs struct {
	name    string
	purpose mq.Purpose
}

func (w *Worker) newDestinations(session *mq.Session) *destinations {
	return &destinations{
		session: session, table: w.Settings.Routes(), notices: &w.notices,
		opened: map[openedAs]*mq.Destination{}, isAlias: map[string]bool{},
	}
}

// routes is the table with the request queue's name filled in, once that is known.
func (d *destinations) routes() route.Table {
	table := d.table
	table.RequestQueue = d.session.RequestQueue
	return table
}

// resolve returns the request queue's own name for an alias of it, and any other name as it is.
// It fails if the name may be that of a request queue which cannot be found now.
func (d *destinations) resolve(name string) (string, error) {
	if name == "" || d.table.NoRequestQueue || d.routes().Allows(name) {
		return name, nil
	}
	requestQueue, err := d.session.FindRequestQueue()
	if err != nil {
		if mq.ConnectionLost(err) || slices.Contains(d.table.RequestQueueCandidates(), name) {
			return "", err
		}
		return name, nil
	}
	if _, known := d.isAlias[name]; !known {
		same, err := d.session.SameQueue(name, requestQueue)
		if err != nil {
			return "", err
		}
		d.isAlias[name] = same
	}
	return d.resolved(name), nil
}

// resolved is resolve for a name that has been through it, and makes no MQ call.
func (d *destinations) resolved(name string) string {
	if d.isAlias[name] {
		return d.session.RequestQueue
	}
	return name
}

// open returns a queue, or with no name the request queue, open for output.
func (d *destinations) open(name string, purpose mq.Purpose) (*mq.Destination, error) {
	key := openedAs{name, purpose}
	if to := d.opened[key]; to != nil {
		return to, nil
	}
	to, err := d.session.Open(name, purpose)
	if err != nil {
		return nil, err
	}
	d.opened[key] = to
	var contextLost *fault.Fault
	if !to.KeepsContext() {
		contextLost = fault.New(fault.ContextNotKept, to.Name, nil)
	}
	d.notices.set(fmt.Sprint(key), contextLost)
	return to, nil
}

// trim closes them all if there are many. No destination may be in use.
func (d *destinations) trim() {
	if len(d.opened) >= maxDestinations {
		d.closeAll()
	}
}

func (d *destinations) closeAll() {
	for _, to := range d.opened {
		to.Close()
	}
	clear(d.opened)
}
