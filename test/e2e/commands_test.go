//go:build ibmmq && !containers

package e2e

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/message/compose"
	"boqd/internal/mq/mqi"
	"boqd/internal/mq/sim"
	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

func TestPlanForetellsThePassAndChangesNothing(t *testing.T) {
	type line struct {
		Outcome  string
		Messages int
	}
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		l := newLedger(t, engine.URL(t), 1, nil)
		l.send(event("spent"))
		l.Run("run", "--once")
		l.backOut(l.receive()...)
		l.send(event("A-1"), event("A-2"), keyless("A-3"))

		earlier := l.MQ.Counts()
		assert.ElementsMatch(t, []line{{"poison", 1}, {"retry", 2}, {"dead-letter", 1}}, rig.JSON[line](l.Program, "plan"))
		assert.Equal(t, earlier.Gets+earlier.Puts, l.MQ.Counts().Gets+l.MQ.Counts().Puts)
		assert.Equal(t, 1, count(t, l.db, "entry"))
		require.Equal(t, tally{BOQ: 4}, l.audit())
		l.Run("run", "--once")
		assert.Equal(t, tally{REQ: 2, Poison: 1, DeadLetter: 1}, l.audit())
	})
}

func TestCheckNamesAMissingAuthority(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		r := rig.New(t, engine.URL(t), nil)
		r.MQ.Add(rig.BOQ, event("A-1"))
		assert.Contains(t, r.Run("check"), rig.REQ)

		r.MQ.Define(rig.REQ, sim.QueueSpec{Deny: sim.AuthPut})
		check := r.Start("check")
		require.EqualError(t, check.Wait(), "exit status 1")
		assert.Regexp(t, `SET AUTHREC PROFILE\('?ORDERS.REQ'?\).*PUT`, check.Output())
		assert.Zero(t, r.MQ.Counts().Gets+r.MQ.Counts().Puts)
	})
}

func TestMetricsCountAPass(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		l := newLedger(t, engine.URL(t), 1, nil)
		l.send(event("SECRET-1"), event("SECRET-2"), keyless("SECRET-3"))
		daemon := l.Daemon()
		rig.Await(t, "its pass has ended", func() bool { return len(daemon.Logged("pass")) > 0 })
		metrics := fetch(t, daemon, "/metrics")
		for _, sample := range []string{
			`boqd_messages_total\{outcome="retried",queue="ORDERS.BOQ".*\} 2\n`,
			`boqd_parked_messages\{queue="ORDERS.BOQ".*state="dead.letter"\} 1\n`,
			`boqd_pass_duration_seconds_count\{.*\} 1\n`, `boqd_blocked\{.*\} 0\n`,
		} {
			assert.Regexp(t, sample, metrics)
		}
		assert.NotContains(t, metrics+daemon.Log(), "SECRET")
	})
}

func TestCustomKeyExample(t *testing.T) {
	t.Parallel()
	l := newLedger(t, storetest.SQLite.URL(t), 0, rig.Settings{"UseKeyAsIt": "true"})
	l.Binary = rig.Build(t, "examples/customkey")
	l.send(sent("payment", compose.Text("PAY0000012345 EUR 99.50")), event("A-1"))
	l.Run("run", "--once")
	require.Equal(t, tally{Poison: 1, DeadLetter: 1}, l.audit())
	assert.Equal(t, "0000012345", rig.One[row](l.Program, "list", "--state", "poison").Key)
	assert.Contains(t, fmt.Sprint(rig.One[row](l.Program, "list", "--state", "dead-letter")), "not a payment record")
}

func TestTLSSettingsAndTokenReachMQCONNX(t *testing.T) {
	t.Parallel()
	tokenFile, repository := writeFile(t, []byte("first.token\n")), writeFile(t, nil)
	l := newLedger(t, storetest.SQLite.URL(t), 0, rig.Settings{
		"Schedule": often, "TokenFile": tokenFile,
		"Tls": fmt.Sprintf("{CipherSpec: ANY_TLS12_OR_HIGHER, PeerName: CN=QM1, CertificateLabel: boqd, KeyRepository: %q, KeyRepositoryPasswordFile: %q}",
			repository, writeFile(t, []byte("open sesame\n"))),
	})
	want := mqi.ConnectOptions{
		QueueManager: rig.Manager, Channel: l.Settings["Channel"], ConnectionName: l.Settings["ConnectionInfo"], ApplName: "boqd", Token: "first.token",
		CipherSpec: "ANY_TLS12_OR_HIGHER", PeerName: "CN=QM1", CertificateLabel: "boqd", KeyRepository: repository, KeyRepositoryPassword: "open sesame",
	}
	l.MQ.Configure(sim.ManagerSpec{Token: want.Token})
	l.send(event("A-1"))
	daemon := l.Daemon()
	rig.Await(t, "its pass has ended", func() bool { return len(daemon.Logged("pass")) > 0 })
	assert.Equal(t, want, l.MQ.LastConnect())

	want.Token = "second.token"
	require.NoError(t, os.WriteFile(tokenFile, []byte(want.Token), 0o600))
	l.MQ.Configure(sim.ManagerSpec{Token: want.Token})
	l.MQ.CutAll()
	l.send(event("A-2"))
	l.failUntilParked()
	assert.Equal(t, want, l.MQ.LastConnect())
	daemon.Stop()
	assert.Equal(t, tally{Poison: 2}, l.audit())
	assert.NotRegexp(t, `\.token|sesame`, daemon.Log())
}
