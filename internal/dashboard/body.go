package dashboard

import (
	"encoding/hex"
	"errors"
	"html/template"
	"slices"
	"strings"

	"boqd/internal/dashboard/highlight"
	"boqd/internal/message"
	"boqd/internal/service"
)

// bodyView is the start of a body, in one of the views that suit it.
type bodyView struct {
	message.Layout
	Size    int
	Views   []string // the best first
	View    string
	Text    string
	Marked  template.HTML // in place of Text, in the formatted view
	Cut     bool
	Problem *message.Problem // why it cannot be decoded
}

func viewOf(content *message.Content, wanted string) bodyView {
	v := bodyView{Layout: content.Layout, Size: len(content.Body), Cut: len(content.Body) > service.PreviewBytes}
	text, _, err := content.Preview(service.PreviewBytes)
	format := highlight.For(text, v.Cut)
	switch v.Problem, _ = errors.AsType[*message.Problem](err); {
	case v.Problem != nil:
		v.Views = []string{"hex"}
	case isBinary(text):
		v.Views = []string{"hex", "text"}
	case format == nil:
		v.Views = []string{"text", "hex"}
	default:
		v.Views = []string{"formatted", "text", "hex"}
	}
	switch v.View = v.Views[max(0, slices.Index(v.Views, wanted))]; v.View {
	case "formatted":
		v.Marked = format(text)
	case "text":
		v.Text = text
	default:
		v.Text = hex.Dump(content.Body[:min(v.Size, service.PreviewBytes)])
	}
	return v
}

func isBinary(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' })
}
