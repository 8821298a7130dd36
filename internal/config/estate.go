package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const queuesSetting = "Queues"

// isProcessWide reports whether a top-level setting is one that no item of Queues may have.
func isProcessWide(name string) bool {
	return slices.Contains([]string{"databaseurl", "databaseurlfile", "dashboard", "webhooks", "queues"}, strings.ToLower(name))
}

// EachQueue returns the complete settings of each configured queue, in order. Without Queues that is s alone.
func (s Settings) EachQueue() []Settings {
	if len(s.Queues) == 0 {
		return []Settings{s}
	}
	queues := make([]Settings, len(s.Queues))
	for i, queue := range s.Queues {
		queue.DatabaseURL = s.DatabaseURL
		queue.Webhooks = s.Webhooks
		queue.Dashboard = s.Dashboard
		queue.Queues = nil
		queue.requireDurableStorage = s.requireDurableStorage
		queue.files = s.files
		queues[i] = queue
	}
	return queues
}

func (s *Settings) validateEstate() error {
	if s.BackoutQueueName != "" {
		return errors.New("BackoutQueueName conflicts with Queues, which lists every queue; make it an item of Queues")
	}
	if s.QueueName != "" {
		return errors.New("QueueName conflicts with Queues: every queue's messages would go to that one request queue; move it to the item that it belongs to")
	}
	compiled := conditions{}
	for i := range s.Queues {
		if err := s.Queues[i].validateQueue(compiled); err != nil {
			return fmt.Errorf("%s: %w", s.itemName(i), err)
		}
	}
	// The top level is completed too, so that an item differs from it only by what it overrides.
	return cmp.Or(s.validateTLS(), s.validateDistinct(), s.validateKeyRepository())
}

// itemName names an item by its place and its queue: Queues[2] ORDERS.BOQ.
func (s *Settings) itemName(index int) string {
	return strings.TrimSpace(fmt.Sprintf("%s[%d] %.48s", queuesSetting, index, s.Queues[index].BackoutQueueName))
}

// validateDistinct refuses a queue that is listed twice, or that another sends its retries to.
func (s *Settings) validateDistinct() error {
	listed := map[string]int{}
	for i, queue := range s.Queues {
		name := queue.FullQueueName()
		if earlier, ok := listed[name]; ok {
			return fmt.Errorf("%s: BackoutQueueName: %s is already listed, as %s[%d]", s.itemName(i), name, queuesSetting, earlier)
		}
		listed[name] = i
	}
	for i, queue := range s.Queues {
		for _, target := range queue.requestQueues() {
			name := target.queue
			if !strings.Contains(name, "@") {
				name += "@" + queue.QueueManagerName
			}
			if other, ok := listed[name]; ok {
				return fmt.Errorf("%s: %s: retries would go to %s, which is the BackoutQueueName of %s[%d]", s.itemName(i), target.setting, name, queuesSetting, other)
			}
		}
	}
	return nil
}

// requestQueue is a QUEUE or QUEUE@QMGR that retries go to, with the setting that says so.
type requestQueue struct {
	setting string
	queue   string
}

func (s Settings) requestQueues() []requestQueue {
	var targets []requestQueue
	if s.QueueName != "" {
		targets = append(targets, requestQueue{"QueueName", s.QueueName})
	} else if s.derivesRequestQueue() {
		const setting = "QueueName, which is unset and so derived"
		stem := strings.TrimSuffix(s.BackoutQueueName, ".BOQ")
		targets = append(targets, requestQueue{setting, stem + ".REQ"}, requestQueue{setting, stem})
	}
	for i, rule := range s.Rules {
		if rule.Queue != "" {
			targets = append(targets, requestQueue{fmt.Sprintf("Rules[%d].Queue", i), rule.Queue})
		}
	}
	return targets
}

// validateKeyRepository refuses what MQ would answer with reason 2391. A queue with no Tls setting opens no repository.
func (s *Settings) validateKeyRepository() error {
	first := slices.IndexFunc(s.Queues, func(queue Settings) bool { return queue.TLS != TLS{} })
	for i, queue := range s.Queues {
		var setting string
		switch {
		case queue.TLS == TLS{}:
			continue
		case queue.TLS.KeyRepository != s.Queues[first].TLS.KeyRepository:
			setting = "Tls.KeyRepository"
		case queue.TLS.KeyRepositoryPassword != s.Queues[first].TLS.KeyRepositoryPassword:
			setting = "Tls.KeyRepositoryPassword"
		default:
			continue
		}
		return fmt.Errorf("%s: %s differs from that of %s, and MQ opens one key repository for a whole process; "+
			"put the certificates in one and choose with Tls.CertificateLabel, or run a second boqd", s.itemName(i), setting, s.itemName(first))
	}
	return nil
}
