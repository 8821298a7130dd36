package sim

import "boqd/internal/message"

// event is something that a sender can ask to be told of.
type event struct{ options, feedback int32 }

var (
	onExpiry   = event{options: 0xE00000, feedback: 258}
	onArrival  = event{options: 0x700, feedback: 259}
	onDelivery = event{options: 0x3800, feedback: 260}
)

const (
	reportOnException  = 0x7000000
	reportPassCorrelID = 0x40

	requestMessage = 1
	reportMessage  = 4
)

func (v event) wantedBy(e *entry) bool { return e.Descriptor.Report&v.options != 0 }

// report tells the sender of about, within u unless that is nil. Reports carry no data,
// and one whose reply queue does not exist is dropped.
func (qm *QueueManager) report(v event, about *entry, u *unit) {
	if !v.wantedBy(about) {
		return
	}
	original := &about.Descriptor
	q := qm.queues[original.ReplyToQ]
	if q == nil || qm.base(q) == nil {
		return
	}
	d := message.NewDescriptor()
	d.MsgType, d.Feedback, d.Format = reportMessage, v.feedback, ""
	d.Priority, d.Persistence = original.Priority, original.Persistence
	d.MsgID, d.CorrelID = qm.nextMsgID(), original.MsgID
	if original.Report&reportPassCorrelID != 0 {
		d.CorrelID = original.CorrelID
	}
	qm.stamp(&d, original.UserIdentifier, qm.name)
	u.store(qm.arrive(qm.base(q), message.Message{Descriptor: qm.resolve(d)}))
}
