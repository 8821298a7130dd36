package mq

import (
	"errors"
	"slices"

	"boqd/internal/fault"
	"boqd/internal/mq/mqi"
)

var (
	connectionReasons = []mqi.Reason{
		mqi.ConnectionBroken, mqi.HconnError, mqi.HobjError, mqi.MaxConnsLimitReached, mqi.QMgrNotAvailable,
		mqi.QMgrQuiescing, mqi.QMgrStopping, mqi.ConnectionQuiescing, mqi.ConnectionStopping, mqi.ChannelNotAvailable,
		mqi.HostNotAvailable, mqi.StandbyQMgr, mqi.ReconnectFailed, mqi.CallInterrupted, mqi.ReconnectTimedOut, mqi.UnexpectedError,
	}
	resourceReasons = []mqi.Reason{mqi.BackedOut, mqi.SyncpointLimitReached, mqi.StorageNotAvailable, mqi.ResourceProblem}

	// Only these blame a message. An unknown code blames the queue, which parks nothing.
	messageReasons = []mqi.Reason{
		mqi.MsgTooBigForQ, mqi.MsgTooBigForQMgr, mqi.DataLengthError, mqi.PersistentNotAllowed, mqi.ExpiryError, mqi.FeedbackError,
		mqi.MDError, mqi.MissingReplyToQ, mqi.MsgTypeError, mqi.PersistenceError, mqi.PriorityError, mqi.ReportOptionsError,
		mqi.DLHError, mqi.HeaderError, mqi.MDEError, mqi.MsgFlagsError, mqi.MsgSeqNumberError, mqi.OffsetError,
		mqi.OriginalLengthError, mqi.SegmentLengthZero, mqi.GroupIDError, mqi.RFHError, mqi.RFHFormatError, mqi.PropertiesTooBig,
	}

	connectKinds = map[mqi.Reason]fault.Kind{
		mqi.NotAuthorized: fault.CredentialsRefused, mqi.SecurityError: fault.CredentialsRefused,
		mqi.TokenTimestampNotValid: fault.CredentialsRefused,
		mqi.QMgrNameError:          fault.ConnectionSettings, mqi.ChannelConfigError: fault.ConnectionSettings,
		mqi.UnknownChannelName: fault.ConnectionSettings, mqi.CCDTURLError: fault.ConnectionSettings,
		mqi.KeyRepositoryError: fault.TLS, mqi.SSLInitializationError: fault.TLS,
	}
	queueKinds = map[mqi.Reason]fault.Kind{
		mqi.QFull: fault.QueueFull, mqi.QSpaceNotAvailable: fault.QueueFull, mqi.StorageMediumFull: fault.QueueFull,
		mqi.PutInhibited: fault.PutInhibited, mqi.ClusterPutInhibited: fault.PutInhibited,
		mqi.GetInhibited: fault.GetInhibited, mqi.ObjectInUse: fault.InUse, mqi.NotAuthorized: fault.Forbidden,
		mqi.UnknownObjectName: fault.QueueMissing, mqi.UnknownAliasBaseQ: fault.QueueMissing,
		mqi.UnknownRemoteQMgr: fault.QueueMissing, mqi.QDeleted: fault.QueueMissing,
	}
)

// lostError is an error after which the session must be closed.
type lostError struct {
	error
	inDoubt bool
}

func (e *lostError) Unwrap() error { return e.error }

// ConnectionLost reports whether the session is of no more use.
func ConnectionLost(err error) bool {
	_, lost := errors.AsType[*lostError](err)
	return lost
}

// InDoubt reports whether err came from a commit that may or may not have happened.
func InDoubt(err error) bool {
	lost, ok := errors.AsType[*lostError](err)
	return ok && lost.inDoubt
}

// OutOfResources reports whether a smaller unit of work might succeed.
func OutOfResources(err error) bool {
	return !ConnectionLost(err) && slices.Contains(resourceReasons, mqi.ReasonOf(err))
}

// BlamesMessage reports whether the call failed because of the very message that it carried.
func BlamesMessage(err error) bool {
	return !ConnectionLost(err) && slices.Contains(messageReasons, mqi.ReasonOf(err))
}

// connectionGone is certain: the queue manager has ended, or will end, the unit of work by backing it out.
func connectionGone(err error) bool {
	return slices.Contains([]mqi.Reason{mqi.ConnectionBroken, mqi.HconnError, mqi.QMgrNotAvailable, mqi.ReconnectFailed}, mqi.ReasonOf(err))
}

func newFault(kind fault.Kind, object string, err error) *fault.Fault {
	f := fault.New(kind, object, err)
	f.Reason = int(mqi.ReasonOf(err))
	return f
}

func connectFault(err error, manager string) error {
	kind, known := connectKinds[mqi.ReasonOf(err)]
	if !known {
		kind = fault.Unreachable
	}
	return &lostError{error: newFault(kind, manager, err)}
}

func (c *conn) fault(err error, queue string) error {
	reason := mqi.ReasonOf(err)
	kind, known := queueKinds[reason]
	switch {
	case err == nil:
		return nil
	case reason == mqi.None || slices.Contains(connectionReasons, reason):
		return connectFault(err, c.manager)
	case slices.Contains(resourceReasons, reason) || queue == "":
		return newFault(fault.Resources, c.manager, err)
	case !known:
		kind = fault.QueueUnusable
	}
	return newFault(kind, queue, err)
}
