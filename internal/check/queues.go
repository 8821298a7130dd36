package check

import (
	"cmp"
	"fmt"
	"strings"

	"boqd/internal/mq/mqi"
)

// authority is one that boqd uses, and what is lost without it.
type authority struct {
	name    string
	options mqi.OpenOptions
	level   Level
	without string
}

var (
	managerAuthority   = authority{"INQ", mqi.OpenInquire, Warning, "boqd cannot tell two queue managers of one name apart"}
	backoutAuthorities = []authority{
		{"BROWSE", mqi.OpenBrowse, Error, "no pass can run"},
		{"GET", mqi.OpenInputExclusive, Error, "no pass can run"},
		{"INQ", mqi.OpenInquire, Warning, "each pass browses the queue again to count it"},
		{"PUT", mqi.OpenOutput, Warning, "replays carry no receipt, so an interrupted batch is left in doubt"},
	}
	destinationAuthorities = []authority{
		{"PUT", mqi.OpenOutput, Error, "no message can be sent there"},
		{"INQ", mqi.OpenInquire, Warning, "MaxQueueFillPercent does not apply"},
		{"PASSALL", mqi.OpenOutput | mqi.OpenPassAllContext, Warning, "retries need SETALL to keep their sender's context"},
		{"SETALL", mqi.OpenOutput | mqi.OpenSetAllContext, Warning, "replays lose their sender's context"},
	}
)

// localQueue is what could be read of a queue. Its name is empty if that was nothing.
type localQueue struct {
	name string
	mqi.Attributes
}

func (c *checker) queues() {
	backout := c.backoutQueue()
	requestQueue := c.requestQueue(backout)
	for _, other := range c.settings.Routes().Named() {
		if other != requestQueue {
			c.destination("other destination", other, backout)
		}
	}
	if backout.name != "" {
		c.channel(backout)
	}
}

// requestQueue returns its name, or "" if there is none.
func (c *checker) requestQueue(backout localQueue) string {
	const subject = "request queue"
	if c.settings.Routes().NoRequestQueue {
		c.ok(subject, "There is none, so each message goes to the allowed queue that it names.")
		return ""
	}
	name, err := c.session.FindRequestQueue()
	if err != nil {
		c.fault(Error, subject, err)
	} else if request := c.destination(subject, name, backout); request.name != "" {
		c.backoutSettings(request, cmp.Or(backout.name, c.settings.BackoutQueueName))
	}
	return name
}

// authorities reports whether the object can be used at all.
func (c *checker) authorities(subject string, object mqi.Object, wanted ...authority) (usable bool) {
	var granted []string
	usable = true
	for _, a := range wanted {
		switch err := c.session.CanOpen(object, a.options); {
		case err == nil, mqi.ReasonOf(err) == mqi.ObjectInUse && c.siblingAtWork:
			granted = append(granted, a.name)
		case mqi.ReasonOf(err) == mqi.NotAuthorized:
			usable = usable && a.level != Error
			c.add(Finding{
				Level: a.level, Subject: subject,
				Text: fmt.Sprintf("Without %s authority on %s, %s.", a.name, cmp.Or(object.Queue, c.settings.QueueManagerName), a.without),
				Mend: "Grant it to boqd's user.", MQSC: c.grant(object, a.name),
			})
		case a.level == Error:
			c.fault(Error, subject, err)
			return false
		}
	}
	if len(granted) > 0 {
		c.ok(subject, "%s allows %s.", cmp.Or(object.Queue, c.settings.QueueManagerName), strings.Join(granted, ", "))
	}
	return usable
}

func (c *checker) grant(object mqi.Object, name string) string {
	to := fmt.Sprintf("PRINCIPAL('%s') AUTHADD(%s)", cmp.Or(c.settings.User, "<the channel's MCAUSER>"), name)
	onManager := "SET AUTHREC OBJTYPE(QMGR) " + to
	onQueue := fmt.Sprintf("SET AUTHREC PROFILE('%s') OBJTYPE(QUEUE) %s", object.Queue, to)
	switch {
	case object.Queue == "":
		return onManager
	case object.QueueManager != "":
		return fmt.Sprintf("SET AUTHREC PROFILE('%s') OBJTYPE(RQMNAME) %s", object.QueueManager, to)
	case name == "SETALL":
		return onQueue + "\n" + onManager
	}
	return onQueue
}

func (c *checker) read(object mqi.Object) localQueue {
	base, err := c.session.Resolve(object)
	if err != nil || object.QueueManager != "" {
		return localQueue{}
	}
	attributes, err := c.session.Inquire(base, mqi.MaxMessageLength, mqi.InhibitGet, mqi.InhibitPut, mqi.BackoutThreshold, mqi.BackoutQueueName)
	if err != nil {
		return localQueue{}
	}
	return localQueue{base.Queue, attributes}
}

func (q localQueue) alter(format string, args ...any) string {
	return fmt.Sprintf("ALTER QLOCAL('%s') ", q.name) + fmt.Sprintf(format, args...)
}

func (c *checker) backoutQueue() localQueue {
	const subject = "backout queue"
	object := mqi.Object{Queue: c.settings.BackoutQueueName}
	if !c.authorities(subject, object, backoutAuthorities...) {
		return localQueue{}
	}
	q := c.read(object)
	if q.Numbers[mqi.InhibitGet] != 0 {
		c.add(Finding{Level: Error, Subject: subject, Text: q.name + " is get-inhibited.", Mend: "Enable gets.", MQSC: q.alter("GET(ENABLED)")})
		return localQueue{}
	}
	return q
}

func (c *checker) destination(subject, name string, backout localQueue) localQueue {
	object := c.session.Object(name)
	if !c.authorities(subject, object, destinationAuthorities...) {
		return localQueue{}
	}
	q := c.read(object)
	length, needed := q.Numbers[mqi.MaxMessageLength], backout.Numbers[mqi.MaxMessageLength]
	switch {
	case q.name == "":
		c.add(Finding{
			Level: Warning, Subject: subject, Text: "The depth, size limit and backout settings of " + name + " cannot be read from here.",
			Mend: "Check them on the queue manager that hosts it.",
		})
	case q.name == backout.name:
		c.add(Finding{Level: Error, Subject: subject, Text: name + " is the backout queue under another name.", Mend: "Name the queue that the consumer reads."})
		return localQueue{}
	case length < needed:
		c.add(Finding{
			Level: Warning, Subject: subject,
			Text: fmt.Sprintf("%s takes messages of %d bytes, but the backout queue takes %d; longer ones become dead letters.", q.name, length, needed),
			Mend: "Raise its limit.", MQSC: q.alter("MAXMSGL(%d)", needed),
		})
	}
	if q.Numbers[mqi.InhibitPut] != 0 {
		c.add(Finding{Level: Error, Subject: subject, Text: q.name + " is put-inhibited.", Mend: "Enable puts.", MQSC: q.alter("PUT(ENABLED)")})
	}
	return q
}

func (c *checker) backoutSettings(request localQueue, backout string) {
	const subject = "backout settings"
	name, threshold := request.Texts[mqi.BackoutQueueName], request.Numbers[mqi.BackoutThreshold]
	if threshold > 0 && (name == backout || name == c.settings.BackoutQueueName) {
		c.ok(subject, "%s sends a message to %s after %d backouts.", request.name, name, threshold)
		return
	}
	c.add(Finding{
		Level: Warning, Subject: subject,
		Text: fmt.Sprintf("%s has BOQNAME('%s') and BOTHRESH(%d), so a consumer that follows them sends nothing to %s.", request.name, name, threshold, backout),
		Mend: "Point it at the backout queue.", MQSC: request.alter("BOQNAME('%s') BOTHRESH(%d)", c.settings.BackoutQueueName, cmp.Or(threshold, 3)),
	})
}

func (c *checker) channel(backout localQueue) {
	const subject = "message size"
	length := backout.Numbers[mqi.MaxMessageLength]
	if manager, err := c.session.Inquire(mqi.Object{}, mqi.MaxMessageLength); err == nil {
		length = min(length, manager.Numbers[mqi.MaxMessageLength])
	}
	switch carries, err := c.session.ChannelCarries(length); {
	case err != nil:
		c.fault(Error, subject, err)
	case carries:
		c.ok(subject, "The channel accepts a buffer for the largest message that %s takes, %d bytes.", backout.name, length)
	default:
		c.add(Finding{
			Level: Warning, Subject: subject,
			Text: fmt.Sprintf("The channel does not carry messages of %d bytes, which %s takes; such a message would stay there.", length, backout.name),
			Mend: "Raise the channel's limit.", MQSC: fmt.Sprintf("ALTER CHANNEL('%s') CHLTYPE(SVRCONN) MAXMSGL(%d)", cmp.Or(c.settings.Channel, "<the CCDT's channel>"), length),
		})
	}
}
