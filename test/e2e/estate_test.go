//go:build ibmmq && !containers

package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/mq/sim"
	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

// newEstate returns a ledger for each of some queues, all of which one program serves.
func newEstate(t *testing.T, databaseURL string, queues, retries int, settings rig.Settings) (ledgers []*ledger) {
	shared := newLedger(t, databaseURL, retries, settings)
	var items []string
	for n := range queues {
		l := *shared
		l.boq, l.req, l.accounts = fmt.Sprintf("Q%d.BOQ", n), fmt.Sprintf("Q%d.REQ", n), map[string]*account{}
		l.MQ.Define(l.boq, sim.QueueSpec{})
		l.MQ.Define(l.req, sim.QueueSpec{})
		items = append(items, "{BackoutQueueName: "+l.boq+"}")
		ledgers = append(ledgers, &l)
	}
	delete(shared.Settings, "BackoutQueueName")
	delete(shared.Settings, "QueueName")
	shared.Settings["Queues"] = "[" + strings.Join(items, ", ") + "]"
	return ledgers
}

// Each round sends twins and lone messages to every queue, replays what is parked, and kills a replica at some commit.
func TestCrashOfTwoReplicasOnSeveralQueues(t *testing.T) {
	t.Parallel()
	for _, engine := range []storetest.Engine{storetest.SQLite, storetest.PgBouncer} {
		t.Run(string(engine), func(t *testing.T) {
			t.Parallel()
			const rounds, perRound = 24, 4
			random := rand.New(rand.NewPCG(1, 2))
			ledgers := newEstate(t, engine.URL(t), 4, 1, rig.Settings{"Schedule": often, "BrowseBatchSize": "3"})
			all := ledgers[0]
			createDatabase(all.Program)
			replicas := []*rig.Daemon{all.Daemon(), all.Daemon()}
			failEverything := func() (left int) {
				for _, l := range ledgers {
					l.backOut(l.receive()...)
					left += len(l.MQ.Messages(l.boq)) + len(l.MQ.Messages(l.req))
				}
				return left
			}
			for round := range rounds {
				victim, nth, isAfter := round%2, 1+random.Int32N(6), random.IntN(2) == 0
				var commits atomic.Int32
				var killed atomic.Bool
				doomed := replicas[victim]
				kill := func() {
					doomed.Kill()
					killed.Store(true)
				}
				all.MQ.Intercept(func(call sim.Call) sim.Fault {
					switch {
					case call.Verb != "MQCMIT" || commits.Add(1) != nth:
						return sim.Fault{}
					case isAfter:
						return sim.Fault{After: kill}
					}
					kill()
					return sim.Fault{Cut: sim.CutBefore}
				})
				for _, l := range ledgers {
					twin := event(fmt.Sprint(l.boq, " twin ", round))
					l.send(twin, event(fmt.Sprint(l.boq, " lone ", round)), twin, keyless(fmt.Sprint(l.boq, " keyless ", round)))
				}
				if round%3 == 2 {
					_ = all.Start("replay", "--all", "--state", "poison").Wait() // nothing may be eligible
				}
				rig.Await(t, "a replica is killed", func() bool { failEverything(); return killed.Load() })
				// A cut may have hit the survivor, which would sit out its pause.
				replicas[1-victim].Kill()
				replicas = []*rig.Daemon{all.Daemon(), all.Daemon()}
			}
			all.MQ.Intercept(nil)
			replicas[0].Kill()
			rig.Await(t, "the last replica has parked everything", func() bool {
				live := count(t, all.db, "job WHERE finished_at = 0")
				return failEverything() == 0 && live == 0 && all.unsettled() == 0
			})
			replicas[1].Stop()
			for _, l := range ledgers {
				assert.Equal(t, tally{Poison: rounds * (perRound - 1), DeadLetter: rounds}, l.audit(), l.boq)
			}
			assert.Positive(t, count(t, all.db, "job WHERE succeeded > 0"))
		})
	}
}

func TestContainersGetByOnFewerConnectionsThanTheyWouldUse(t *testing.T) {
	t.Parallel()
	const containers = 8
	ledgers := newEstate(t, storetest.Limited(t, containers+3), containers, 1, rig.Settings{"Schedule": "@every 3s"})
	all := ledgers[0]
	var daemons []*rig.Daemon
	for _, l := range ledgers {
		l.send(event(l.boq))
		daemons = append(daemons, l.With(rig.Settings{"Queues": "[{BackoutQueueName: " + l.boq + "}]"}).Daemon())
	}
	for _, daemon := range daemons {
		rig.Await(t, "it is ready", func() bool {
			status, _ := daemon.Get("/readyz")
			return status == http.StatusOK
		})
	}
	for _, l := range ledgers {
		l.failUntilParked()
	}
	assert.Len(t, rig.JSON[row](all.Program, "list"), containers)
}

func TestAHangUpReloadsAndDoesNotKill(t *testing.T) {
	t.Parallel()
	l := newLedger(t, storetest.SQLite.URL(t), 3, rig.Settings{"Schedule": often})
	daemon := l.Daemon()
	rig.Await(t, "a pass has run", func() bool { return l.MQ.Counts().Browses > 2 })
	file := l.ConfigFile()
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(file, slices.Concat(text, []byte("  Rules: [{Name: all, Action: park}]\n")), 0o600))
	daemon.Signal(syscall.SIGHUP)
	rig.Await(t, "the reload is audited", func() bool { return strings.Contains(l.Run("audit"), "settings.reloaded") })

	l.retries = 0
	l.send(event("A-1"))
	l.failUntilParked()
	daemon.Stop()
	assert.Equal(t, tally{Poison: 1}, l.audit())
	assert.Equal(t, 1, count(t, l.db, "parked WHERE rule = 'all'"))
}
