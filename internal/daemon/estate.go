package daemon

import (
	"fmt"
	"maps"
	"net/http"
	"slices"

	"boqd/internal/config"
	"boqd/internal/service"
	"boqd/internal/store"
)

// estate is the settings in force, with the queues that they name. A reload makes a new one.
type estate struct {
	settings config.Settings
	queues   []assignment
	byName   map[string]*queue // by QUEUE@QMGR
	pages    http.Handler      // nil without a web server
}

// assignment is a queue with the settings that it is to follow.
type assignment struct {
	*queue
	settings  config.Settings
	describer store.Describer
}

// newEstate takes over the queues that the estate in force has too.
func (d *Daemon) newEstate(settings config.Settings, ofEachQueue []config.Settings) (*estate, error) {
	var known map[string]*queue
	if current := d.estate.Load(); current != nil {
		known = current.byName
	}
	e := &estate{settings: settings, byName: map[string]*queue{}}
	for _, s := range ofEachQueue {
		describer, err := service.Profile(s).Describer(d.Keys)
		if err != nil {
			return nil, fmt.Errorf("queue %s: %w", s.BackoutQueueName, err)
		}
		q := known[s.FullQueueName()]
		if q == nil {
			q = d.newQueue(s)
		}
		e.queues = append(e.queues, assignment{q, s, describer})
		e.byName[s.FullQueueName()] = q
	}
	return e, nil
}

// refs has an id of 0 for a queue that is not registered yet.
func (e *estate) refs() []store.QueueRef {
	refs := make([]store.QueueRef, len(e.queues))
	for i, q := range e.queues {
		refs[i] = q.ref()
	}
	return refs
}

// registered returns the queues that the database knows, by id.
func (e *estate) registered() map[int64]assignment {
	byID := make(map[int64]assignment, len(e.queues))
	for _, q := range e.queues {
		if id := q.id.Load(); id != 0 {
			byID[id] = q
		}
	}
	return byID
}

func (e *estate) ids() []int64 { return slices.Sorted(maps.Keys(e.registered())) }
