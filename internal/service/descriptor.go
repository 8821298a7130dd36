package service

import (
	"boqd/internal/message"
	"boqd/internal/store"
)

// Descriptor is an MQMD as commands and the API show it.
type Descriptor struct {
	Report           int32     `json:"report"`
	MsgType          int32     `json:"msg_type"`
	Expiry           int32     `json:"expiry"`
	Feedback         int32     `json:"feedback"`
	Encoding         int32     `json:"encoding"`
	CCSID            int32     `json:"ccsid"`
	Format           string    `json:"format"`
	Priority         int32     `json:"priority"`
	Persistence      int32     `json:"persistence"`
	MsgID            store.Hex `json:"msg_id"`
	CorrelID         store.Hex `json:"correl_id"`
	BackoutCount     int32     `json:"backout_count"`
	ReplyToQ         string    `json:"reply_to_q"`
	ReplyToQMgr      string    `json:"reply_to_qmgr"`
	UserIdentifier   string    `json:"user_identifier"`
	AccountingToken  store.Hex `json:"accounting_token"`
	ApplIdentityData string    `json:"appl_identity_data"`
	PutApplType      int32     `json:"put_appl_type"`
	PutApplName      string    `json:"put_appl_name"`
	PutDate          string    `json:"put_date"`
	PutTime          string    `json:"put_time"`
	ApplOriginData   string    `json:"appl_origin_data"`
	GroupID          store.Hex `json:"group_id"`
	MsgSeqNumber     int32     `json:"msg_seq_number"`
	Offset           int32     `json:"offset"`
	MsgFlags         int32     `json:"msg_flags"`
	OriginalLength   int32     `json:"original_length"`
}

func descriptorOf(d message.Descriptor) Descriptor {
	return Descriptor{
		d.Report, d.MsgType, d.Expiry, d.Feedback, d.Encoding, d.CodedCharSetID, d.Format, d.Priority, d.Persistence,
		d.MsgID[:], d.CorrelID[:], d.BackoutCount, d.ReplyToQ, d.ReplyToQMgr, d.UserIdentifier, d.AccountingToken[:],
		d.ApplIdentityData, d.PutApplType, d.PutApplName, d.PutDate, d.PutTime, d.ApplOriginData,
		d.GroupID[:], d.MsgSeqNumber, d.Offset, d.MsgFlags, d.OriginalLength,
	}
}

// Header is one MQ header. Its encoding, CCSID and format are those of what follows it.
type Header struct {
	Name     string `json:"name"`
	Encoding int32  `json:"encoding"`
	CCSID    int32  `json:"ccsid"`
	Format   string `json:"format"`

	// Of an MQDLH.
	Reason       int32  `json:"reason,omitempty"`
	DestQName    string `json:"dest_q_name,omitempty"`
	DestQMgrName string `json:"dest_qmgr_name,omitempty"`
	PutApplName  string `json:"put_appl_name,omitempty"`
	PutDate      string `json:"put_date,omitempty"`
	PutTime      string `json:"put_time,omitempty"`

	// Of an MQMDE.
	GroupID      store.Hex `json:"group_id,omitempty"`
	MsgSeqNumber int32     `json:"msg_seq_number,omitempty"`
	Offset       int32     `json:"offset,omitempty"`
	MsgFlags     int32     `json:"msg_flags,omitempty"`
}

func headerOf(header message.Header) Header {
	next := header.Next()
	h := Header{Name: header.Name(), Encoding: next.Encoding, CCSID: next.CCSID, Format: next.Format}
	switch from := header.(type) {
	case *message.DLH:
		h.Reason, h.DestQName, h.DestQMgrName = from.Reason, from.DestQName, from.DestQMgrName
		h.PutApplName, h.PutDate, h.PutTime = from.PutApplName, from.PutDate, from.PutTime
	case *message.MDE:
		h.GroupID, h.MsgSeqNumber, h.Offset, h.MsgFlags = from.GroupID[:], from.MsgSeqNumber, from.Offset, from.MsgFlags
	}
	return h
}
