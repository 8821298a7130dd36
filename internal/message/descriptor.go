package message

import (
	"encoding/hex"
	"time"
)

// Values of descriptor fields that boqd acts on.
const (
	NotPersistent = 0
	Persistent    = 1
	NoExpiry      = -1

	FormatString = "MQSTR"
	FormatDLH    = "MQDEAD"
	FormatRFH2   = "MQHRF2"
	FormatMDE    = "MQHMDE"
)

// ID is a message, correlation or group identifier.
type ID [24]byte

// String returns the identifier in lower-case hex.
func (id ID) String() string { return hex.EncodeToString(id[:]) }

// IsZero reports whether the identifier is unset.
func (id ID) IsZero() bool { return id == ID{} }

// Descriptor is an MQMD of version 2. Text fields carry no padding and need not be UTF-8.
type Descriptor struct {
	Report           int32
	MsgType          int32
	Expiry           int32 // tenths of a second left, or NoExpiry
	Feedback         int32
	Encoding         int32
	CodedCharSetID   int32
	Format           string
	Priority         int32
	Persistence      int32
	MsgID            ID
	CorrelID         ID
	BackoutCount     int32
	ReplyToQ         string
	ReplyToQMgr      string
	UserIdentifier   string
	AccountingToken  [32]byte
	ApplIdentityData string
	PutApplType      int32
	PutApplName      string
	PutDate          string
	PutTime          string
	ApplOriginData   string
	GroupID          ID
	MsgSeqNumber     int32
	Offset           int32
	MsgFlags         int32
	OriginalLength   int32
}

// NewDescriptor describes a persistent UTF-8 text datagram that never expires.
func NewDescriptor() Descriptor {
	return Descriptor{
		MsgType: 8, Expiry: NoExpiry, Encoding: 546, CodedCharSetID: 1208, Format: FormatString,
		Persistence: Persistent, MsgSeqNumber: 1, OriginalLength: -1,
	}
}

// PutAt returns PutDate and PutTime as a UTC time, or the zero time if they are not one.
func (d Descriptor) PutAt() time.Time {
	if len(d.PutTime) != 8 {
		return time.Time{}
	}
	at, err := time.Parse("20060102 150405.00", d.PutDate+" "+d.PutTime[:6]+"."+d.PutTime[6:])
	if err != nil {
		return time.Time{}
	}
	return at
}
