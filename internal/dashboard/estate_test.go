package dashboard

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"boqd/internal/fault"
	"boqd/internal/store"
	"boqd/internal/store/storetest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// serve adds a queue that an instance serves.
func (s *site) serve(name string, instance store.Instance) store.Queue {
	q := storetest.Queue(s.t, s.Store, name)
	require.NoError(s.t, s.Heartbeat(s.t.Context(), map[int64]store.Instance{q.QueueID: instance}))
	return q
}

func (s *site) endPass(q store.Queue, end store.PassEnd) {
	lease, err := s.Acquire(s.t.Context(), q.QueueID, "one")
	require.NoError(s.t, err)
	end.Pass.At = s.Now()
	require.NoError(s.t, lease.EndPass(s.t.Context(), end))
}

// tableOrder lists the queues of the overview's table, less their suffix.
func (s *site) tableOrder(path string) string {
	var names []string
	for _, match := range regexp.MustCompile(`href="\?queue=(\w+)\.BOQ`).FindAllStringSubmatch(s.get(path).html, -1) {
		names = append(names, match[1])
	}
	return strings.Join(names, " ")
}

func TestManyQueuesAreOneTableWorstFirst(t *testing.T) {
	s := newSite(t) // nobody serves its ORDERS.BOQ
	one := store.Instance{ID: "one", OpenDashboard: true}
	waitingFor := func(age time.Duration) store.PassEnd {
		return store.PassEnd{Pass: store.PassSummary{Depth: 1, Waiting: 1, OldestWaiting: s.Now().Add(-age)}}
	}
	s.serve("CALM.BOQ", one)
	s.endPass(s.serve("NEW.BOQ", one), waitingFor(time.Minute))
	s.endPass(s.serve("OLD.BOQ", one), waitingFor(time.Hour))
	storetest.Park(t, s.Store, s.serve("FEW.BOQ", one), store.Poison, "failed", orders(1, 2)...)
	storetest.Park(t, s.Store, s.serve("MANY.BOQ", one), store.DeadLetter, "no key", orders(1, 3)...)
	s.endPass(s.serve("GUARD.BOQ", one), store.PassEnd{Guard: store.Guard{State: store.GuardHolding}})
	s.endPass(s.serve("STUCK.BOQ", one), store.PassEnd{Fault: fault.New(fault.QueueFull, "STUCK.REQ", nil)})

	assert.Equal(t, "STUCK ORDERS GUARD MANY FEW OLD NEW CALM", s.tableOrder("/dashboard"))
	assert.Equal(t, s.tableOrder("/dashboard"), s.tableOrder("/dashboard?sort=nonsense"))
	assert.Regexp(t, "^FEW STUCK ", s.tableOrder("/dashboard?sort=poison"))
	assert.Regexp(t, "^OLD NEW ", s.tableOrder("/dashboard?sort=oldest"))

	byName := s.find(s.get("/dashboard"), `href="([^"]*)">Queue</a>`)
	assert.Equal(t, "CALM FEW GUARD MANY NEW OLD ORDERS STUCK", s.tableOrder(byName))
	again := s.find(s.get(byName), `aria-sort="ascending"><a href="([^"]*)">Queue</a>`)
	assert.Equal(t, "STUCK ORDERS OLD NEW MANY GUARD FEW CALM", s.tableOrder(again))

	page := s.read("/dashboard")
	assert.Contains(t, page, "5 parked messages await a decision.")
	assert.Regexp(t, "GUARD.BOQ QM1 \\w+ Guard holding", page)
	assert.NotContains(t, page, "Top reasons")

	card := s.read("/dashboard" + s.find(s.get("/dashboard"), `href="(\?queue=FEW[^"]*)"`))
	assert.Regexp(t, "2 parked messages await a decision.*Top reasons Failed 2", card)
	assert.NotContains(t, card, "is full")
}

func TestCardsKeepTheirPlacesAsCountsChange(t *testing.T) {
	s := newSite(t) // nobody serves its ORDERS.BOQ
	one := store.Instance{ID: "one", OpenDashboard: true}
	storetest.Park(t, s.Store, s.serve("FEW.BOQ", one), store.Poison, "failed", orders(1, 1)...)
	storetest.Park(t, s.Store, s.serve("MANY.BOQ", one), store.Poison, "failed", orders(1, 3)...)
	assert.Regexp(t, "(?s)<h2>ORDERS.*<h2>FEW.*<h2>MANY", s.get("/dashboard").html)
}

func TestAJobInDoubtOutranksTheGuardAndWhatIsParked(t *testing.T) {
	queue := func(id int64, poison int, guard store.GuardState) store.QueueStatus {
		return store.QueueStatus{Queue: store.Queue{QueueRef: store.QueueRef{QueueID: id}, Guard: store.Guard{State: guard}}, Poison: poison}
	}
	rows := rowsOf(
		[]store.QueueStatus{queue(1, 9, store.GuardWatching), queue(2, 0, store.GuardHolding), queue(3, 0, store.GuardWatching)},
		[]store.Job{{QueueRef: store.QueueRef{QueueID: 3}, InDoubt: 1}},
	)
	sortRows(rows, address{})
	assert.Equal(t, []int64{3, 2, 1}, []int64{rows[0].QueueID, rows[1].QueueID, rows[2].QueueID})
}

func TestAnOutageAndANoticeAreEachSaidOnce(t *testing.T) {
	s := newSite(t)
	notices := []*fault.Fault{
		fault.New(fault.SettingsRefused, "", errors.New("Queues[2].RetryCount is negative")), fault.New(fault.RestartNeeded, "DatabaseUrl", nil),
	}
	for n := range 6 {
		for _, id := range []string{"one", "two"} {
			s.serve(fmt.Sprintf("APP%d.BOQ", n), store.Instance{ID: id, Fault: fault.New(fault.Unreachable, "QM1", nil), Notices: notices, OpenDashboard: true})
		}
	}
	for language, texts := range map[string][]string{
		"en": {"6 queues are blocked", "the earlier ones stay in force", "A change to DatabaseUrl is not in force", "RetryCount is negative"},
		"es": {"6 colas están bloqueadas", "sigue vigente la anterior", "Un cambio en DatabaseUrl", "RetryCount is negative"},
	} {
		page := s.read("/dashboard?lang=" + language)
		for _, text := range texts {
			assert.Equal(t, 1, strings.Count(page, text), text)
		}
	}
	assert.Contains(t, s.read("/dashboard?lang=en&queue=APP1.BOQ"), "2 instances The changed settings cannot be used")
}

func TestAuditLogNamesTheSettingsThatWereReloaded(t *testing.T) {
	s := newSite(t)
	changed := store.EventData{Settings: []string{"RetryCount", "Rules"}}
	require.NoError(t, s.AddEvent(t.Context(), s.queue.QueueID, store.SettingsReloaded, store.Actor{}, changed))
	assert.Contains(t, s.read("/dashboard/audit"), "Settings reloaded Changed: RetryCount, Rules")
	assert.Contains(t, s.read("/dashboard/audit?lang=es"), "Configuración recargada Cambios: RetryCount, Rules")
}
