package mqi

import "fmt"

// Reason is an MQRC_ code.
type Reason int32

// The reason codes that boqd tells apart.
const (
	None                   Reason = 0
	BackedOut              Reason = 2003
	ConnectionBroken       Reason = 2009
	DataLengthError        Reason = 2010
	ExpiryError            Reason = 2013
	FeedbackError          Reason = 2014
	GetInhibited           Reason = 2016
	HconnError             Reason = 2018
	HobjError              Reason = 2019
	SyncpointLimitReached  Reason = 2024
	MaxConnsLimitReached   Reason = 2025
	MDError                Reason = 2026
	MissingReplyToQ        Reason = 2027
	MsgTypeError           Reason = 2029
	MsgTooBigForQ          Reason = 2030
	MsgTooBigForQMgr       Reason = 2031
	NoMsgAvailable         Reason = 2033
	NoMsgUnderCursor       Reason = 2034
	NotAuthorized          Reason = 2035
	NotOpenForBrowse       Reason = 2036
	NotOpenForInput        Reason = 2037
	NotOpenForInquire      Reason = 2038
	NotOpenForOutput       Reason = 2039
	ObjectChanged          Reason = 2041
	ObjectInUse            Reason = 2042
	OptionNotValidForType  Reason = 2045
	OptionsError           Reason = 2046
	PersistenceError       Reason = 2047
	PersistentNotAllowed   Reason = 2048
	PriorityExceedsMaximum Reason = 2049
	PriorityError          Reason = 2050
	PutInhibited           Reason = 2051
	QDeleted               Reason = 2052
	QFull                  Reason = 2053
	QSpaceNotAvailable     Reason = 2056
	QMgrNameError          Reason = 2058
	QMgrNotAvailable       Reason = 2059
	ReportOptionsError     Reason = 2061
	SecurityError          Reason = 2063
	TokenTimestampNotValid Reason = 2064
	SelectorError          Reason = 2067
	SelectorNotForType     Reason = 2068
	StorageNotAvailable    Reason = 2071
	TruncatedMsgAccepted   Reason = 2079
	TruncatedMsgFailed     Reason = 2080
	UnknownAliasBaseQ      Reason = 2082
	UnknownObjectName      Reason = 2085
	UnknownRemoteQMgr      Reason = 2087
	NotOpenForPassAll      Reason = 2093
	NotOpenForSetAll       Reason = 2095
	ContextHandleError     Reason = 2097
	ContextNotAvailable    Reason = 2098
	ObjectDamaged          Reason = 2101
	ResourceProblem        Reason = 2102
	DLHError               Reason = 2141
	HeaderError            Reason = 2142
	QMgrQuiescing          Reason = 2161
	QMgrStopping           Reason = 2162
	ClusterResolutionError Reason = 2189
	StorageMediumFull      Reason = 2192
	UnexpectedError        Reason = 2195
	ConnectionQuiescing    Reason = 2202
	ConnectionStopping     Reason = 2203
	CallInProgress         Reason = 2219
	MDEError               Reason = 2248
	MsgFlagsError          Reason = 2249
	MsgSeqNumberError      Reason = 2250
	OffsetError            Reason = 2251
	OriginalLengthError    Reason = 2252
	SegmentLengthZero      Reason = 2253
	GroupIDError           Reason = 2258
	ClusterPutInhibited    Reason = 2268
	RFHError               Reason = 2334
	KeyRepositoryError     Reason = 2381
	SSLInitializationError Reason = 2393
	RFHFormatError         Reason = 2421
	PropertiesTooBig       Reason = 2478
	ChannelNotAvailable    Reason = 2537
	HostNotAvailable       Reason = 2538
	ChannelConfigError     Reason = 2539
	UnknownChannelName     Reason = 2540
	StandbyQMgr            Reason = 2543
	ReconnectFailed        Reason = 2548
	CallInterrupted        Reason = 2549
	ReconnectTimedOut      Reason = 2556
	CCDTURLError           Reason = 2600
)

var reasonNames = map[Reason]string{
	None:                   "NONE",
	BackedOut:              "BACKED_OUT",
	ConnectionBroken:       "CONNECTION_BROKEN",
	DataLengthError:        "DATA_LENGTH_ERROR",
	ExpiryError:            "EXPIRY_ERROR",
	FeedbackError:          "FEEDBACK_ERROR",
	GetInhibited:           "GET_INHIBITED",
	HconnError:             "HCONN_ERROR",
	HobjError:              "HOBJ_ERROR",
	SyncpointLimitReached:  "SYNCPOINT_LIMIT_REACHED",
	MaxConnsLimitReached:   "MAX_CONNS_LIMIT_REACHED",
	MDError:                "MD_ERROR",
	MissingReplyToQ:        "MISSING_REPLY_TO_Q",
	MsgTypeError:           "MSG_TYPE_ERROR",
	MsgTooBigForQ:          "MSG_TOO_BIG_FOR_Q",
	MsgTooBigForQMgr:       "MSG_TOO_BIG_FOR_Q_MGR",
	NoMsgAvailable:         "NO_MSG_AVAILABLE",
	NoMsgUnderCursor:       "NO_MSG_UNDER_CURSOR",
	NotAuthorized:          "NOT_AUTHORIZED",
	NotOpenForBrowse:       "NOT_OPEN_FOR_BROWSE",
	NotOpenForInput:        "NOT_OPEN_FOR_INPUT",
	NotOpenForInquire:      "NOT_OPEN_FOR_INQUIRE",
	NotOpenForOutput:       "NOT_OPEN_FOR_OUTPUT",
	ObjectChanged:          "OBJECT_CHANGED",
	ObjectInUse:            "OBJECT_IN_USE",
	OptionNotValidForType:  "OPTION_NOT_VALID_FOR_TYPE",
	OptionsError:           "OPTIONS_ERROR",
	PersistenceError:       "PERSISTENCE_ERROR",
	PersistentNotAllowed:   "PERSISTENT_NOT_ALLOWED",
	PriorityExceedsMaximum: "PRIORITY_EXCEEDS_MAXIMUM",
	PriorityError:          "PRIORITY_ERROR",
	PutInhibited:           "PUT_INHIBITED",
	QDeleted:               "Q_DELETED",
	QFull:                  "Q_FULL",
	QSpaceNotAvailable:     "Q_SPACE_NOT_AVAILABLE",
	QMgrNameError:          "Q_MGR_NAME_ERROR",
	QMgrNotAvailable:       "Q_MGR_NOT_AVAILABLE",
	ReportOptionsError:     "REPORT_OPTIONS_ERROR",
	SecurityError:          "SECURITY_ERROR",
	TokenTimestampNotValid: "TOKEN_TIMESTAMP_NOT_VALID",
	SelectorError:          "SELECTOR_ERROR",
	SelectorNotForType:     "SELECTOR_NOT_FOR_TYPE",
	StorageNotAvailable:    "STORAGE_NOT_AVAILABLE",
	TruncatedMsgAccepted:   "TRUNCATED_MSG_ACCEPTED",
	TruncatedMsgFailed:     "TRUNCATED_MSG_FAILED",
	UnknownAliasBaseQ:      "UNKNOWN_ALIAS_BASE_Q",
	UnknownObjectName:      "UNKNOWN_OBJECT_NAME",
	UnknownRemoteQMgr:      "UNKNOWN_REMOTE_Q_MGR",
	NotOpenForPassAll:      "NOT_OPEN_FOR_PASS_ALL",
	NotOpenForSetAll:       "NOT_OPEN_FOR_SET_ALL",
	ContextHandleError:     "CONTEXT_HANDLE_ERROR",
	ContextNotAvailable:    "CONTEXT_NOT_AVAILABLE",
	ObjectDamaged:          "OBJECT_DAMAGED",
	ResourceProblem:        "RESOURCE_PROBLEM",
	DLHError:               "DLH_ERROR",
	HeaderError:            "HEADER_ERROR",
	QMgrQuiescing:          "Q_MGR_QUIESCING",
	QMgrStopping:           "Q_MGR_STOPPING",
	ClusterResolutionError: "CLUSTER_RESOLUTION_ERROR",
	StorageMediumFull:      "STORAGE_MEDIUM_FULL",
	UnexpectedError:        "UNEXPECTED_ERROR",
	ConnectionQuiescing:    "CONNECTION_QUIESCING",
	ConnectionStopping:     "CONNECTION_STOPPING",
	CallInProgress:         "CALL_IN_PROGRESS",
	MDEError:               "MDE_ERROR",
	MsgFlagsError:          "MSG_FLAGS_ERROR",
	MsgSeqNumberError:      "MSG_SEQ_NUMBER_ERROR",
	OffsetError:            "OFFSET_ERROR",
	OriginalLengthError:    "ORIGINAL_LENGTH_ERROR",
	SegmentLengthZero:      "SEGMENT_LENGTH_ZERO",
	GroupIDError:           "GROUP_ID_ERROR",
	ClusterPutInhibited:    "CLUSTER_PUT_INHIBITED",
	RFHError:               "RFH_ERROR",
	KeyRepositoryError:     "KEY_REPOSITORY_ERROR",
	SSLInitializationError: "SSL_INITIALIZATION_ERROR",
	RFHFormatError:         "RFH_FORMAT_ERROR",
	PropertiesTooBig:       "PROPERTIES_TOO_BIG",
	ChannelNotAvailable:    "CHANNEL_NOT_AVAILABLE",
	HostNotAvailable:       "HOST_NOT_AVAILABLE",
	ChannelConfigError:     "CHANNEL_CONFIG_ERROR",
	UnknownChannelName:     "UNKNOWN_CHANNEL_NAME",
	StandbyQMgr:            "STANDBY_Q_MGR",
	ReconnectFailed:        "RECONNECT_FAILED",
	CallInterrupted:        "CALL_INTERRUPTED",
	ReconnectTimedOut:      "RECONNECT_TIMED_OUT",
	CCDTURLError:           "CCDT_URL_ERROR",
}

func (r Reason) String() string {
	if name, known := reasonNames[r]; known {
		return fmt.Sprintf("MQRC_%s (%d)", name, int32(r))
	}
	return fmt.Sprintf("MQ reason %d", int32(r))
}
