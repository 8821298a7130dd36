package dashboard

import (
	"cmp"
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
	// maxCards is the most queues that get a card each. More get one table, which takes no query for each.
	maxCards = 3
	// maxJobs is the most jobs that the overview shows, since one action on an estate starts one for each queue.
	maxJobs = 5
	// databasePatience bounds the wait for a database that hangs, so that the page can name it as the cause.
	databasePatience = 5 * time.Second
)

type overviewPage struct {
	scope
	Here      address
	Notices   []instanceNotice
	Jobs      []store.Job // live ones, those that need someone first
	OtherJobs int         // live ones beyond maxJobs
	Unhandled int
	Troubled  bool // a queue, a job or an instance needs someone, whatever is parked
	CanAct    bool

	// With few queues.
	Cards   []queueCard
	Windows []window
	Window  string // as chosen, or empty for the one that fits the data

	// With many.
	Table     []queueRow
	Headings  []heading
	Stoppages []stoppage
}

// Review lists the parked messages by reason.
func (p overviewPage) Review() address {
	return address{Path: p.Here.Path + "/search"}.With("group", string(store.ByReason)).With(queueParam, p.Narrowed)
}

type queueCard struct {
	queueRow
	Chart   chart
	Report  store.Report // of the last reportDays
	Reasons []store.Group
	Types   []store.Group
}

// ReportDays is how far back the report goes.
func (queueCard) ReportDays() int { return reportDays }

// Recoveries counts the report's messages that recovered, after a retry or a replay.
func (q queueCard) Recoveries() int { return q.Report.Recovered + q.Report.ReplayRecovered }

func (d *Dashboard) overview(w http.ResponseWriter, r *http.Request) error {
	ctx, cancel := context.WithTimeout(r.Context(), databasePatience)
	defer cancel()
	session, err := narrowedSession(r)
	if err != nil {
		return err
	}
	statuses, err := session.Overview(ctx)
	if err != nil {
		return err
	}
	jobs, err := session.LiveJobs(ctx)
	if err != nil {
		return err
	}
	rows := rowsOf(statuses, jobs)

	p := overviewPage{scope: scopeOf(r), Here: d.address("", r.URL.Query()), CanAct: canAct(r)}
	p.sumUp(rows, jobs)
	if len(rows) > maxCards {
		slices.SortStableFunc(rows, worstFirst)
		p.Stoppages = stoppagesOf(rows)
		p.Headings = sortRows(rows, p.Here)
		p.Table = rows
	} else if err := d.addCards(ctx, &p, rows); err != nil {
		return err
	}
	d.render(w, r, page{Name: "overview", Section: "overview", Refresh: overviewRefresh, Content: p})
	return nil
}

func (p *overviewPage) sumUp(rows []queueRow, jobs []store.Job) {
	p.Notices = noticesOf(rows)
	p.Troubled = len(p.Notices) > 0
	for _, row := range rows {
		p.Unhandled += row.Unhandled()
		p.Troubled = p.Troubled || row.trouble() != noTrouble
	}
	slices.SortStableFunc(jobs, func(a, b store.Job) int { return cmp.Compare(troubleOf(b), troubleOf(a)) })
	p.Jobs = jobs[:min(len(jobs), maxJobs)]
	p.OtherJobs = len(jobs) - len(p.Jobs)
}

func troubleOf(job store.Job) trouble {
	switch {
	case job.InDoubt > 0:
		return jobInDoubt
	case job.State == store.JobIsPaused:
		return onPause
	}
	return noTrouble
}

func (d *Dashboard) addCards(ctx context.Context, p *overviewPage, rows []queueRow) error {
	p.Windows = windows
	p.Window = p.Here.Query.Get("window")
	// Cards have buttons, so they must not change places whenever one count passes another.
	slices.SortStableFunc(rows, func(a, b queueRow) int {
		return cmp.Or(cmp.Compare(b.trouble(), a.trouble()), cmp.Compare(min(b.Unhandled(), 1), min(a.Unhandled(), 1)))
	})
	for _, row := range rows {
		card, err := d.cardOf(ctx, row, p.Window)
		if err != nil {
			return err
		}
		p.Cards = append(p.Cards, card)
	}
	return nil
}

func (d *Dashboard) cardOf(ctx context.Context, row queueRow, window string) (queueCard, error) {
	card := queueCard{queueRow: row}
	reports, err := service.From(ctx).Reports(ctx, row.FullName(), d.Service.Now().AddDate(0, 0, -reportDays), time.Time{})
	if err != nil || len(reports) == 0 {
		return card, err
	}
	card.Report = reports[0]
	if card.Chart, err = d.chartOf(ctx, row.FullName(), window); err != nil || card.Unhandled() == 0 {
		return card, err
	}
	unhandled := store.Filter{Queue: row.FullName()}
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
