package service

import (
	"context"
	"strings"
	"unicode/utf8"

	"boqd/internal/message"
	"boqd/internal/store"
)

// PreviewBytes is how much of a body a Detail holds.
const PreviewBytes = 256 << 10

// Detail is a message taken apart, as far as it is stored. Its text is as the sender wrote it, control characters included.
type Detail struct {
	store.Row
	History    []store.Step `json:"history"`
	Descriptor Descriptor   `json:"descriptor,omitzero"`
	Headers    []Header     `json:"headers"`
	Properties []Property   `json:"properties"`
	Body       Body         `json:"body,omitzero"`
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

// Detail returns all that is known of a message. Only one that has been parked has a descriptor and a body.
func (s *Session) Detail(ctx context.Context, id int64) (Detail, error) {
	story, err := s.Story(ctx, id)
	d := Detail{Row: story.Row, History: story.Events, Headers: []Header{}, Properties: []Property{}}
	if err != nil || !story.HasData {
		return d, err
	}
	m, err := s.dataOf(ctx, story.Row)
	if err != nil {
		return Detail{}, err
	}
	d.Descriptor = descriptorOf(m.Descriptor)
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
	return d, nil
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
