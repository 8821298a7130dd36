package config

import (
	"fmt"
	"strings"
)

// QueueNames returns each configured queue as QUEUE@QMGR, in order.
func (s Settings) QueueNames() []string {
	var names []string
	for _, queue := range s.EachQueue() {
		names = append(names, queue.FullQueueName())
	}
	return names
}

// HasQueue reports whether a configured queue is named so, as QUEUE or QUEUE@QMGR.
func (s Settings) HasQueue(name string) bool { return len(s.queuesNamed(name)) > 0 }

// OneQueue returns the settings of the queue that --queue names. The name may be empty if there is only one.
func (s Settings) OneQueue(name string) (Settings, error) {
	if queues := s.EachQueue(); name == "" && len(queues) == 1 {
		return queues[0], nil
	}
	found := s.queuesNamed(name)
	switch {
	case name == "":
		return Settings{}, fmt.Errorf("several queues are configured, so choose one with --queue: %s", SomeNames(s.QueueNames()))
	case len(found) == 0:
		return Settings{}, fmt.Errorf("queue %.100s is not in the settings; did you mean %s?", name, nearest(name, s.QueueNames()))
	case len(found) > 1:
		return Settings{}, fmt.Errorf("several queue managers have a queue %s: write it as one of %s", name, SomeNames(Settings{Queues: found}.QueueNames()))
	}
	return found[0], nil
}

func (s Settings) queuesNamed(name string) []Settings {
	var found []Settings
	for _, queue := range s.EachQueue() {
		if name == queue.BackoutQueueName || name == queue.FullQueueName() {
			found = append(found, queue)
		}
	}
	return found
}

// SomeNames lists the first few names and counts the rest, so that a message stays short with hundreds of queues.
func SomeNames(names []string) string {
	const shown = 5
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
