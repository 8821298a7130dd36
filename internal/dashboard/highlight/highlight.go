// Package highlight indents XML and JSON and marks them up as HTML. It changes only the white space
// between tokens, takes text that is cut short or malformed, and runs in linear time.
package highlight

import (
	"encoding/json"
	"html/template"
	"strings"
)

// maxIndent is the depth beyond which lines are not broken, lest indentation outgrow the text.
const maxIndent = 16

const blanks = " \t\r\n"

// For returns the function that formats text, or nil if it is neither XML nor JSON.
// Text that was cut cannot be validated, so it is judged by its start.
func For(text string, cut bool) func(string) template.HTML {
	switch start := strings.TrimLeft(text, blanks); {
	case start == "":
	case start[0] == '<':
		return XML
	case (start[0] == '{' || start[0] == '[') && (cut || json.Valid([]byte(text))):
		return JSON
	}
	return nil
}

type writer struct {
	html  strings.Builder
	depth int
}

// write is the only way in for the text, so that all of it is escaped.
func (w *writer) write(class, text string) {
	escaped := template.HTMLEscapeString(text)
	if class == "" || text == "" {
		w.html.WriteString(escaped)
		return
	}
	w.html.WriteString(`<span class="` + class + `">` + escaped + `</span>`)
}

func (w *writer) breakLine() {
	if w.html.Len() > 0 && w.depth <= maxIndent {
		w.html.WriteString("\n" + strings.Repeat("  ", max(w.depth, 0)))
	}
}

func (w *writer) result() template.HTML { return template.HTML(w.html.String()) }
