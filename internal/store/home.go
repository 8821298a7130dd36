package store

import (
	"context"
	"slices"
)

// Each message that could be replayed stores its home, so that a preview can count them by destination
// without reading their data. When the routes change, those homes are out of date until Rehome has run.

// homesAreCurrent reports whether the stored homes follow the queue's present routes.
func (q Queue) homesAreCurrent() bool { return q.homesVersion == q.Routes.Version() }

// Rehome works out the homes of a queue's parked messages again, if its routes have changed.
func (s *Store) Rehome(ctx context.Context, queueID int64) error {
	q, err := s.Queue(ctx, queueID)
	if err != nil || q.homesAreCurrent() {
		return err
	}
	router, err := q.Routes.Router()
	if err != nil {
		return err
	}
	mayMove := sqlf(`true`)
	if len(q.Routes.Rules) == 0 {
		// With no rule, only an MQ header can name a home.
		mayMove = sqlf(`(p.sha256 <> p.body_hash OR p.home <> '' OR p.addressed_to <> '')`)
	}
	replayable := slices.Concat(unhandledStates, []State{Expired, Discarded})
	sel := inQueue(queueID, replayable, mayMove)
	err = s.eachPage(ctx, sel, true, func(rows []Row) error {
		byHome := map[string][]int64{}
		err := s.EachData(ctx, rows, func(row Row, data Data) error {
			home := router.Replay(data.Message, row.addressedTo).Home
			byHome[home] = append(byHome[home], row.ID)
			return nil
		})
		if err != nil {
			return err
		}
		return s.write(ctx, queueID, func(tx *txn) error {
			for home, ids := range byHome {
				tx.exec(`UPDATE message SET home = ?, revision = ? WHERE id IN (SELECT p.id FROM ? WHERE p.home <> ? AND p.state IN (?))`,
					home, tx.revision(), withIDs(ids), home, valueList(replayable))
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	return s.write(ctx, queueID, func(tx *txn) error {
		tx.exec(`UPDATE queue SET homes_version = ? WHERE id = ?`, q.Routes.Version(), queueID)
		return nil
	})
}

// DestinationProblem is why a destination is not simply a queue that messages will go to.
type DestinationProblem string

// The problems of a destination.
const (
	// NotAllowed fails its messages, unless the queue turns out to be an alias of the request queue.
	NotAllowed DestinationProblem = "not-allowed"
	// NotKnown stands for each message's own home, which is found when it is sent.
	NotKnown DestinationProblem = "not-known"
)

// Destination is where some of a replay's messages go.
type Destination struct {
	Queue    string             `json:"queue"` // empty for a request queue whose name no pass has found yet
	Messages int                `json:"messages"`
	Problem  DestinationProblem `json:"problem,omitempty"`
}

// Destinations is the list for a replay of one message.
func (q Queue) Destinations(home string, options JobOptions) []Destination {
	return withMessages(nil, q.destination(home, options), 1)
}

// destination words where a replay sends the messages that have a home.
func (q Queue) destination(home string, options JobOptions) Destination {
	switch {
	case options.To != "":
		return Destination{Queue: options.To}
	case !q.homesAreCurrent():
		return Destination{Problem: NotKnown}
	case home == "" && q.Routes.NoRequestQueue:
		return Destination{Problem: NotAllowed}
	case home == "" || home == q.RequestQueueName():
		return Destination{Queue: q.RequestQueueName()}
	case !q.Routes.Allows(home):
		return Destination{Queue: home, Problem: NotAllowed}
	}
	return Destination{Queue: home}
}

// withMessages adds messages to a destination in a list, which it keeps in falling order of count.
func withMessages(list []Destination, to Destination, messages int) []Destination {
	at := slices.IndexFunc(list, func(d Destination) bool { return d.Queue == to.Queue && d.Problem == to.Problem })
	if at < 0 {
		at = len(list)
		list = append(list, to)
	}
	list[at].Messages += messages
	slices.SortStableFunc(list, func(a, b Destination) int { return b.Messages - a.Messages })
	return list
}
