package store

import (
	"errors"
	"fmt"
	"slices"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"boqd/internal/fault"
)

var (
	// ErrNotFound means that no such message, job or queue exists.
	ErrNotFound = errors.New("not found")
	// ErrFenced means that another worker has taken the queue since this lease began.
	ErrFenced = errors.New("another worker has taken over the queue")
	// ErrRefused means that a working database would not take these very rows, and wrote nothing.
	ErrRefused = errors.New("the database refused the data")
)

// RequestError is an operator's request that cannot be met. Its text is meant for them.
type RequestError struct {
	Format string // constant, so that it can be translated
	Args   []any
}

func (e *RequestError) Error() string { return fmt.Sprintf(e.Format, e.Args...) }

// Invalid makes a RequestError.
func Invalid(format string, args ...any) error { return &RequestError{format, args} }

// PostgreSQL's error codes.
const (
	diskFull               = "53100"
	tooManyConnections     = "53300"
	featureNotSupported    = "0A000"
	notInPrerequisiteState = "55000"
)

// classify words, for operators, an error that came from the database or from the way to it.
func classify(err error) error {
	if err == nil {
		return nil
	}
	state, code := codes(err)
	if state == diskFull || code == sqlite3.SQLITE_FULL || errors.Is(err, syscall.ENOSPC) {
		return fault.New(fault.DatabaseFull, "", err)
	}
	return fault.New(fault.DatabaseDown, "", err)
}

// IsDatabaseFault reports whether an error means that the database cannot be used.
func IsDatabaseFault(err error) bool {
	return fault.Is(err, fault.DatabaseDown, fault.DatabaseFull, fault.DatabaseReplaced)
}

func markRefusal(err error) error {
	// Data exceptions, constraints, size limits, and errors that a trigger raises.
	aboutData := []string{"22", "23", "54", "P0"}
	state, code := codes(err)
	if code == sqlite3.SQLITE_TOOBIG || code == sqlite3.SQLITE_CONSTRAINT || len(state) == 5 && slices.Contains(aboutData, state[:2]) {
		return fmt.Errorf("%w: %w", ErrRefused, errors.Unwrap(err)) // the database works, so the fault is dropped
	}
	return err
}

func codes(err error) (postgresState string, sqliteCode int) {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code, 0
	}
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return "", e.Code() & 0xff
	}
	return "", 0
}
