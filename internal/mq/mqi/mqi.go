// Package mqi is the thin interface of MQI verbs that boqd uses. Constants have IBM's values.
package mqi

import "boqd/internal/message"

// Connect is MQCONNX in client mode, with automatic reconnection off and the largest message length.
// A connection that succeeds with a warning is returned without an error.
type Connect func(ConnectOptions) (Conn, error)

// ConnectOptions says where to connect and as whom.
type ConnectOptions struct {
	QueueManager   string
	Channel        string
	ConnectionName string
	CCDTURL        string // replaces Channel, ConnectionName, CipherSpec and PeerName
	ApplName       string

	User     string
	Password string
	Token    string

	CipherSpec            string
	PeerName              string
	CertificateLabel      string
	KeyRepository         string
	KeyRepositoryPassword string
}

// Conn is one connection, and so one unit of work. One goroutine uses it at a time.
// Every verb reports anything but MQCC_OK as an *Error, warnings included.
type Conn interface {
	Open(object Object, options OpenOptions) (Handle, error)
	Close(Handle) error
	// Get never waits or converts, and always returns properties as an MQRFH2.
	// After a truncation warning the result is valid too.
	Get(h Handle, request GetRequest, buffer []byte) (Got, error)
	Put(h Handle, request PutRequest, m message.Message) error
	// Inquire fails with a warning, and no values, if a selector does not fit the object's type.
	Inquire(h Handle, selectors ...Selector) (Attributes, error)
	// Stat is MQSTAT: the outcome of asynchronous puts since the last Stat.
	Stat() (AsyncStatus, error)
	Commit() error
	Back() error
	// Disconnect commits an open unit of work, as MQDISC does.
	Disconnect() error
}

// Object names a queue. The zero Object is the connected queue manager itself.
type Object struct {
	Queue        string
	QueueManager string // empty for the connected one
}

// Handle is an open object, valid on its own connection only. Zero is no handle.
type Handle int32

// OpenOptions are MQOO_ flags.
type OpenOptions int32

// Options of Open.
const (
	OpenInputShared    OpenOptions = 0x2
	OpenInputExclusive OpenOptions = 0x4
	OpenBrowse         OpenOptions = 0x8
	OpenOutput         OpenOptions = 0x10
	OpenInquire        OpenOptions = 0x20
	OpenSaveAllContext OpenOptions = 0x80
	OpenPassAllContext OpenOptions = 0x200
	OpenSetAllContext  OpenOptions = 0x800
	OpenNoReadAhead    OpenOptions = 0x80000
)

// GetOptions are MQGMO_ flags.
type GetOptions int32

// Options of Get.
const (
	GetSyncpoint         GetOptions = 0x2
	GetNoSyncpoint       GetOptions = 0x4
	GetBrowseFirst       GetOptions = 0x10
	GetBrowseNext        GetOptions = 0x20
	GetAcceptTruncated   GetOptions = 0x40
	GetBrowseUnderCursor GetOptions = 0x800
)

// Token names one instance of a message on a queue.
type Token [16]byte

// GetRequest matches on Token and CorrelID where they are not zero.
type GetRequest struct {
	Options  GetOptions
	Token    Token
	CorrelID message.ID
}

// Got describes the message that a Get found. Length is its full length, even beyond the buffer.
type Got struct {
	Descriptor message.Descriptor
	Token      Token
	Length     int
}

// PutOptions are MQPMO_ flags.
type PutOptions int32

// Options of Put.
const (
	PutSyncpoint      PutOptions = 0x2
	PutNoSyncpoint    PutOptions = 0x4
	PutPassAllContext PutOptions = 0x200
	PutSetAllContext  PutOptions = 0x800
	PutAsyncResponse  PutOptions = 0x10000
	PutSyncResponse   PutOptions = 0x20000
)

// PutRequest carries, with PutPassAllContext, the handle whose last get supplies the context.
type PutRequest struct {
	Options PutOptions
	Context Handle
}

// AsyncStatus is an MQSTS. Reason is that of the first failure or, with none, the first warning.
type AsyncStatus struct {
	Succeeded, Warned, Failed int
	Reason                    Reason
}

// Selector is an MQIA_ or MQCA_ attribute number.
type Selector int32

// Attributes that boqd asks for.
const (
	CurrentDepth           Selector = 3
	InhibitGet             Selector = 9
	InhibitPut             Selector = 10
	MaxMessageLength       Selector = 13
	MaxDepth               Selector = 15
	OpenInputCount         Selector = 17
	QueueType              Selector = 20
	BackoutThreshold       Selector = 22
	MaxUncommitted         Selector = 33
	BaseQueueName          Selector = 2002
	QueueManagerName       Selector = 2015
	BackoutQueueName       Selector = 2019
	QueueManagerIdentifier Selector = 2032
)

// Values of QueueType.
const (
	LocalQueue  = 1
	AliasQueue  = 3
	RemoteQueue = 6
)

// Attributes holds the answers to an Inquire. Text is trimmed.
type Attributes struct {
	Numbers map[Selector]int
	Texts   map[Selector]string
}
