package dashboard

import (
	"errors"
	"net/http"
	"slices"
	"time"

	"boqd/internal/message"
	"boqd/internal/service"
	"boqd/internal/store"
)

// maxProperties bounds a page: headers may hold many megabytes of them.
const (
	maxProperties    = 500
	maxPropertyBytes = 2000
)

type messagePage struct {
	service.Story
	scope
	Descriptor    descriptor
	Headers       []header
	HeaderProblem *message.Problem
	Properties    []message.Property
	PropertiesCut bool
	Body          bodyView
	Actions       []action
	CanEdit       bool
}

// KeyInHex finds the message's key, however long its text is.
func (p messagePage) KeyInHex() string {
	if p.Key == "" {
		return ""
	}
	return store.Hex(p.KeyHash[:]).String()
}

// header has the one field of DLH, RFH2 and MDE that fits it.
type header struct {
	message.Header
	DLH  *message.DLH
	RFH2 *message.RFH2
	MDE  *message.MDE
}

// PutAt is when a dead-letter header was put on.
func (h header) PutAt() time.Time {
	return message.Descriptor{PutDate: h.DLH.PutDate, PutTime: h.DLH.PutTime}.PutAt()
}

// contentOf takes a parked message apart, as far as its headers can be read.
func contentOf(r *http.Request, id int64) (content *message.Content, headerProblem *message.Problem, err error) {
	m, err := sessionOf(r).Data(r.Context(), id)
	if err != nil {
		return nil, nil, err
	}
	content, err = message.Parse(m)
	headerProblem, _ = errors.AsType[*message.Problem](err)
	return content, headerProblem, nil
}

func (d *Dashboard) message(w http.ResponseWriter, r *http.Request) error {
	story, err := sessionOf(r).Story(r.Context(), pathID(r))
	if err != nil {
		return err
	}
	p := messagePage{Story: story, scope: scopeOf(r), Actions: actionsOnRow(r, story.Row)}
	p.CanEdit = slices.Contains(p.Actions, replay)
	if story.HasData {
		if err := p.showData(r); err != nil {
			return err
		}
	}
	d.render(w, r, page{Name: "message", Section: string(story.State), Content: p})
	return nil
}

func (p *messagePage) showData(r *http.Request) error {
	content, headerProblem, err := contentOf(r, p.ID)
	if err != nil {
		return err
	}
	p.Descriptor = descriptor{content.Message.Descriptor}
	p.HeaderProblem = headerProblem
	p.Body = viewOf(content, r.URL.Query().Get("view"))
	p.Properties, p.PropertiesCut = shownProperties(content.Properties())
	for _, h := range content.Headers {
		shown := header{Header: h}
		shown.DLH, _ = h.(*message.DLH)
		shown.RFH2, _ = h.(*message.RFH2)
		shown.MDE, _ = h.(*message.MDE)
		p.Headers = append(p.Headers, shown)
	}
	return nil
}

func shownProperties(all []message.Property) (shown []message.Property, cut bool) {
	for _, p := range all[:min(len(all), maxProperties)] {
		for _, text := range []*string{&p.Folder, &p.Name, &p.Type, &p.Value} {
			cut = cut || len(*text) > maxPropertyBytes
			*text = message.Printable(*text, maxPropertyBytes)
		}
		shown = append(shown, p)
	}
	return shown, cut || len(all) > maxProperties
}
