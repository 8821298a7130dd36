package message

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Reasons that a message cannot be read.
const (
	ReasonBadHeader    = "An MQ header cannot be read"
	ReasonUnknownCCSID = "The body's CCSID is not supported"
	ReasonUnstructured = "The body is neither XML nor JSON"
	ReasonNotXML       = "The body is not well-formed XML"
	ReasonNotJSON      = "The body is not valid JSON"
	ReasonTooDeep      = "The body is nested more than 256 levels deep"
	ReasonTooManyNodes = "The body has more than 500,000 XML nodes, too many for XPath"
)

// Limits on what is read from one message.
const (
	// MaxDepth bounds the nesting of XML elements and of JSON arrays and objects.
	MaxDepth = 256

	maxXMLNodes   = 500_000
	maxHeaders    = 100
	maxFolders    = 1000
	maxProperties = 10_000
	maxNameBytes  = 4095 // MQ's own limit on a property name
)

// Problem is a fault of the message itself.
type Problem struct {
	Reason string // a fixed sentence that takes nothing from the message, so lists can be grouped by it
	Detail string // the specifics; may quote the message, so it is never logged
}

func (p *Problem) Error() string {
	if p.Detail == "" {
		return p.Reason
	}
	return p.Reason + ": " + p.Detail
}

// Printable makes s safe for a database text column and a terminal. Invalid bytes, control characters
// and bidirectional overrides become U+FFFD, line breaks and tabs become blanks, and the result is cut
// between runes to at most maxBytes.
func Printable(s string, maxBytes int) string {
	var out strings.Builder
	out.Grow(max(0, min(len(s), maxBytes)))
	for _, r := range s {
		switch {
		case r >= ' ' && r <= '~':
		case r != '\u00a0' && unicode.IsSpace(r):
			r = ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			r = utf8.RuneError
		}
		if out.Len()+utf8.RuneLen(r) > maxBytes {
			break
		}
		out.WriteRune(r)
	}
	return out.String()
}
