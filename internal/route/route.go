// Package route finds a message's home: the queue that its retries and replays go to. It does no I/O.
//
// A name is QUEUE, or QUEUE@QMGR for another queue manager's. The empty name is the request queue.
package route

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"boqd/internal/message"
)

// A rule can name these in place of a queue.
const (
	DeadLetterDestination = "$DESTQ"
	ReplyQueue            = "$REPLYQ"
)

// Table is the settings that decide a message's home. It is stored, so that any instance can use it.
type Table struct {
	QueueManager string `json:"queue_manager,omitempty"`
	BackoutQueue string `json:"backout_queue,omitempty"`
	// RequestQueue is empty where it is derived from the backout queue's name, or where there is none.
	RequestQueue   string   `json:"request_queue,omitempty"`
	NoRequestQueue bool     `json:"no_request_queue,omitempty"`
	Allowed        []string `json:"allowed,omitempty"` // names and patterns
	Rules          []Rule   `json:"rules,omitempty"`   // those whose action is retry, in order
}

// Rule is the part of a retry rule that says where its messages go.
type Rule struct {
	When                 string `json:"when,omitempty"`
	Queue                string `json:"queue,omitempty"`
	KeepDeadLetterHeader bool   `json:"keep_dead_letter_header,omitempty"`
}

// RequestQueueCandidates lists the names that the request queue can have: the configured one, or X.REQ and X for X.BOQ.
func (t Table) RequestQueueCandidates() []string {
	if t.RequestQueue != "" || t.NoRequestQueue {
		return []string{t.RequestQueue}
	}
	stem := strings.TrimSuffix(t.BackoutQueue, ".BOQ")
	return []string{stem + ".REQ", stem}
}

// Version differs between tables that could give a message different homes.
func (t Table) Version() string {
	text, _ := json.Marshal(t) // plain fields always marshal
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}

// Addressee returns the destination in a message's dead-letter header, or "" if it has none.
func (t Table) Addressee(content *message.Content) string {
	header := content.DeadLetter()
	if header == nil {
		return ""
	}
	return t.name(header.DestQName, header.DestQMgrName)
}

// Home returns where a message goes, given its rule's queue and its addressee, either of which may be empty.
// The message may have chosen that queue itself, so ask Allows before sending it there.
func (t Table) Home(content *message.Content, ruleQueue, addressee string) string {
	descriptor := content.Message.Descriptor
	switch ruleQueue {
	case "":
		return t.Canonical(cmp.Or(addressee, t.allowedJMSDestination(content)))
	// A message that lacks the name keeps the placeholder, which is never allowed.
	case DeadLetterDestination:
		return t.Canonical(cmp.Or(addressee, ruleQueue))
	case ReplyQueue:
		return t.Canonical(cmp.Or(t.name(descriptor.ReplyToQ, descriptor.ReplyToQMgr), ruleQueue))
	}
	return t.Canonical(ruleQueue)
}

// Canonical writes a name without the local queue manager, and the request queue as "".
func (t Table) Canonical(name string) string {
	name = t.local(name)
	if name == t.RequestQueue {
		return ""
	}
	return name
}

// Allows reports whether messages may be sent to a queue.
func (t Table) Allows(name string) bool {
	name = t.Canonical(name)
	switch {
	case name == "":
		return !t.NoRequestQueue
	case name == t.BackoutQueue || strings.ContainsAny(name, "*$"):
		return false
	case slices.Contains(t.Named(), name):
		return true
	}
	return slices.ContainsFunc(t.Allowed, func(pattern string) bool { return matches(t.local(pattern), name) })
}

// Named lists the queues that the settings name in full, apart from the request queue.
func (t Table) Named() []string {
	var names []string
	add := func(name string) {
		if t.Canonical(name) != "" && !strings.ContainsAny(name, "*$") {
			names = append(names, t.Canonical(name))
		}
	}
	for _, name := range t.Allowed {
		add(name)
	}
	for _, rule := range t.Rules {
		add(rule.Queue)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (t Table) local(name string) string { return strings.TrimSuffix(name, "@"+t.QueueManager) }

// name is printable, because it may come from a message and is stored and shown.
func (t Table) name(queue, manager string) string {
	const longest = 48 + 1 + 48
	if queue == "" || manager == "" {
		return message.Printable(queue, longest)
	}
	return t.local(message.Printable(queue+"@"+manager, longest))
}

// allowedJMSDestination reads jms.Dst, as in queue://QMGR/QUEUE?option=1. It is only a hint: it names
// what the sender addressed, which may be a topic or a queue far away.
func (t Table) allowedJMSDestination(content *message.Content) string {
	if len(t.Allowed)+len(t.Rules) == 0 {
		return ""
	}
	for _, property := range content.Properties() {
		address, isQueue := strings.CutPrefix(property.Value, "queue://")
		if property.Folder != "jms" || property.Name != "Dst" || !isQueue {
			continue
		}
		address, _, _ = strings.Cut(address, "?")
		manager, queue, _ := strings.Cut(address, "/")
		if name := t.name(queue, manager); t.Allows(name) {
			return name
		}
	}
	return ""
}

// matches compares a name with a pattern, in which * stands for any part of a queue's or a queue manager's name.
func matches(pattern, name string) bool {
	// A message must not reach the command queue because someone allowed "*".
	const system = "SYSTEM."
	if strings.HasPrefix(name, system) && !strings.HasPrefix(pattern, system) {
		return false
	}
	// path.Match's * stops at a slash. Here it must stop at the @, and cross the slashes of MQ names.
	asPath := strings.NewReplacer("@", "/", "/", "@")
	matched, _ := path.Match(asPath.Replace(pattern), asPath.Replace(name)) // the settings allow no malformed pattern
	return matched
}
