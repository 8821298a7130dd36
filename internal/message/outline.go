package message

import (
	"bytes"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
)

// TypeJSON is the Outline.Type of a JSON body.
const TypeJSON = "JSON"

// Outline is what a business event says about itself. Its strings are as written; pass them through
// Printable to store or show them.
type Outline struct {
	Type        string   // the local name of the XML root element, TypeJSON, or empty
	Timestamp   string   // the root's first child named timestamp that is not blank
	OrderNumber string   // likewise, numeroDeOrden
	Problem     *Problem // why reading stopped before both were found or the document ended; else nil
}

// Outline reads the body as far as is needed to find both fields.
func (c *Content) Outline() Outline {
	return c.outline.get(func() Outline {
		page, problem := codePageOf(c.CCSID, c.Encoding)
		if problem != nil {
			return Outline{Problem: problem}
		}
		text := decodeWithoutBOM(page, c.Body)
		switch firstMark(text) {
		case '<':
			return outlineXML(newXMLScanner(writable(page, text)))
		case '{':
			return outlineJSONObject(sharedString(text))
		case '[':
			if problem := checkJSON(sharedString(text), MaxDepth); problem != nil {
				return Outline{Problem: problem}
			}
			return Outline{Type: TypeJSON}
		}
		return Outline{Problem: &Problem{Reason: ReasonUnstructured}}
	})
}

// firstMark returns the first byte that is not white space, or 0.
func firstMark(text []byte) byte {
	if text = bytes.TrimLeftFunc(text, unicode.IsSpace); len(text) > 0 {
		return text[0]
	}
	return 0
}

// writable returns decoded text that shares nothing with the message, with a spare byte for the XML lexer.
func writable(page codePage, text []byte) []byte {
	if _, shared := page.(utf8Page); shared {
		return append(make([]byte, 0, len(text)+1), text...)
	}
	return text
}

// wanted returns the unfilled field that a child of the root is named after, or nil.
func (o *Outline) wanted(name string) *string {
	switch {
	case o.Timestamp == "" && strings.EqualFold(name, "timestamp"):
		return &o.Timestamp
	case o.OrderNumber == "" && strings.EqualFold(name, "numeroDeOrden"):
		return &o.OrderNumber
	}
	return nil
}

func (o *Outline) complete() bool { return o.Timestamp != "" && o.OrderNumber != "" }

// fill copies the value, so that an outline does not keep a large body alive.
func fill(field *string, value string) {
	if strings.TrimSpace(value) != "" {
		*field = strings.Clone(value)
	}
}

func outlineXML(xml *xmlScanner) Outline {
	var (
		o     Outline
		field *string
		value = make([]byte, 0, 64)
	)
	for !o.complete() && xml.scan() {
		switch {
		case xml.kind == xmlStart && xml.depth() == 1:
			o.Type = string(xml.name)
		case xml.kind == xmlStart && xml.depth() == 2:
			field, value = o.wanted(sharedString(xml.name)), value[:0]
		case field != nil && xml.kind == xmlText:
			value = xml.appendText(value)
		case field != nil && xml.kind == xmlEnd && xml.depth() == 1:
			fill(field, sharedString(value))
			field = nil
		}
	}
	o.Problem = xml.problem
	return o
}

func outlineJSONObject(text string) Outline {
	o := Outline{Type: TypeJSON}
	gjson.Parse(text).ForEach(func(name, value gjson.Result) bool {
		field := o.wanted(name.Str)
		if field != nil || value.Type == gjson.JSON {
			o.Problem = checkJSON(value.Raw, MaxDepth-1)
		}
		if field != nil && o.Problem == nil {
			fill(field, JSONText(value))
		}
		return o.Problem == nil && !o.complete()
	})
	if o.Problem == nil && !o.complete() {
		o.Problem = checkJSON(text, MaxDepth)
	}
	return o
}
