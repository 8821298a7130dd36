package webhook

import (
	"fmt"
	"strings"

	"boqd/internal/store"

	"github.com/dustin/go-humanize/english"
)

// wording is what happened and, for chats, what to do about it.
type wording struct{ fact, advice string }

// wordingOf returns nothing for an event that is for the audit log only.
func wordingOf(a store.Alert) wording {
	switch d := a.Data; a.Type {
	case store.MessagesParked:
		return parkedWording(a)
	case store.JobFinished:
		return wording{fact: fmt.Sprintf("%s job %d ended as %s: %d of %s succeeded, %d failed, %d cancelled.",
			d.Kind, a.JobID, d.State, d.Succeeded, messages(d.Messages), d.Failed, d.Cancelled)}
	case store.JobPaused:
		return pausedWording(a)
	case store.QueueBlocked:
		return wording{fact: fmt.Sprintf("blocked. %s %s", d.Fault.Cause, d.Fault.Advice)}
	case store.QueueRecovered:
		return wording{fact: "no longer blocked."}
	case store.RowsExpiring:
		return wording{
			fact:   messages(d.Messages) + " will expire unhandled within a week.",
			advice: "Replay, discard or hold what is parked.",
		}
	case store.RowsExpired:
		return expiredWording(d)
	case store.DatabaseRestored:
		return restoredWording(d)
	case testEvent:
		return wording{fact: "this is a test from boqd check --notify.", advice: "Nothing needs doing."}
	}
	return wording{}
}

func parkedWording(a store.Alert) wording {
	const minute = "2 Jan 15:04 UTC"
	switch s := a.Summary; {
	case s == nil:
		return wording{
			fact:   messages(a.Data.Messages) + " parked.",
			advice: "Mend the cause, then replay or discard. If more are parked, a summary follows.",
		}
	case s.Ongoing:
		return wording{
			fact:   fmt.Sprintf("%s parked so far since %s, %d since the last alert.", messages(s.Total), s.Since.UTC().Format(minute), a.Data.Messages),
			advice: "Check that the consumer is working.",
		}
	default:
		return wording{
			fact:   fmt.Sprintf("parking has stopped. %s parked in all, from %s to %s.", messages(s.Total), s.Since.UTC().Format(minute), a.At.UTC().Format(minute)),
			advice: "Replay them once the cause is mended.",
		}
	}
}

// pausedWording leaves out a pause that an operator asked for.
func pausedWording(a store.Alert) wording {
	paused := fmt.Sprintf("%s job %d is paused", a.Data.Kind, a.JobID)
	switch a.Data.Status {
	case store.StatusTrialFailed:
		return wording{
			fact:   paused + ": messages of its trial came back.",
			advice: "Mend the consumer and resume the job, or cancel it.",
		}
	case store.StatusTrialUnverified:
		return wording{
			fact:   paused + ": boqd cannot tell whether its trial's messages were read.",
			advice: "Check at the consumer, then resume or cancel the job.",
		}
	case store.StatusRestored:
		return wording{
			fact:   paused + ": the database was restored or promoted, so the job may have done more than is recorded.",
			advice: "Resume it only if the database lost nothing. Otherwise cancel it.",
		}
	}
	return wording{}
}

// expiredWording leaves out the nightly tidying of what has been handled.
func expiredWording(d store.EventData) wording {
	var w wording
	if d.Expired > 0 {
		w.fact = messages(d.Expired) + " expired unhandled. "
		w.advice = "Expired messages are kept, and boqd restore brings them back."
	}
	if d.Unhandled > 0 {
		w.fact += english.Plural(d.Unhandled, "unhandled message", "") + " deleted for good, as the retention settings ask."
	}
	w.fact = strings.TrimSpace(w.fact)
	return w
}

func restoredWording(d store.EventData) wording {
	w := wording{
		fact:   "the database is a restored or promoted copy, and may lack the latest messages and replays.",
		advice: "Find out what it lost before you replay anything.",
	}
	if d.Jobs > 0 {
		w.fact += " " + english.Plural(d.Jobs, "job", "") + " paused until an operator decides."
	}
	return w
}

func messages(count int) string { return english.Plural(count, "message", "") }
