package sim

import "cmp"

// IBM MQ's defaults.
const (
	defaultMaxDepth       = 5000
	defaultMaxLength      = 4 << 20
	defaultMaxUncommitted = 10000
)

// Authority is a set of permissions. They are checked at MQOPEN, against the name opened.
type Authority int

// The permissions that can be denied.
const (
	AuthPut Authority = 1 << iota
	AuthGet
	AuthBrowse
	AuthInquire
	AuthPassAll
	AuthSetAll
)

// PropertyControl is a queue's PROPCTL. It applies to gets that name no property option.
type PropertyControl int

// Values of PropertyControl.
const (
	PropertiesCompat PropertyControl = iota // dropped unless one is in a JMS folder
	PropertiesNone
	PropertiesAll
)

// QueueSpec defines a queue. Zero fields mean IBM MQ's defaults.
type QueueSpec struct {
	MaxDepth         int
	MaxMessageLength int
	InhibitPut       bool
	InhibitGet       bool
	BackoutQueue     string
	BackoutThreshold int
	Deny             Authority

	AliasOf string
	// Remote makes a queue that takes puts only. The side doors show what was sent to it.
	Remote bool
	// RemoteManager is the queue manager under whose name a Remote queue can also be opened. Empty accepts any.
	RemoteManager string

	NoShare          bool // every input handle is exclusive
	Properties       PropertyControl
	DefaultAsync     bool // DEFPRESP(ASYNC)
	DefaultReadAhead bool // DEFREADA(YES), which forbids syncpoint gets
}

func (s QueueSpec) withDefaults() QueueSpec {
	s.MaxDepth = cmp.Or(s.MaxDepth, defaultMaxDepth)
	s.MaxMessageLength = cmp.Or(s.MaxMessageLength, defaultMaxLength)
	return s
}

// ManagerSpec configures the queue manager and its channel. Zero fields mean IBM MQ's defaults.
type ManagerSpec struct {
	MaxUncommitted          int
	MaxMessageLength        int
	ChannelMaxMessageLength int       // applies to connections made afterwards
	Channel                 string    // empty accepts any name
	Deny                    Authority // AuthInquire and AuthSetAll have a meaning here

	// With a User or a Token, a connection must present that user's password or that token.
	User, Password, Token string

	// SoftBackoutCount leaves uncounted the gets that Stop backs out, as a failing queue manager may.
	SoftBackoutCount bool
}

func (s ManagerSpec) withDefaults() ManagerSpec {
	s.MaxUncommitted = cmp.Or(s.MaxUncommitted, defaultMaxUncommitted)
	s.MaxMessageLength = cmp.Or(s.MaxMessageLength, defaultMaxLength)
	s.ChannelMaxMessageLength = cmp.Or(s.ChannelMaxMessageLength, defaultMaxLength)
	return s
}
