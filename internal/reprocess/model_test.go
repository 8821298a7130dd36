package reprocess_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"boqd/internal/config"
	"boqd/internal/message"
	"boqd/internal/mq/mqi"
	"boqd/internal/mq/sim"
	"boqd/internal/store"
	"boqd/internal/store/storetest"
)

// model runs a worker under faults, and keeps its own account of every message.
type model struct {
	*world
	*ledger
	earlier []message.Message
	jobs    []int64
}

func drawMessage(t *rapid.T, order int) message.Message {
	m := event(order)
	m.Descriptor.Priority = rapid.Int32Range(0, 2).Draw(t, "priority")
	switch rapid.IntRange(0, 7).Draw(t, "shape") {
	case 0:
		return withBody(m, fmt.Sprint("no key ", order))
	case 1:
		return padded(m, 2000) // too big for the request queue
	case 2:
		return padded(m, 500) // the same key with another body
	}
	return m
}

func TestModel(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		db := engine.Open(t)
		var schedules, faults atomic.Int64
		rapid.Check(t, func(t *rapid.T) {
			m := &model{
				world: newWorld(t, db, func(s *config.Settings) {
					s.BrowseBatchSize = rapid.SampledFrom([]int{100, 1, 2, 3, 5}).Draw(t, "batch")
					s.RetryCount = rapid.IntRange(0, 2).Draw(t, "retries")
					s.SleepDurationBetweenRetries = rapid.SampledFrom([]int{0, 0, 90}).Draw(t, "delay")
					s.MaxBatchBytes = rapid.SampledFrom([]config.ByteSize{1024, 1 << 20}).Draw(t, "bytes")
				}),
				ledger: newLedger(),
			}
			m.qm.Define(req, sim.QueueSpec{MaxMessageLength: 1000})
			m.arrive(t)
			work := func(t *rapid.T) { faults.Add(m.work(t)) }
			t.Repeat(map[string]func(*rapid.T){
				"arrive": m.arrive, "consume": m.consume, "disturb": m.disturb, "operate": m.operate,
				"work": work, "work more": work, "work again": work, "": func(*rapid.T) { m.check(false) },
			})
			m.settle()
			schedules.Add(1)
		})
		t.Logf("%d schedules, in which %d faults fired", schedules.Load(), faults.Load())
		assert.Positive(t, faults.Load())
	})
}

func (m *model) arrive(t *rapid.T) {
	for range rapid.SampledFrom([]int{1, 2, 3, 5, 12}).Draw(t, "arrivals") {
		var next message.Message
		switch kinship := rapid.SampledFrom([]string{"own key", "shared key", "twin"}).Draw(t, "kinship"); {
		case kinship == "twin" && len(m.earlier) > 0:
			next = m.earlier[len(m.earlier)-1]
		case kinship == "shared key":
			order := rapid.IntRange(0, 3).Draw(t, "order")
			next = m.name(drawMessage(t, order), order)
		default:
			order := 100 + len(m.earlier)
			next = m.name(drawMessage(t, order), order)
		}
		m.earlier = append(m.earlier, next)
		m.noteArrival(next)
		m.add(next)
	}
}

func (m *model) consume(t *rapid.T) {
	habit := drawHabit(t)
	for _, delivered := range m.qm.Drain(req) {
		m.consumed[identify(delivered)]++
		if rapid.IntRange(0, 4).Draw(t, "succeeds") > 0 {
			returned := habit.requeue(delivered)
			m.sent[identify(returned)]++
			m.add(returned)
		}
	}
}

func (m *model) disturb(t *rapid.T) {
	switch rapid.SampledFrom([]string{"clock", "request queue", "restart MQ", "free orphans"}).Draw(t, "disturbance") {
	case "clock":
		m.advance(rapid.SampledFrom([]time.Duration{-time.Hour, 5 * time.Hour, 48 * time.Hour}).Draw(t, "jump"))
	case "request queue":
		m.qm.Define(req, sim.QueueSpec{
			MaxMessageLength: 1000, MaxDepth: rapid.SampledFrom([]int{2, 5000}).Draw(t, "depth"),
			InhibitPut: rapid.IntRange(0, 3).Draw(t, "inhibit") == 0, Deny: rapid.SampledFrom([]sim.Authority{0, sim.AuthInquire}).Draw(t, "deny"),
		})
	case "restart MQ":
		m.qm.Stop()
		m.qm.Start()
	case "free orphans":
		m.qm.ReleaseOrphans()
	}
}

func (m *model) operate(t *rapid.T) {
	var err error
	if action := rapid.IntRange(0, 3).Draw(t, "action"); action > 0 || len(m.jobs) == 0 {
		var jobs []store.Job
		jobs, err = m.store.CreateJobs(ctx, store.JobRequest{Kind: store.Replay, Filter: store.Filter{Queue: m.boq}})
		for _, job := range jobs {
			m.jobs = append(m.jobs, job.ID)
		}
	} else {
		err = m.store.CancelJob(ctx, m.jobs[len(m.jobs)-1], store.Actor{})
	}
	if err != nil { // there may be nothing to replay or cancel
		require.ErrorAs(t, err, new(*store.RequestError))
	}
}

// work is a pass or a run of jobs, with up to two faults. It returns how many of them fired.
func (m *model) work(t *rapid.T) int64 {
	type site struct {
		verb string
		nth  int
	}
	type trouble struct {
		sim.Fault
		shutOut bool // as in a crash, no later write reaches the database
	}
	troubles := map[site]trouble{}
	for range rapid.IntRange(0, 2).Draw(t, "faults") {
		at := site{
			rapid.SampledFrom([]string{"MQCMIT", "MQCMIT", "MQCMIT", "MQPUT", "MQPUT", "MQGET", "MQGET", "MQBACK", "MQSTAT", "MQOPEN", "MQINQ", "MQCLOSE"}).Draw(t, "verb"),
			rapid.IntRange(1, 4).Draw(t, "nth"),
		}
		if at.verb == "MQGET" {
			at.nth *= rapid.IntRange(1, 3).Draw(t, "late in its unit")
		}
		troubles[at] = trouble{rapid.SampledFrom([]sim.Fault{
			{Cut: sim.CutBefore},
			{Cut: sim.CutAfter},
			{Cut: sim.CutBefore, Orphan: true},
			{Cut: sim.CutAfter, Orphan: true},
			{},
			{Reason: mqi.BackedOut},
			{Reason: mqi.ResourceProblem},
			{Reason: mqi.UnexpectedError},
			{Reason: mqi.QMgrQuiescing},
			{Reason: mqi.QSpaceNotAvailable},
		}).Draw(t, "fault"), rapid.Bool().Draw(t, "shut out")}
	}
	var fired atomic.Int64
	calls := map[string]*atomic.Int64{}
	for at := range troubles {
		calls[at.verb] = new(atomic.Int64)
	}
	m.qm.Intercept(func(call sim.Call) sim.Fault {
		if calls[call.Verb] == nil || call.Browse || call.Queue == m.boq && call.Verb == "MQPUT" {
			return sim.Fault{} // a batch without its receipt is left to an operator, which is tested elsewhere
		}
		trouble, now := troubles[site{call.Verb, int(calls[call.Verb].Add(1))}]
		if call.Verb == "MQOPEN" && call.Queue == m.boq && call.Options&int32(mqi.OpenOutput) != 0 {
			return sim.Fault{}
		}
		if now {
			fired.Add(1)
		}
		if trouble.shutOut {
			_, err := m.store.Acquire(ctx, m.queueID, "another")
			assert.NoError(t, err)
		}
		return trouble.Fault
	})
	defer m.qm.Intercept(nil)

	before := m.qm.Messages(req)
	var err error
	complete := false
	if rapid.IntRange(0, 3).Draw(t, "jobs only") == 0 {
		err = m.tryJobs()
	} else {
		result, passErr := m.tryPass()
		err, complete = passErr, passErr == nil && result.Complete
	}
	if err != nil && rapid.Bool().Draw(t, "process restarts") {
		m.restart()
	}
	if err != nil {
		m.interruptions++
	}
	m.noteDeliveries(before, m.qm.Messages(req))
	m.check(complete)
	return fired.Load()
}

func (m *model) check(settled bool) {
	rows := m.rows(store.AnyParked)
	stored := map[int64]message.Message{}
	require.NoError(m.t, m.store.EachData(ctx, rows, func(row store.Row, data store.Data) error {
		stored[row.ID] = data.Message
		m.noteRow(row, data.Message)
		return data.Problem
	}))
	batches, err := m.store.UnsettledBatches(ctx, m.queueID)
	require.NoError(m.t, err)

	copies := append(m.qm.Messages(m.boq), m.qm.Messages(req)...)
	var unsettled []message.Message
	for _, row := range rows {
		if row.State != store.Replayed && row.State != store.Recovered {
			copies = append(copies, stored[row.ID])
		}
		if row.Unconfirmed || len(batches) > 0 && batches[0].FirstID <= row.ID && row.ID <= batches[0].LastID {
			unsettled = append(unsettled, stored[row.ID])
		}
	}
	m.requireEachOnce(m.t, copies, unsettled)
	if settled {
		require.Empty(m.t, unsettled)
		m.requireRightRetries(m.t, m.settings.RetryCount, m.replayed())
	}
}

// replayed lists a record's id for each time that a job has sent it.
func (m *model) replayed() (ids []int64) {
	for _, id := range m.jobs {
		members, err := m.store.Members(ctx, store.Job{ID: id}, store.Succeeded, 0, 10_000)
		require.NoError(m.t, err)
		for _, member := range members {
			ids = append(ids, member.MessageID)
		}
	}
	return ids
}

// settle mends everything, and expects every job to end and no receipt to be left.
func (m *model) settle() {
	m.qm.ReleaseOrphans()
	m.qm.Define(req, sim.QueueSpec{MaxMessageLength: 1000})
	m.advance(100 * time.Hour)
	m.qm.CutAll()
	before := m.qm.Messages(req)
	_ = m.tryJobs() // finds its connections cut
	require.NoError(m.t, m.tryJobs())
	m.pass()
	m.noteDeliveries(before, m.qm.Messages(req))
	m.check(true)
	for _, id := range m.jobs {
		require.True(m.t, m.job(id).Ended(), "%+v", m.job(id))
	}
	for _, left := range m.qm.Messages(m.boq) {
		require.NotEqual(m.t, "BOQDRCPT", left.Descriptor.Format)
	}
	require.Zero(m.t, m.qm.OpenUnits())
}
