package config

import (
	"strings"

	"boqd/internal/route"
)

// Routes gathers the settings that decide where a message is sent.
func (s Settings) Routes() route.Table {
	table := route.Table{
		QueueManager: s.QueueManagerName, BackoutQueue: s.BackoutQueueName, Allowed: s.AllowedQueues,
		RequestQueue: s.QueueName, NoRequestQueue: s.QueueName == "" && !s.derivesRequestQueue(),
	}
	for _, rule := range s.Rules {
		if rule.Action == ActionRetry {
			table.Rules = append(table.Rules, route.Rule{When: rule.When, Queue: rule.Queue, KeepDeadLetterHeader: rule.KeepDeadLetterHeader})
		}
	}
	return table
}

// derivesRequestQueue reports whether the backout queue's name has the form X.BOQ.
func (s Settings) derivesRequestQueue() bool {
	stem, hasSuffix := strings.CutSuffix(s.BackoutQueueName, ".BOQ")
	return hasSuffix && stem != ""
}

// FullQueueName is the backout queue as QUEUE@QMGR.
func (s Settings) FullQueueName() string { return s.BackoutQueueName + "@" + s.QueueManagerName }
