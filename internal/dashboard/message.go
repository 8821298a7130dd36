package dashboard

import (
	"errors"
	"net/http"
	"time"

	"boqd/internal/message"
	"boqd/internal/store"
)

// maxProperties bounds a page: headers may hold many megabytes of them.
const (
	maxProperties    = 500
	maxPropertyBytes = 2000
)

type messagePage struct {
	store.Row
	History       []store.Step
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
	if p.KeyHash == (store.Hash{}) {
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

func (d *Dashboard) load(r *http.Request) (row store.Row, content *message.Content, headerProblem *message.Problem, err error) {
	if row, err = d.Operator.Row(r.Context(), pathID(r)); err != nil {
		return row, nil, nil, err
	}
	m, err := d.Operator.Message(r.Context(), row.ID)
	if err != nil {
		return row, nil, nil, err
	}
	content, err = message.Parse(m)
	headerProblem, _ = errors.AsType[*message.Problem](err)
	return row, content, headerProblem, nil
}

func (d *Dashboard) message(w http.ResponseWriter, r *http.Request) error {
	row, content, headerProblem, err := d.load(r)
	if err != nil {
		return err
	}
	p := messagePage{
		Row: row, Descriptor: descriptor{content.Message.Descriptor}, HeaderProblem: headerProblem,
		Body: viewOf(content, r.URL.Query().Get("view")),
	}
	if p.History, err = d.Operator.History(r.Context(), row); err != nil {
		return err
	}
	for _, h := range content.Headers {
		shown := header{Header: h}
		shown.DLH, _ = h.(*message.DLH)
		shown.RFH2, _ = h.(*message.RFH2)
		shown.MDE, _ = h.(*message.MDE)
		p.Headers = append(p.Headers, shown)
	}
	p.Properties, p.PropertiesCut = shownProperties(content.Properties())
	p.Actions = actionsOnRow(r, row)
	p.CanEdit = p.Actions[0] == replay
	d.render(w, r, page{Name: "message", Section: string(row.State), Content: p})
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
