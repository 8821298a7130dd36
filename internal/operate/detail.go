package operate

import (
	"context"
	"strings"
	"unicode/utf8"

	"boqd/internal/message"
	"boqd/internal/store"
)

// PreviewBytes is how much of a body a Detail holds.
const PreviewBytes = 256 << 10

// Detail is a parked message taken apart. Its text is as the sender wrote it, control characters included.
type Detail struct {
	store.Row
	History    []store.Step `json:"history"`
	Descriptor Descriptor   `json:"descriptor"`
	Headers    []Header     `json:"headers"`
	Properties []Property   `json:"properties"`
	Body       Body         `json:"body"`
	Problem    string       `json:"problem,omitempty"` // why a header could not be read
}

// Property is a message property.
type Property struct {
	Folder string `json:"folder"`
	Name   string `json:"name"`
	Type   string `json:"type"`
	Value  string `json:"value"`
}

// Body is the start of what follows the headers: as Text if it can be read so, or else as Hex.
type Body struct {
	Size      int       `json:"size"`
	CCSID     int32     `json:"ccsid"`
	Text      string    `json:"text,omitempty"`
	Hex       store.Hex `json:"hex,omitempty"`
	Truncated bool      `json:"truncated"`
}

// Detail returns all that is known of a parked message.
func (o Operator) Detail(ctx context.Context, id int64) (Detail, error) {
	row, err := o.Row(ctx, id)
	if err != nil {
		return Detail{}, err
	}
	m, err := o.Message(ctx, id)
	if err != nil {
		return Detail{}, err
	}
	d := Detail{Row: row, Descriptor: descriptorOf(m.Descriptor), Headers: []Header{}, Properties: []Property{}}
	content, problem := message.Parse(m)
	if problem != nil {
		d.Problem = problem.Error()
	}
	for _, h := range content.Headers {
		d.Headers = append(d.Headers, headerOf(h))
	}
	for _, p := range content.Properties() {
		d.Properties = append(d.Properties, Property(p))
	}
	d.Body = bodyOf(content)
	d.History, err = o.History(ctx, row)
	return d, err
}

func bodyOf(c *message.Content) Body {
	body := Body{Size: len(c.Body), CCSID: c.CCSID, Truncated: len(c.Body) > PreviewBytes}
	text, _, err := c.Preview(PreviewBytes)
	if err != nil || strings.ContainsRune(text, 0) || c.Format != message.FormatString && strings.ContainsRune(text, utf8.RuneError) {
		body.Hex = c.Body[:min(len(c.Body), PreviewBytes)]
	} else {
		body.Text = text
	}
	return body
}
