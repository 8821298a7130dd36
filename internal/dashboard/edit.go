package dashboard

import (
	"net/http"
	"slices"

	"boqd/internal/message"
	"boqd/internal/service"
	"boqd/internal/store"
)

// editPage is the text area or, with Changes, the review of what was typed in it.
type editPage struct {
	store.Row
	scope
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
	story, err := sessionOf(r).Story(r.Context(), pathID(r))
	if err != nil {
		return err
	}
	row := story.Row
	if row.State == store.Superseded {
		return store.Invalid("message %d cannot be edited again: its history names the copy that stands for it", row.ID)
	}
	if !slices.Contains(actionsOnRow(r, row), replay) {
		return store.Invalid("message %d cannot be edited: only poison messages and dead letters can", row.ID)
	}
	content, headerProblem, err := contentOf(r, row.ID)
	if err != nil {
		return err
	}
	queue, err := sessionOf(r).Status(r.Context(), row.FullName())
	if err != nil {
		return err
	}
	draft, problem := draftOf(content)
	if headerProblem != nil {
		problem = store.Invalid("this body cannot be edited, because an MQ header in front of it cannot be read")
	}
	p := editPage{Row: row, scope: scopeOf(r), CCSID: content.CCSID, Body: draft.original, Note: noteOf(r), Refused: problem != nil}
	p.Replay.offer(queue.Queue)
	if row.HasExpiry {
		p.Replay.WithExpiry = 1
	}
	step := r.PostForm.Get("step")
	if problem == nil && step != "" {
		p.Body = draft.restore(r.PostForm.Get("body"))
		p.Replay.Options, problem = jobOptionsIn(r)
	}
	if problem == nil && (step == "review" || step == "send") {
		problem = p.review(r, draft)
	}
	if problem == nil && step == "send" {
		// The review before this step has shown any warning.
		edit := service.Edit{ID: row.ID, Body: p.Body, Options: p.Replay.Options, AllowMalformed: true, Note: p.Note}
		var job store.Job
		if job, _, problem = sessionOf(r).EditAndReplay(r.Context(), edit); problem == nil {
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

func (p *editPage) review(r *http.Request, draft draft) error {
	review, err := sessionOf(r).ReviewEdit(r.Context(), service.Edit{ID: p.ID, Body: p.Body})
	if err != nil {
		return err
	}
	p.Changes = diff(draft.original, p.Body)
	p.Broken = review.Broken
	p.Replay.Homes = review.Destinations
	return nil
}
