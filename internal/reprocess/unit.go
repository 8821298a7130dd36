package reprocess

import (
	"errors"

	"boqd/internal/mq"
)

// attempt runs the first n of some messages as one unit of work. On an error all is backed out,
// and reached is the index of the message that was in hand, or n if none was.
type attempt func(n int, async bool) (reached int, err error)

// finalError is a failure after which nothing may be tried again.
type finalError struct{ error }

func (e *finalError) Unwrap() error { return e.error }

// commitSome commits a leading part of n messages: all of them if it can. MQ has no savepoints,
// so after a failure it does again what came before the culprit. It fails only if the first message
// cannot be done, or nothing can.
//
// async starts out true, and stays false from the first failed put on, so that a batch with many bad
// messages costs no more than a few tries for each.
func (s *shift) commitSome(n int, async *bool, try attempt) (done int, err error) {
	for {
		n = min(n, s.unitLimit)
		reached, err := try(n, *async)
		putFailed := isPutError(err)
		switch {
		case err == nil:
			return n, nil
		case errors.As(err, new(*finalError)):
			return 0, err
		case *async && (putFailed || mq.OutOfResources(err)):
			*async = false
		case mq.OutOfResources(err) && n > 1:
			s.unitLimit = n / 2
		case (putFailed || mq.BlamesMessage(err)) && 0 < reached && reached < n:
			n = reached
		default:
			return 0, err
		}
	}
}

// isPutError reports whether a destination turned a message down, for the message's fault or its own.
func isPutError(err error) bool {
	_, is := errors.AsType[*mq.PutError](err)
	return is
}
