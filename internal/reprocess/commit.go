package reprocess

import (
	"errors"

	"boqd/internal/mq"
	"boqd/internal/store"
)

// unitOfWork runs the first n of some messages as one unit of work. On an error all is backed out,
// and reached is the index of the message that was in hand, or n if none was.
type unitOfWork func(n int, async bool) (reached int, err error)

// finalError is a failure after which nothing may be tried again.
type finalError struct{ error }

func (e *finalError) Unwrap() error { return e.error }

// committer gets messages committed in spite of one that fails, or of a queue manager that takes few at a time.
type committer struct {
	limit int // on the messages in a unit of work
	// async is false from a failed put until the next batch, so that many bad messages cost only a few tries each.
	async bool
}

func newCommitter() *committer { return &committer{limit: store.MaxUnitOfWork} }

// beginBatch lets puts go without waiting for a reply again.
func (c *committer) beginBatch() { c.async = true }

// commitSome commits a leading part of n messages: all of them if it can. MQ has no savepoints,
// so after a failure it does again what came before the culprit. It fails only if the first message
// cannot be done, or nothing can.
func (c *committer) commitSome(n int, try unitOfWork) (done int, err error) {
	for {
		n = min(n, c.limit)
		reached, err := try(n, c.async)
		switch {
		case err == nil:
			return n, nil
		case errors.As(err, new(*finalError)):
			return 0, err
		case c.async && (isPutError(err) || mq.OutOfResources(err)):
			c.async = false // to find out which message it was
		case mq.OutOfResources(err) && n > 1:
			c.limit = n / 2
		case (isPutError(err) || mq.BlamesMessage(err)) && 0 < reached && reached < n:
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
