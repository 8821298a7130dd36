// Package fault puts what is wrong with boqd's surroundings into plain words, with what to do about it.
package fault

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Fault is something that keeps boqd from part of its work. It is never a message's doing.
type Fault struct {
	Kind   Kind   `json:"kind"`
	Object string `json:"object,omitempty"` // the queue or queue manager concerned
	Reason int    `json:"mq_reason,omitempty"`
	Detail string `json:"detail,omitempty"` // the underlying error, as reported
	Cause  string `json:"cause"`
	Advice string `json:"advice"`
	err    error
}

// New words a fault of the given kind about an object. The underlying error may be nil.
func New(kind Kind, object string, err error) *Fault {
	f := &Fault{Kind: kind, Object: object, err: err}
	f.Cause, f.Advice = Wordings[kind].About(object)
	if err != nil {
		f.Detail = err.Error()
	}
	return f
}

func (f *Fault) Error() string {
	if f.Detail == "" {
		return f.Cause + " " + f.Advice
	}
	return fmt.Sprintf("%s %s (%s)", f.Cause, f.Advice, f.Detail)
}

func (f *Fault) Unwrap() error { return f.err }

// Of returns the fault in an error's chain. Errors are classed where they arise, so one that has none is boqd's own.
func Of(err error) *Fault {
	if f, isFault := errors.AsType[*Fault](err); isFault || err == nil {
		return f
	}
	return New(Internal, "", err)
}

// Is reports whether an error is a fault of one of the given kinds.
func Is(err error, kinds ...Kind) bool { return err != nil && slices.Contains(kinds, Of(err).Kind) }

// Same reports whether two faults, either of which may be nil, are one state of affairs.
func Same(a, b *Fault) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Kind == b.Kind && a.Object == b.Object && a.Reason == b.Reason
}

// Wording is a cause and its remedy. {} stands for the fault's object.
type Wording struct{ Cause, Advice string }

// About fills the object in.
func (w Wording) About(object string) (cause, advice string) {
	return strings.ReplaceAll(w.Cause, "{}", object), strings.ReplaceAll(w.Advice, "{}", object)
}
