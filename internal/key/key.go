// Package key derives the key by which a message is recognised when it returns.
package key

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"boqd/internal/expression"
	"boqd/internal/message"
)

// Key identifies a message from one delivery to the next.
type Key struct {
	Text string   // as derived: it may be long, and hold NULs or invalid UTF-8
	Hash [32]byte // the SHA-256 of Text
}

// FromText returns the key with the given text.
func FromText(text string) Key {
	return Key{Text: text, Hash: sha256.Sum256([]byte(text))}
}

// Generator is a strategy that a Go program brings. An error, a panic or an empty key means no key.
type Generator interface {
	GenerateKeyFor(body string) (string, error)
}

// Deriver tries strategies in order. It is safe for concurrent use if its Generator is.
type Deriver struct {
	strategies []strategy
	advice     string
}

// New builds a Deriver from MessageKeyStrategy, which defaults to business-event and then body, and MessageKeyExpression.
// A custom generator, if not nil, replaces the strategies.
func New(strategies []string, expressionSource string, custom Generator) (*Deriver, error) {
	var program *expression.Program
	if strings.TrimSpace(expressionSource) != "" {
		var err error
		if program, err = expression.CompileKey(expressionSource); err != nil {
			return nil, fmt.Errorf("MessageKeyExpression: %w", err)
		}
	}
	if len(strategies) == 0 {
		strategies = []string{"business-event", "body"}
	}
	d := &Deriver{advice: "; see MessageKeyStrategy"}
	for _, name := range strategies {
		s, err := strategyNamed(name, program)
		if err != nil {
			return nil, err
		}
		d.strategies = append(d.strategies, s)
	}
	if custom != nil {
		d.strategies, d.advice = []strategy{generated(custom)}, "; see the generator that replaces MessageKeyStrategy"
	}
	return d, nil
}

// Derive returns the first key that a strategy gives. With none, the error is a *message.Problem with the
// first strategy's reason, and the reasons of the others in its detail.
func (d *Deriver) Derive(c *message.Content) (Key, error) {
	var failures []error
	for _, derive := range d.strategies {
		text, err := derive(c)
		if err == nil {
			return FromText(text), nil
		}
		failures = append(failures, err)
	}
	var first *message.Problem
	if !errors.As(failures[0], &first) {
		return Key{}, failures[0]
	}
	details := []string{first.Detail}
	for _, other := range failures[1:] {
		details = append(details, other.Error())
	}
	detail := strings.TrimPrefix(strings.Join(details, ". "), ". ")
	return Key{}, &message.Problem{Reason: first.Reason + d.advice, Detail: message.Printable(detail, maxDetailBytes)}
}

const maxDetailBytes = 1000
