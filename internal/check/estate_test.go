package check_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"boqd/internal/check"
	"boqd/internal/config"
	"boqd/internal/mq"
	"boqd/internal/mq/mqi"
	"boqd/internal/mq/sim"
	"boqd/internal/store/storetest"
)

// estate is some simulated queue managers, and the settings of queues on them.
type estate struct {
	t        *testing.T
	database config.Secret
	managers map[string]*sim.QueueManager
	queues   []config.Settings
	connects map[string]int // by queue manager
}

func newEstate(t *testing.T) *estate {
	return &estate{
		t: t, database: config.Secret(storetest.SQLite.URL(t)), connects: map[string]int{},
		managers: map[string]*sim.QueueManager{"QM1": sim.New("QM1"), "QM2": sim.New("QM2"), "QM3": sim.New("QM3")},
	}
}

func (e *estate) add(manager, stem, password string) {
	e.managers[manager].Define(stem+".BOQ", sim.QueueSpec{})
	e.managers[manager].Define(stem+".REQ", sim.QueueSpec{BackoutQueue: stem + ".BOQ", BackoutThreshold: 3})
	queue := config.Defaults()
	queue.DatabaseURL = e.database
	queue.QueueManagerName = manager
	queue.BackoutQueueName = stem + ".BOQ"
	queue.User = "app"
	queue.Password = config.Secret(password)
	e.queues = append(e.queues, queue)
}

// problems runs the check, and returns the findings that are not ok.
func (e *estate) problems() (lines []string) {
	connect := func(options mqi.ConnectOptions) (mqi.Conn, error) {
		e.connects[options.QueueManager]++
		return e.managers[options.QueueManager].Connect(options)
	}
	for _, f := range check.Run(e.t.Context(), e.queues, through(connect)) {
		if f.Level != check.OK {
			lines = append(lines, fmt.Sprintf("%s|%s|%s|%s", f.Level, f.Queue, f.Subject, f.Text))
		}
	}
	return lines
}

func (e *estate) assertProblems(patterns ...string) {
	e.t.Helper()
	got := e.problems()
	if assert.Len(e.t, got, len(patterns)) {
		for i, pattern := range patterns {
			assert.Regexp(e.t, pattern, got[i])
		}
	}
}

func TestEveryQueueIsCheckedOverOneSessionForEachConnection(t *testing.T) {
	e := newEstate(t)
	for i := range 200 {
		e.add(fmt.Sprint("QM", 1+i%2), fmt.Sprint("Q", i), "secret")
	}
	e.managers["QM1"].Delete("Q10.BOQ")
	e.managers["QM2"].Define("Q199.REQ", sim.QueueSpec{})
	e.assertProblems(
		`^error\|Q10.BOQ@QM1\|backout queue`,
		`^warning\|Q199.BOQ@QM2\|backout settings\|Q199.REQ has`,
		`^error\|\|queues\|198 of 200 passed every check; 1 can work, with warnings; 1 cannot work: Q10.BOQ@QM1\.$`,
	)
	assert.Equal(t, map[string]int{"QM1": 2, "QM2": 2}, e.connects, "a session is two connections")
}

func TestRefusedCredentialsAreNotRepeated(t *testing.T) {
	e := newEstate(t)
	e.managers["QM1"].Configure(sim.ManagerSpec{User: "other"})
	e.add("QM1", "A", "wrong")
	e.add("QM1", "B", "wrong")
	e.add("QM2", "C", "wrong")
	e.add("QM3", "D", "another")
	e.assertProblems(
		`connection to QM1.*2035.*Not checked: A.BOQ@QM1, B.BOQ@QM1\.`,
		`connection to QM2.*not tried.*Not checked: C.BOQ@QM2\.`,
		`1 of 4 passed every check; 3 could not be checked`,
	)
	assert.Equal(t, map[string]int{"QM1": 1, "QM3": 2}, e.connects)
}

func TestAQueueManagerThatIsDownHidesNoOther(t *testing.T) {
	e := newEstate(t)
	e.add("QM1", "A", "secret")
	e.add("QM2", "B", "secret")
	e.managers["QM1"].Stop()
	e.assertProblems(`connection to QM1.*Not checked: A.BOQ@QM1\.`, `1 of 2 passed every check; 1 could not be checked`)
}

func TestALostConnectionIsNotReportedForEachQueue(t *testing.T) {
	e := newEstate(t)
	for _, stem := range []string{"A", "B", "C", "D"} {
		e.add("QM1", stem, "secret")
	}
	qm := e.managers["QM1"]
	findings := check.Run(t.Context(), e.queues, func(queue config.Settings) mq.Endpoint {
		if qm.Counts().Connects > 0 && queue.BackoutQueueName == "B.BOQ" {
			qm.Stop()
		}
		return through(qm.Connect)(queue)
	})
	assert.Regexp(t, `was lost. Not checked: C.BOQ@QM1, D.BOQ@QM1\..*1 of 4 passed every check; 2 could not`, fmt.Sprint(findings))
}
