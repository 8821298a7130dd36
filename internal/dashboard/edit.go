package dashboard

import (
	"errors"
	"net/http"

	"boqd/internal/message"
	"boqd/internal/store"
)

// editPage is the text area or, with Changes, the review of what was typed in it.
type editPage struct {
	store.Row
	Replay  replayForm
	CCSID   int32
	Body    string
	Changes []change
	Broken  *message.Problem // the edit has made XML or JSON unreadable
	Note    string
	Problem *store.RequestError
	Refused bool
}

// edit takes a message through three steps, which its buttons name: type, review and send.
func (d *Dashboard) edit(w http.ResponseWriter, r *http.Request) error {
	if err := readForm(w, r); err != nil {
		return err
	}
	row, content, headerProblem, err := d.load(r)
	if err != nil {
		return err
	}
	queue, err := d.Operator.Queue(r.Context(), row.QueueID)
	if err != nil {
		return err
	}
	draft, problem := draftOf(content)
	if headerProblem != nil {
		problem = store.Invalid("this body cannot be edited, because an MQ header in front of it cannot be read")
	}
	p := editPage{Row: row, CCSID: content.CCSID, Body: draft.original, Note: actorOf(r).Note, Refused: problem != nil}
	if p.Replay.offer(queue); row.HasExpiry {
		p.Replay.WithExpiry = 1
	}
	step := r.PostForm.Get("step")
	if problem == nil && step != "" {
		p.Body = draft.restore(r.PostForm.Get("body"))
		p.Replay.Options, problem = jobOptionsIn(r)
	}
	if problem == nil && (step == "review" || step == "send") {
		problem = p.review(content, draft)
	}
	if problem == nil && step == "send" {
		var job store.Job
		if job, _, problem = d.Operator.EditAndReplay(r.Context(), row.ID, p.Body, p.Replay.Options, actorOf(r)); problem == nil {
			d.redirectToJob(w, r, job.ID)
			return nil
		}
	}
	if p.Problem = problemIn(problem); problem != nil && p.Problem == nil {
		return problem
	}
	d.render(w, r, page{Name: "edit", Section: string(row.State), Status: statusOf(problem), Content: p})
	return nil
}

func (p *editPage) review(original *message.Content, draft draft) error {
	if p.Body == draft.original {
		return store.Invalid("nothing has changed: edit the body, or replay the message as it is")
	}
	edited, err := original.WithBody(p.Body)
	if err != nil {
		return store.Invalid("message %d cannot take this body: %s", p.ID, err)
	}
	p.Changes = diff(draft.original, p.Body)
	if content, _ := message.Parse(edited); syntaxProblem(original) == nil {
		p.Broken = syntaxProblem(content)
	}
	return nil
}

// syntaxProblem is nil for a body that is XML or JSON from end to end.
func syntaxProblem(content *message.Content) *message.Problem {
	var err error
	if content.Outline().Type == message.TypeJSON {
		_, err = content.JSON()
	} else {
		_, err = content.XML()
	}
	problem, _ := errors.AsType[*message.Problem](err)
	return problem
}
