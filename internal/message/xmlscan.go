package message

import (
	"bytes"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/xml"
)

type xmlKind int

const (
	xmlStart xmlKind = iota
	xmlAttribute
	xmlText
	xmlEnd
)

// xmlScanner walks a document's root element. It checks nesting and drops namespace prefixes; it skips
// declarations, so neither an encoding nor an entity that the document declares has any effect.
type xmlScanner struct {
	kind    xmlKind
	name    []byte   // the local name of an element or attribute
	problem *Problem // why scan returned false before the root's end

	input         *parse.Input
	lexer         *xml.Lexer
	open          [][]byte
	text          []byte
	isCDATA       bool
	inInstruction bool
}

// newXMLScanner takes over text: the lexer writes to it, and to the byte after it.
func newXMLScanner(text []byte) *xmlScanner {
	// The lexer stops at a NUL anyway, but would copy the whole line into an error.
	text, _, _ = bytes.Cut(text, []byte{0})
	input := parse.NewInputBytes(text)
	return &xmlScanner{input: input, lexer: xml.NewLexer(input), open: make([][]byte, 0, 8)}
}

// depth counts the elements that are open.
func (s *xmlScanner) depth() int { return len(s.open) }

func (s *xmlScanner) scan() bool {
	if s.kind == xmlEnd && len(s.open) == 0 {
		return false
	}
	for {
		token, raw := s.lexer.Next()
		switch token {
		case xml.ErrorToken:
			return s.malformed("it ends, or has a NUL, before its root element is closed")
		case xml.StartTagPIToken:
			s.inInstruction = true
		case xml.StartTagToken:
			return s.start(bytes.TrimSpace(s.lexer.Text()))
		case xml.AttributeToken:
			if name := s.lexer.Text(); !s.inInstruction && !isNamespaceDeclaration(name) {
				s.kind, s.name, s.text, s.isCDATA = xmlAttribute, localName(name), unquote(s.lexer.AttrVal()), false
				return true
			}
		case xml.StartTagCloseVoidToken:
			if !s.inInstruction {
				return s.end(s.open[len(s.open)-1])
			}
		case xml.EndTagToken:
			return s.end(bytes.TrimSpace(s.lexer.Text()))
		case xml.TextToken, xml.CDATAToken:
			if len(s.open) > 0 {
				s.kind, s.text, s.isCDATA = xmlText, s.lexer.Text(), token == xml.CDATAToken
				return true
			}
			if len(bytes.TrimSpace(raw)) > 0 {
				return s.malformed("it has text before its root element")
			}
		}
	}
}

func (s *xmlScanner) start(name []byte) bool {
	if len(s.open) == MaxDepth {
		s.problem = &Problem{ReasonTooDeep, fmt.Sprintf("XML, at byte %d of the text", s.input.Offset())}
		return false
	}
	if len(name) == 0 {
		return s.malformed("a tag has no name")
	}
	s.kind, s.name, s.open, s.inInstruction = xmlStart, localName(name), append(s.open, name), false
	return true
}

func (s *xmlScanner) end(name []byte) bool {
	last := len(s.open) - 1
	if last < 0 || !bytes.Equal(name, s.open[last]) {
		return s.malformed("an end tag does not match its start tag")
	}
	s.kind, s.open = xmlEnd, s.open[:last]
	return true
}

func (s *xmlScanner) malformed(why string) bool {
	s.problem = &Problem{ReasonNotXML, fmt.Sprintf("%s, at byte %d of the text", why, s.input.Offset())}
	return false
}

// appendText appends the current text or attribute value, with character references and the five
// predefined entities replaced. Any other entity stays as written.
func (s *xmlScanner) appendText(out []byte) []byte {
	text := s.text
	for !s.isCDATA {
		before, after, found := bytes.Cut(text, []byte("&"))
		if !found {
			break
		}
		r, length := reference(after)
		out, text = utf8.AppendRune(append(out, before...), r), after[length:]
	}
	return append(out, text...)
}

var predefinedEntities = map[string]rune{"lt": '<', "gt": '>', "amp": '&', "quot": '"', "apos": '\''}

// reference reads what follows an ampersand. If that is no reference, it returns the ampersand and 0.
func reference(text []byte) (r rune, length int) {
	const longest = 16
	name, _, found := bytes.Cut(text[:min(len(text), longest)], []byte(";"))
	if r, known := predefinedEntities[string(name)]; found && known {
		return r, len(name) + 1
	}
	if digits, isNumber := bytes.CutPrefix(name, []byte("#")); found && isNumber {
		base := 10
		if hex, isHex := bytes.CutPrefix(digits, []byte("x")); isHex {
			digits, base = hex, 16
		}
		if n, err := strconv.ParseUint(string(digits), base, 31); err == nil && utf8.ValidRune(rune(n)) {
			return rune(n), len(name) + 1
		}
	}
	return '&', 0
}

func localName(name []byte) []byte { return name[bytes.IndexByte(name, ':')+1:] }

func isNamespaceDeclaration(name []byte) bool {
	return string(name) == "xmlns" || bytes.HasPrefix(name, []byte("xmlns:"))
}

func unquote(value []byte) []byte {
	if len(value) >= 2 && (value[0] == '"' || value[0] == '\'') {
		return value[1 : len(value)-1]
	}
	return value
}
