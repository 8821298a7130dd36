package highlight

import (
	"html/template"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/xml"
)

// XML formats XML. It adds no white space beside text, where that would read as part of a value.
func XML(text string) template.HTML {
	w := xmlWriter{}
	input := parse.NewInputString(text)
	lexer := xml.NewLexer(input)
	for start := 0; start < len(text); {
		// The lexer's own tokens lose white space, so each is cut from the text instead.
		kind, _ := lexer.Next()
		end := min(input.Offset(), len(text))
		if kind == xml.ErrorToken {
			end = len(text)
		}
		w.token(kind, text[start:end])
		start = end
	}
	w.write("", w.blank)
	return w.result()
}

type xmlWriter struct {
	writer
	previous xml.TokenType
	blank    string // white space that is either a value or the sender's own indentation
}

func (w *xmlWriter) token(kind xml.TokenType, text string) {
	if kind == xml.TextToken && strings.Trim(text, blanks) == "" {
		w.blank = text
		return
	}
	if kind == xml.EndTagToken {
		w.depth--
	}
	if w.startsLine(kind) {
		w.breakLine()
	} else {
		w.write("", w.blank)
	}
	w.previous, w.blank = kind, ""
	switch kind {
	case xml.StartTagCloseToken:
		w.depth++
		w.write("name", text)
	case xml.StartTagToken, xml.StartTagCloseVoidToken, xml.EndTagToken:
		w.write("name", text)
	case xml.AttributeToken:
		_, value, _ := strings.Cut(text, "=")
		w.write("attr", text[:len(text)-len(value)])
		w.write("string", value)
	case xml.CommentToken, xml.DOCTYPEToken, xml.StartTagPIToken, xml.StartTagClosePIToken:
		w.write("comment", text)
	default:
		w.write("", text)
	}
}

func (w *xmlWriter) startsLine(kind xml.TokenType) bool {
	if w.previous == xml.TextToken || w.previous == xml.CDATAToken {
		return false
	}
	switch kind {
	case xml.EndTagToken:
		return w.previous != xml.StartTagCloseToken
	case xml.StartTagToken, xml.StartTagPIToken, xml.CommentToken, xml.DOCTYPEToken:
		return true
	}
	return false
}
