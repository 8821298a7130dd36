//go:build ibmmq

package ibm

import (
	"boqd/internal/message"

	"github.com/ibm-messaging/mq-golang/v5/ibmmq"
)

// toMQMD shares d's identifiers, which the binding overwrites in place, so d must be the caller's own copy.
// PutDateTime stays zero, or it would override PutDate and PutTime.
func toMQMD(d *message.Descriptor) ibmmq.MQMD {
	return ibmmq.MQMD{
		Version: ibmmq.MQMD_VERSION_2,
		Report:  d.Report, MsgType: d.MsgType, Expiry: d.Expiry, Feedback: d.Feedback,
		Encoding: d.Encoding, CodedCharSetId: d.CodedCharSetID, Format: d.Format,
		Priority: d.Priority, Persistence: d.Persistence,
		MsgId: d.MsgID[:], CorrelId: d.CorrelID[:], BackoutCount: d.BackoutCount,
		ReplyToQ: d.ReplyToQ, ReplyToQMgr: d.ReplyToQMgr,
		UserIdentifier: d.UserIdentifier, AccountingToken: d.AccountingToken[:], ApplIdentityData: d.ApplIdentityData,
		PutApplType: d.PutApplType, PutApplName: d.PutApplName, ApplOriginData: d.ApplOriginData,
		PutDate: eightWide(d.PutDate), PutTime: eightWide(d.PutTime),
		GroupId: d.GroupID[:], MsgSeqNumber: d.MsgSeqNumber, Offset: d.Offset,
		MsgFlags: d.MsgFlags, OriginalLength: d.OriginalLength,
	}
}

// eightWide restores the padding of a date or time: the binding trims it on a get, yet refuses a put without it.
func eightWide(text string) string {
	if text == "" || len(text) == 8 {
		return text
	}
	return (text + "        ")[:8]
}

func fromMQMD(md *ibmmq.MQMD) message.Descriptor {
	return message.Descriptor{
		Report: md.Report, MsgType: md.MsgType, Expiry: md.Expiry, Feedback: md.Feedback,
		Encoding: md.Encoding, CodedCharSetID: md.CodedCharSetId, Format: md.Format,
		Priority: md.Priority, Persistence: md.Persistence,
		MsgID: message.ID(md.MsgId), CorrelID: message.ID(md.CorrelId), BackoutCount: md.BackoutCount,
		ReplyToQ: md.ReplyToQ, ReplyToQMgr: md.ReplyToQMgr,
		UserIdentifier: md.UserIdentifier, AccountingToken: [32]byte(md.AccountingToken), ApplIdentityData: md.ApplIdentityData,
		PutApplType: md.PutApplType, PutApplName: md.PutApplName, ApplOriginData: md.ApplOriginData,
		PutDate: md.PutDate, PutTime: md.PutTime,
		GroupID: message.ID(md.GroupId), MsgSeqNumber: md.MsgSeqNumber, Offset: md.Offset,
		MsgFlags: md.MsgFlags, OriginalLength: md.OriginalLength,
	}
}
