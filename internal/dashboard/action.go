package dashboard

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"boqd/internal/store"
)

// action is something to do to the messages of a filter: a kind of job, or an export.
type action string

const (
	replay  = action(store.Replay)
	discard = action(store.Discard)
	restore = action(store.Restore)
	hold    = action(store.Hold)
	release = action(store.Release)
	export  = action("export")
)

func (a action) String() string { return string(a) }

// guardAction lets a viewer export, which only reads, and keeps every other action for operators.
func (d *Dashboard) guardAction(next http.Handler) http.Handler {
	guarded := d.guard.RequireOperator(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if actionIn(r) == export {
			next.ServeHTTP(w, r)
		} else {
			guarded.ServeHTTP(w, r)
		}
	})
}

func actionIn(r *http.Request) action { return action(r.URL.Query().Get("action")) }

// actionsOn lists what the viewer can do to messages in a state, the likeliest first.
func actionsOn(r *http.Request, state store.State) []action {
	switch {
	case !canAct(r) || slices.Contains(store.States, state) && !state.IsParked():
		return []action{export}
	case state == store.Replayed || state == store.Superseded:
		return []action{export, hold, release}
	case state == store.Discarded || state == store.Expired:
		return []action{restore, export, hold, release}
	}
	return []action{replay, discard, export, hold, release}
}

func actionsOnRow(r *http.Request, row store.Row) []action {
	if !row.HasData {
		return nil
	}
	actions := slices.DeleteFunc(actionsOn(r, row.State), func(a action) bool { return a == release || a == hold && row.Held })
	// A hold outlasts a replay, so it can be met in any state.
	if row.Held && canAct(r) {
		actions = append(actions, release)
	}
	return actions
}

// replayForm is the part of a form that says where and how to replay.
type replayForm struct {
	Options    store.JobOptions
	Homes      []store.Destination // where the messages go unless another queue is chosen
	Others     []string
	WithExpiry int
}

// offer lists the destinations of the given queues. The store checks the one that is chosen.
func (f *replayForm) offer(queues ...store.Queue) {
	for _, queue := range queues {
		f.Others = append(f.Others, queue.Routes.Named()...)
	}
	slices.Sort(f.Others)
	f.Others = slices.Compact(f.Others)
	if len(queues) == 1 {
		f.Others = slices.Concat([]string{queues[0].RequestQueueName()}, f.Others, []string{queues[0].Queue})
		f.Others = slices.DeleteFunc(f.Others, func(name string) bool { return name == "" })
	}
}

func jobOptionsIn(r *http.Request) (store.JobOptions, error) {
	options := store.JobOptions{To: r.PostForm.Get("to"), NoExpiry: r.PostForm.Has("no_expiry"), AllOrNone: r.PostForm.Has("all_or_none")}
	var problem error
	for name, field := range map[string]*int{"rate": &options.Rate, "trial": &options.Trial, "trial_wait": &options.TrialWaitSeconds} {
		text := strings.TrimSpace(r.PostForm.Get(name))
		number, err := strconv.Atoi(text)
		if err == nil {
			*field = number
		} else if text != "" {
			problem = store.Invalid("%q is not a whole number", text)
		}
	}
	return options, problem
}
