package store

import "context"

// Within returns a view of the database in which only some queues exist. It shares the store's connections.
func (s *Store) Within(ctx context.Context, isVisible func(Queue) bool) (*Store, error) {
	queues, err := all(ctx, s.session, sqlf(selectQueue+`WHERE ?`, s.visible("id")), (*Queue).fields)
	if err != nil {
		return nil, err
	}
	ids := []int64{}
	for _, q := range queues {
		if isVisible(q) {
			ids = append(ids, q.QueueID)
		}
	}
	if len(ids) == len(queues) { // no query need pay for a condition
		return s, nil
	}
	return s.Only(ids), nil
}

// Only is Within for queues whose ids are known.
func (s *Store) Only(queueIDs []int64) *Store {
	view := *s
	view.visibleQueues = append([]int64{}, queueIDs...)
	return &view
}

// QueueRefs names the queues in this view, in the order of Queues, and reads nothing else of them.
func (s *Store) QueueRefs(ctx context.Context) ([]QueueRef, error) {
	query := sqlf(`SELECT id, queue_manager, name FROM queue WHERE NOT forgotten AND ? ORDER BY name, queue_manager`, s.visible("id"))
	return all(ctx, s.session, query, func(q *QueueRef) []any { return []any{&q.QueueID, &q.QueueManager, &q.Queue} })
}

// visible is the condition that a column holds the id of a queue in this view.
func (s *Store) visible(column string) statement {
	switch {
	case s.visibleQueues == nil:
		return sqlf(`true`)
	case len(s.visibleQueues) == 0:
		return sqlf(`false`)
	}
	return sqlf(column+` IN (?)`, valueList(s.visibleQueues))
}

// QueuesBehindLogin returns the ids of the queues that have a running instance whose dashboard is not open.
func (s *Store) QueuesBehindLogin(ctx context.Context) ([]int64, error) {
	return all(ctx, s.session, sqlf(`SELECT DISTINCT queue_id FROM (?) live WHERE NOT open_dashboard`, liveInstances(s.Now())), itself[int64])
}
