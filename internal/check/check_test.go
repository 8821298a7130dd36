package check_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"boqd/internal/check"
	"boqd/internal/config"
	"boqd/internal/daemon"
	"boqd/internal/message/compose"
	"boqd/internal/mq"
	"boqd/internal/mq/mqi"
	"boqd/internal/mq/sim"
	"boqd/internal/store/storetest"
)

func TestEachFindingSaysHowToMendIt(t *testing.T) {
	request := func(change func(*sim.QueueSpec)) func(*sim.QueueManager, *config.Settings) {
		return func(qm *sim.QueueManager, _ *config.Settings) {
			spec := sim.QueueSpec{BackoutQueue: "X.BOQ", BackoutThreshold: 3}
			change(&spec)
			qm.Define("X.REQ", spec)
		}
	}
	backout := func(spec sim.QueueSpec) func(*sim.QueueManager, *config.Settings) {
		return func(qm *sim.QueueManager, _ *config.Settings) { qm.Define("X.BOQ", spec) }
	}
	for want, spoil := range map[string]func(*sim.QueueManager, *config.Settings){
		"^$":                                     func(*sim.QueueManager, *config.Settings) {},
		"^error database":                        func(_ *sim.QueueManager, s *config.Settings) { s.DatabaseURL = "sqlite:/dev/null/boqd.db" },
		"^error connection.*2035.*Password":      func(qm *sim.QueueManager, _ *config.Settings) { qm.Configure(sim.ManagerSpec{User: "other"}) },
		`^error backout.*DEFINE QLOCAL\('X.BOQ'`: func(qm *sim.QueueManager, _ *config.Settings) { qm.Delete("X.BOQ") },
		`^error backout.*PROFILE\('X.BOQ'\) OBJTYPE\(QUEUE\) PRINCIPAL\('app'\) AUTHADD\(GET\)`: backout(sim.QueueSpec{Deny: sim.AuthGet}),
		`^warning backout.*receipt.*AUTHADD\(PUT\)`:                                             backout(sim.QueueSpec{Deny: sim.AuthPut}),
		`^error backout.*GET\(ENABLED\)`:                                                        backout(sim.QueueSpec{InhibitGet: true}),
		"^error request.*Set QueueName":                                                         func(qm *sim.QueueManager, _ *config.Settings) { qm.Define("X", sim.QueueSpec{}) },
		`^error request.*PUT\(ENABLED\)`:                                                        request(func(q *sim.QueueSpec) { q.InhibitPut = true }),
		`^error request.*another name`:                                                          request(func(q *sim.QueueSpec) { q.AliasOf = "X.BOQ" }),
		`(?s)^warning request.*OBJTYPE\(QUEUE\).*OBJTYPE\(QMGR\).*SETALL`:                       request(func(q *sim.QueueSpec) { q.Deny = sim.AuthSetAll }),
		`^warning request.*MAXMSGL\(4194304\)`:                                                  request(func(q *sim.QueueSpec) { q.MaxMessageLength = 10 }),
		`^warning backout settings.*BOQNAME\('X.BOQ'\) BOTHRESH\(3\)`:                           request(func(q *sim.QueueSpec) { q.BackoutThreshold = 0 }),
		`^error other.*DEFINE QLOCAL\('SLOW'`:                                                   func(_ *sim.QueueManager, s *config.Settings) { s.AllowedQueues = []string{"SLOW"} },
		`^warning message size.*ALTER CHANNEL\('APP'\)`: func(qm *sim.QueueManager, _ *config.Settings) {
			qm.Configure(sim.ManagerSpec{ChannelMaxMessageLength: 1000})
		},
		"^error backout.*Another program": func(qm *sim.QueueManager, _ *config.Settings) {
			foreign, _ := qm.Connect(mqi.ConnectOptions{QueueManager: "QM1"})
			_, _ = foreign.Open(mqi.Object{Queue: "X.BOQ"}, mqi.OpenInputShared)
		},
	} {
		qm, settings := sim.New("QM1"), config.Defaults()
		settings.QueueManagerName, settings.Channel, settings.User, settings.BackoutQueueName = "QM1", "APP", "app", "X.BOQ"
		settings.DatabaseURL = config.Secret(storetest.SQLite.URL(t))
		request(func(*sim.QueueSpec) {})(qm, nil)
		qm.Add("X.BOQ", compose.Text("waiting"))
		spoil(qm, &settings)

		report := ""
		for _, f := range check.Run(t.Context(), settings.EachQueue(), through(qm.Connect)) {
			if f.Level != check.OK {
				assert.NotEmpty(t, f.Mend)
				report += fmt.Sprintln(f.Level, f.Subject, f.Text, f.Mend, f.MQSC)
			}
		}
		assert.Regexp(t, want, report)
		assert.Zero(t, qm.Counts().Gets+qm.Counts().Puts)
	}
}

func through(connect mqi.Connect) check.EndpointOf {
	return func(queue config.Settings) mq.Endpoint { return daemon.Endpoint(queue, connect) }
}
