package sim

import (
	"cmp"

	"boqd/internal/message"
	"boqd/internal/mq/mqi"
)

const (
	maxFieldValue = 999_999_999

	unsupportedReports = 0x101C0000
	unsupportedFlags   = 0xFE0
	flagSegment        = 0x2
	flagLastSegment    = 0x4
	flagsInGroup       = 0x8 | 0x10
)

// validate makes the checks of a put. A get makes none, so a message can be readable yet impossible to put.
func validate(m *message.Message) mqi.Reason {
	return cmp.Or(validateDescriptor(&m.Descriptor), validateGrouping(&m.Descriptor, len(m.Data)), validateHeaders(*m))
}

func validateDescriptor(d *message.Descriptor) mqi.Reason {
	reports := onArrival.options | onDelivery.options | onExpiry.options | reportOnException
	switch {
	case d.Report&unsupportedReports != 0:
		return mqi.ReportOptionsError
	case !within(d.MsgType, 1):
		return mqi.MsgTypeError
	case d.Expiry != message.NoExpiry && !within(d.Expiry, 1):
		return mqi.ExpiryError
	case !within(d.Feedback, 0):
		return mqi.FeedbackError
	case d.Priority < priorityAsDefined:
		return mqi.PriorityError
	case d.Persistence < message.NotPersistent || d.Persistence > persistenceAsDefined:
		return mqi.PersistenceError
	case d.ReplyToQ == "" && (d.MsgType == requestMessage || d.Report&reports != 0):
		return mqi.MissingReplyToQ
	}
	return mqi.None
}

func validateGrouping(d *message.Descriptor, length int) mqi.Reason {
	switch {
	case d.MsgFlags&unsupportedFlags != 0:
		return mqi.MsgFlagsError
	case d.MsgFlags&flagsInGroup != 0 && !within(d.MsgSeqNumber, 1):
		return mqi.MsgSeqNumberError
	case d.MsgFlags&(flagSegment|flagLastSegment) != 0 && !within(d.Offset, 0):
		return mqi.OffsetError
	case d.MsgFlags&(flagSegment|flagLastSegment) == flagSegment && length == 0:
		return mqi.SegmentLengthZero
	}
	return mqi.None
}

func within(value, least int32) bool { return least <= value && value <= maxFieldValue }
