package dashboard

import (
	"context"
	"net/http"
	"slices"
	"time"

	"boqd/internal/service"
	"boqd/internal/store"
)

const (
	overviewRefresh = 3 // seconds
	topGroups       = 5
	reportDays      = 30
	// databasePatience bounds the wait for a database that hangs, so that the page can name it as the cause.
	databasePatience = 5 * time.Second
)

type overviewPage struct {
	Queues    []queueCard
	Jobs      []store.Job // live ones
	Unhandled int
	Troubled  bool // a queue or a job needs someone, whatever is parked
	Windows   []window
	Window    string // as chosen, or empty for the one that fits the data
	CanAct    bool
}

type queueCard struct {
	store.QueueStatus
	Chart   chart
	Report  store.Report // of the last reportDays
	Reasons []store.Group
	Types   []store.Group
}

// Name is the queue's own name, without its queue manager's.
func (q queueCard) Name() string { return q.Queue.Queue }

// Unhandled counts the parked messages that await a decision.
func (q queueCard) Unhandled() int { return q.Poison + q.DeadLetter }

// ReportDays is how far back the report goes.
func (queueCard) ReportDays() int { return reportDays }

// Recoveries counts the report's messages that recovered, after a retry or a replay.
func (q queueCard) Recoveries() int { return q.Report.Recovered + q.Report.ReplayRecovered }

// urgency puts the queues that are not being served first, and then those with something parked.
func (q queueCard) urgency() int {
	switch {
	case q.State == store.Blocked || q.State == store.NoInstance:
		return 3
	case q.Paused || q.Guard.State != store.GuardWatching:
		return 2
	}
	return min(q.Unhandled(), 1)
}

func (d *Dashboard) overview(w http.ResponseWriter, r *http.Request) error {
	ctx, cancel := context.WithTimeout(r.Context(), databasePatience)
	defer cancel()
	content := overviewPage{Windows: windows, Window: r.URL.Query().Get("window"), CanAct: canAct(r)}
	statuses, err := service.From(ctx).Overview(ctx)
	if err != nil {
		return err
	}
	reports, err := service.From(ctx).Reports(ctx, "", d.Service.Now().AddDate(0, 0, -reportDays), time.Time{})
	if err != nil {
		return err
	}
	for _, status := range statuses {
		card, err := d.cardOf(ctx, status, content.Window)
		if err != nil {
			return err
		}
		if at := slices.IndexFunc(reports, func(r store.Report) bool { return r.QueueID == status.QueueID }); at >= 0 {
			card.Report = reports[at]
		}
		content.Queues = append(content.Queues, card)
		content.Unhandled += card.Unhandled()
		content.Troubled = content.Troubled || card.urgency() > 1 || card.LastPass.Hidden > 0
	}
	slices.SortStableFunc(content.Queues, func(a, b queueCard) int { return b.urgency() - a.urgency() })
	if content.Jobs, err = service.From(ctx).LiveJobs(ctx); err != nil {
		return err
	}
	content.Troubled = content.Troubled || slices.ContainsFunc(content.Jobs, func(j store.Job) bool {
		return j.InDoubt > 0 || j.State == store.JobIsPaused
	})
	d.render(w, r, page{Name: "overview", Section: "overview", Refresh: overviewRefresh, Content: content})
	return nil
}

func (d *Dashboard) cardOf(ctx context.Context, status store.QueueStatus, window string) (card queueCard, err error) {
	card.QueueStatus = status
	if card.Chart, err = d.chartOf(ctx, status.FullName(), window); err != nil || card.Unhandled() == 0 {
		return card, err
	}
	unhandled := store.Filter{Queue: status.FullName()}
	if card.Reasons, err = service.From(ctx).Groups(ctx, unhandled, store.ByReason, topGroups); err != nil {
		return card, err
	}
	card.Types, err = service.From(ctx).Groups(ctx, unhandled, store.ByType, topGroups)
	return card, err
}

func (d *Dashboard) controlQueue(w http.ResponseWriter, r *http.Request) error {
	err := readForm(w, r)
	if err != nil {
		return err
	}
	switch queue, action := r.PostFormValue("queue"), r.PostFormValue("action"); action {
	case "pass":
		err = sessionOf(r).RequestPass(r.Context(), queue, noteOf(r))
	case "pause":
		err = sessionOf(r).Pause(r.Context(), queue, noteOf(r))
	case "resume":
		err = sessionOf(r).Resume(r.Context(), queue, noteOf(r))
	default:
		err = store.Invalid("unknown action %q", action)
	}
	if err == nil {
		d.redirect(w, r, "")
	}
	return err
}
