package message

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
	"unsafe"
)

// Content is a message taken apart. It shares the message's data, as do the strings of Text and JSON, so
// that data must not change while they are in use. Its methods are safe for concurrent use.
type Content struct {
	Message Message
	Headers []Header
	Body    []byte
	Layout  // of the body

	hash       cached[[32]byte]
	text       cached[string]
	outline    cached[Outline]
	properties cached[[]Property]
	jsonFault  cached[*Problem]
	tree       cached[xmlTree]
}

// cached is sync.OnceValue without its allocations, which every message would pay for every field.
type cached[T any] struct {
	once  sync.Once
	value T
}

func (c *cached[T]) get(compute func() T) T {
	c.once.Do(func() { c.value = compute() })
	return c.value
}

// Parse follows the message's chain of headers. The Content is never nil: along with a *Problem it has
// the headers that could be read, and the rest as its body.
func Parse(m Message) (*Content, error) {
	c := &Content{Message: m, Body: m.Data, Layout: m.Descriptor.layout()}
	for {
		header, size, err := readHeader(c.Body, c.Layout)
		switch {
		case err != nil:
			return c, &Problem{ReasonBadHeader, fmt.Sprintf("at byte %d, %v", len(m.Data)-len(c.Body), err)}
		case header == nil:
			return c, nil
		case len(c.Headers) == maxHeaders:
			return c, &Problem{ReasonBadHeader, fmt.Sprintf("the message has more than %d headers", maxHeaders)}
		}
		c.Headers, c.Body, c.Layout = append(c.Headers, header), c.Body[size:], header.Next()
	}
}

// DeadLetter returns the leading MQDLH, or nil.
func (c *Content) DeadLetter() *DLH {
	if len(c.Headers) == 0 {
		return nil
	}
	dlh, _ := c.Headers[0].(*DLH)
	return dlh
}

// BodyHash returns the SHA-256 of the body.
func (c *Content) BodyHash() [32]byte {
	return c.hash.get(func() [32]byte { return sha256.Sum256(c.Body) })
}

// Text returns the body decoded by its CCSID, without a BOM; an unknown CCSID is a *Problem. Bytes that
// are not characters come out as invalid UTF-8, so that different bodies give different texts.
func (c *Content) Text() (string, error) {
	page, problem := codePageOf(c.CCSID, c.Encoding)
	if problem != nil {
		return "", problem
	}
	return c.text.get(func() string { return sharedString(decodeWithoutBOM(page, c.Body)) }), nil
}

// Preview decodes no more than the first maxBytes of the body, into valid UTF-8, and says whether it left
// some out. An unknown CCSID is a *Problem.
func (c *Content) Preview(maxBytes int) (text string, truncated bool, err error) {
	page, problem := codePageOf(c.CCSID, c.Encoding)
	if problem != nil {
		return "", false, problem
	}
	end := max(0, min(maxBytes, len(c.Body)))
	if end < len(c.Body) {
		end = page.boundary(c.Body, end)
	}
	return strings.ToValidUTF8(string(decodeWithoutBOM(page, c.Body[:end])), "\ufffd"), end < len(c.Body), nil
}

// WithBody returns a new message that has this one's descriptor and headers, and text as its body, written
// in the body's own CCSID and byte order. A BOM is kept.
func (c *Content) WithBody(text string) (Message, error) {
	page, problem := codePageOf(c.CCSID, c.Encoding)
	if problem != nil {
		return Message{}, problem
	}
	if !utf8.ValidString(text) {
		return Message{}, errors.New("the new body is not valid UTF-8")
	}
	if bytes.HasPrefix(page.decode(c.Body[:min(len(c.Body), 4)]), []byte(byteOrderMark)) {
		text = byteOrderMark + strings.TrimPrefix(text, byteOrderMark)
	}
	body, err := Encode(text, c.CCSID, c.Encoding)
	if err != nil {
		return Message{}, err
	}
	headers := c.Message.Data[:len(c.Message.Data)-len(c.Body)]
	if size := len(headers) + len(body); size > MaxSize {
		return Message{}, fmt.Errorf("the new message has %d bytes, and IBM MQ carries at most %d", size, MaxSize)
	}
	return Message{Descriptor: c.Message.Descriptor, Data: slices.Concat(headers, body)}, nil
}

// sharedString views bytes as a string without copying what may be 100 MiB.
func sharedString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
