package dashboard

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"boqd/internal/store"
)

// queueRow is a queue with what the overview knows of its jobs.
type queueRow struct {
	store.QueueStatus
	JobsInDoubt, JobsPaused int
}

func rowsOf(statuses []store.QueueStatus, jobs []store.Job) []queueRow {
	inDoubt := map[int64]int{}
	paused := map[int64]int{}
	for _, job := range jobs {
		switch troubleOf(job) {
		case jobInDoubt:
			inDoubt[job.QueueID]++
		case onPause:
			paused[job.QueueID]++
		}
	}
	rows := make([]queueRow, len(statuses))
	for i, status := range statuses {
		rows[i] = queueRow{QueueStatus: status, JobsInDoubt: inDoubt[status.QueueID], JobsPaused: paused[status.QueueID]}
	}
	return rows
}

// Name is the queue's own name, without its queue manager's.
func (q queueRow) Name() string { return q.Queue.Queue }

// NameParts are where a long name may go on to the next line.
func (q queueRow) NameParts() []string { return strings.SplitAfter(q.Name(), ".") }

// Unhandled counts the parked messages that await a decision.
func (q queueRow) Unhandled() int { return q.Poison + q.DeadLetter }

// OldestWaiting is zero if nothing waits.
func (q queueRow) OldestWaiting() time.Time {
	if q.LastPass.Waiting == 0 {
		return time.Time{}
	}
	return q.LastPass.OldestWaiting
}

// trouble is why a queue needs someone, whatever is parked on it. A greater one is worse.
type trouble int

const (
	noTrouble trouble = iota
	hiddenMessages
	onPause
	guardAtWork
	jobInDoubt
	notServed
	blocked
)

func (q queueRow) trouble() trouble {
	switch {
	case q.State == store.Blocked:
		return blocked
	case q.State == store.NoInstance:
		return notServed
	case q.JobsInDoubt > 0:
		return jobInDoubt
	case q.Guard.State != store.GuardWatching:
		return guardAtWork
	case q.Paused || q.JobsPaused > 0:
		return onPause
	case q.LastPass.Hidden > 0:
		return hiddenMessages
	}
	return noTrouble
}

func worstFirst(a, b queueRow) int {
	return cmp.Or(cmp.Compare(b.trouble(), a.trouble()), cmp.Compare(b.Unhandled(), a.Unhandled()), longestWaitFirst(a, b))
}

func longestWaitFirst(a, b queueRow) int {
	if a.OldestWaiting().IsZero() || b.OldestWaiting().IsZero() {
		return b.OldestWaiting().Compare(a.OldestWaiting()) // the one with nothing waiting goes last
	}
	return a.OldestWaiting().Compare(b.OldestWaiting())
}

func mostFirst(count func(queueRow) int) func(a, b queueRow) int {
	return func(a, b queueRow) int { return cmp.Compare(count(b), count(a)) }
}

// column is one of the table's. Its first click gives the order that someone looking for trouble wants.
type column struct {
	Name     string
	IsAmount bool
	// ascends says that compare puts the smallest value, or the earliest time, first.
	ascends bool
	compare func(a, b queueRow) int
}

const (
	sortParam   = "sort"
	defaultSort = "state"
	// reversed goes before a column's name, as in sort=-poison.
	reversed = "-"
)

var columns = []column{
	{Name: "queue", ascends: true, compare: func(a, b queueRow) int { return cmp.Compare(a.FullName(), b.FullName()) }},
	{Name: defaultSort, compare: worstFirst},
	{Name: "poison", IsAmount: true, compare: mostFirst(func(q queueRow) int { return q.Poison })},
	{Name: "dead-letter", IsAmount: true, compare: mostFirst(func(q queueRow) int { return q.DeadLetter })},
	{Name: "expiring", IsAmount: true, compare: mostFirst(func(q queueRow) int { return q.Expiring })},
	{Name: "depth", IsAmount: true, compare: mostFirst(func(q queueRow) int { return q.LastPass.Depth })},
	{Name: "oldest", ascends: true, compare: longestWaitFirst},
	{Name: "last-pass", ascends: true, compare: func(a, b queueRow) int { return a.LastPass.At.Compare(b.LastPass.At) }},
}

// heading is a column with the link that sorts by it.
type heading struct {
	column
	Link  address
	Order string // as aria-sort has it, or empty if the table is sorted by another column
}

// sortRows puts rows in the order that an address asks for, and returns the table's headings.
func sortRows(rows []queueRow, here address) []heading {
	name, isReversed := strings.CutPrefix(here.Query.Get(sortParam), reversed)
	if !slices.ContainsFunc(columns, func(c column) bool { return c.Name == name }) {
		name = defaultSort
	}
	var headings []heading
	for _, c := range columns {
		h := heading{column: c, Link: here.With(sortParam, c.Name)}
		if c.Name == name {
			slices.SortStableFunc(rows, c.compare)
			if isReversed {
				slices.Reverse(rows)
			} else {
				h.Link = here.With(sortParam, reversed+c.Name)
			}
			h.Order = "descending"
			if c.ascends != isReversed {
				h.Order = "ascending"
			}
		}
		headings = append(headings, h)
	}
	return headings
}
