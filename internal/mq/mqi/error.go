package mqi

import (
	"errors"
	"fmt"
)

// Error is an MQI call that did not complete with MQCC_OK.
type Error struct {
	Verb    string // such as "MQPUT"
	Reason  Reason
	Warning bool // MQCC_WARNING rather than MQCC_FAILED
}

func (e *Error) Error() string { return fmt.Sprintf("%s: %s", e.Verb, e.Reason) }

// ReasonOf returns the MQ reason code in err's chain, or None.
func ReasonOf(err error) Reason {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Reason
	}
	return None
}

// IsWarning reports whether err is an MQCC_WARNING.
func IsWarning(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Warning
}
