//go:build ibmmq && !containers

package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"boqd/internal/message"
	"boqd/internal/store"
	"boqd/test/rig"
)

// stockSize is how many rounds one unwatched pass prepares for.
const stockSize = 50

// refused is an event that can be read but not put: a request with no queue to reply to.
func refused(order string) message.Message {
	const request = 1
	m := event(order)
	m.Descriptor.MsgType, m.Descriptor.ReplyToQ = request, ""
	return m
}

// passWorkload is a pass of two batches: a retry, a message that the REQ refuses, and a poison message;
// then the poison message's identical twin, and a message with no key.
type passWorkload struct {
	*ledger
	round int
	spent []message.Message // pairs of twins that have had their retry, and are with the consumer
	good  message.Message
}

func newPassWorkload(t *testing.T, databaseURL string) (*ledger, workload) {
	l := newLedger(t, databaseURL, 1, rig.Settings{"BrowseBatchSize": "3"})
	return l, &passWorkload{ledger: l}
}

// send uses priority 0. With a higher one the twins make a pass look ahead,
// and the number of those browses depends on how far the other connection has got.
func (w *passWorkload) send(messages ...message.Message) {
	for _, m := range messages {
		m.Descriptor.Priority = 0
		w.ledger.send(m)
	}
}

func (w *passWorkload) arrange() {
	if len(w.spent) == 0 {
		for i := range stockSize {
			twin := event(fmt.Sprint("twin ", w.round+i))
			w.send(twin, twin)
		}
		w.With(rig.Settings{"BrowseBatchSize": "1000"}).Run("run", "--once")
		w.spent = w.receive()
	}
	w.round++
	w.good = event(fmt.Sprint("good ", w.round))
	w.send(w.good, refused(fmt.Sprint("refused ", w.round)))
	w.backOut(w.spent[:2]...)
	w.spent = w.spent[2:]
	w.send(keyless(fmt.Sprint("keyless ", w.round)))
}

func (w *passWorkload) finish() {
	// A crash may grant the second twin one more retry.
	for _, m := range w.receive() {
		if m.Descriptor.MsgID != w.good.Descriptor.MsgID {
			w.backOut(m)
			w.Run("run", "--once")
		}
	}
	require.Equal(w.t, tally{Consumer: w.round + len(w.spent), Poison: 2 * w.round, DeadLetter: 2 * w.round}, w.audit())
}

// replayWorkload is a job of two batches, with identical twins on either side of the cut.
type replayWorkload struct {
	*ledger
	round int
	rows  []row
}

const replayedEachRound = 3

func newReplayWorkload(t *testing.T, databaseURL string) (*ledger, workload) {
	twoAndAHalf := len(event("twin 000").Data) * 5 / 2
	l := newLedger(t, databaseURL, 0, rig.Settings{"MaxBatchBytes": fmt.Sprint(twoAndAHalf)})
	return l, &replayWorkload{ledger: l}
}

func (w *replayWorkload) arrange() {
	if len(w.rows) == 0 {
		for i := range stockSize {
			twin := event(fmt.Sprintf("twin %03d", w.round+i))
			w.send(event(fmt.Sprintf("lone %03d", w.round+i)), twin, twin)
		}
		w.With(rig.Settings{"MaxBatchBytes": "1 MB"}).Run("run", "--once")
		w.rows = rig.JSON[row](w.Program, "list", "--oldest-first", "--limit", "1000")
	}
	w.round++
	// What boqd replay does, without a third process in each of hundreds of rounds.
	request := store.JobRequest{Kind: store.Replay, By: store.Actor{Name: "test"}}
	for _, r := range w.rows[:replayedEachRound] {
		request.Filter.IDs = append(request.Filter.IDs, r.ID)
	}
	w.rows = w.rows[replayedEachRound:]
	s, err := store.Open(w.Settings["DatabaseUrl"])
	require.NoError(w.t, err)
	defer s.Close()
	_, err = s.CreateJobs(w.t.Context(), request)
	require.NoError(w.t, err)
}

func (w *replayWorkload) finish() {
	w.receive()
	require.Equal(w.t, tally{Consumer: replayedEachRound * w.round, Poison: len(w.rows)}, w.audit())
	require.Equal(w.t, w.round, count(w.t, w.db, "job WHERE state = 'completed' AND succeeded = total"))
}
