package daemon_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/message/messagetest"
	"boqd/internal/mq/sim"
	"boqd/internal/store"
)

// configure writes the settings file: the connection, and then some lines at the top level.
func (s *site) configure(lines ...string) {
	if s.file == "" {
		s.file = filepath.Join(s.t.TempDir(), "boqd.yaml")
	}
	require.NoError(s.t, os.WriteFile(s.file, s.settingsText(lines...), 0o600))
}

func (s *site) settingsText(lines ...string) []byte {
	connection := []string{"QueueManagerName: QM1", "Channel: APP", "ConnectionInfo: 127.0.0.1(1414)", "DatabaseUrl: " + s.settings.DatabaseURL.Reveal()}
	return []byte("IbmMQReprocessing:\n  " + strings.Join(append(connection, lines...), "\n  ") + "\n")
}

// defineQueues gives each of some new queues one message, and returns their items for Queues.
func defineQueues(qm *sim.QueueManager, prefix string, count int, overrides string) (items string) {
	for n := range count {
		name := fmt.Sprint(prefix, n)
		qm.Define(name+".REQ", sim.QueueSpec{})
		qm.Define(name+".BOQ", sim.QueueSpec{})
		qm.Add(name+".BOQ", messagetest.Event("2027-01-02", name))
		items += fmt.Sprintf("\n    - {BackoutQueueName: %s.BOQ, %s}", name, overrides)
	}
	return items
}

// bounceEach backs out what each queue's consumer has been sent, and returns how many were sent their own message.
func bounceEach(qm *sim.QueueManager, prefix string, count int) (served int) {
	for n := range count {
		name := fmt.Sprint(prefix, n)
		delivered := qm.Drain(name + ".REQ")
		if len(delivered) == 1 && strings.Contains(string(delivered[0].Data), ">"+name+"<") {
			served++
		}
		for _, m := range delivered {
			qm.Add(name+".BOQ", m)
		}
	}
	return served
}

func (s *site) status(queue string) store.QueueStatus {
	db := s.store()
	q, err := db.FindQueue(s.t.Context(), queue)
	require.NoError(s.t, err)
	status, err := db.Status(s.t.Context(), q.QueueID)
	require.NoError(s.t, err)
	return status
}

func TestManyQueuesShareAFewConnections(t *testing.T) {
	for name, managers := range map[string]int{"one queue manager": 1, "twenty": 20} {
		t.Run(name, func(t *testing.T) {
			atSite(t, func(t *testing.T, s *site) {
				const queues = 60
				s.others = map[string]*sim.QueueManager{}
				items := ""
				for n := range managers {
					qm := sim.New(fmt.Sprint("M", n))
					qm.SetLatency(time.Millisecond, 0)
					s.others[fmt.Sprint("M", n)] = qm
					items += defineQueues(qm, "Q", queues/managers, fmt.Sprintf("QueueManagerName: M%d, ConnectionInfo: host%[1]d(1414)", n))
				}
				s.configure("Queues:" + items)
				stop := s.start(nil)
				for minute := range 2 {
					s.until(time.Duration(minute)*time.Minute + 10*time.Second)
					served := 0
					for _, qm := range s.others {
						served += bounceEach(qm, "Q", queues/managers)
					}
					assert.Equal(t, queues, served)
				}
				assert.Zero(t, s.logged("blocked"))
				stop()
				assert.LessOrEqual(t, s.mostOpen, 32)
				assert.Zero(t, s.open)
			})
		})
	}
}

func TestQueuesInTroubleDelayNoOther(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		silent := sim.New("QM2")
		s.others = map[string]*sim.QueueManager{"QM2": silent}
		s.configure("Queues:" + defineQueues(s.qm, "HUNG", 6, "") + defineQueues(s.qm, "MISSING", 5, "") +
			defineQueues(silent, "FAR", 20, "QueueManagerName: QM2, ConnectionInfo: far(1414)") +
			defineQueues(s.qm, "DEEP", 5, "MaxRetriesPerSecond: 1") + defineQueues(s.qm, "GOOD", 30, ""))
		for n := range 5 {
			s.qm.Delete(fmt.Sprintf("MISSING%d.BOQ", n))
			for order := range 200 {
				s.qm.Add(fmt.Sprintf("DEEP%d.BOQ", n), messagetest.Event("2027-01-02", fmt.Sprint(order)))
			}
		}
		release := make(chan struct{})
		silent.Intercept(func(sim.Call) sim.Fault { <-release; return sim.Fault{} })
		s.qm.Intercept(func(call sim.Call) sim.Fault {
			if strings.HasPrefix(call.Queue, "HUNG") {
				<-release
			}
			return sim.Fault{}
		})
		listener := newPipeListener()
		s.start(listener)
		defer close(release)
		for minute := range 3 {
			s.until(time.Duration(minute)*time.Minute + 10*time.Second)
			assert.Equal(t, 30, bounceEach(s.qm, "GOOD", 30))
		}
		for queue, want := range map[string]store.QueueState{"HUNG0.BOQ": store.Blocked, "MISSING0.BOQ": store.Blocked, "GOOD0.BOQ": store.Idle} {
			assert.Equal(t, want, s.status(queue).State, queue)
		}
		status, body := listener.get(t, "/healthz")
		assert.Equal(t, http.StatusOK, status, "a restart would interrupt the rest")
		assert.Contains(t, body, "has not returned")
	})
}

func TestOneRefusalOfCredentialsAnswersForAllTheirQueues(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		s.qm.Configure(sim.ManagerSpec{User: "app", Password: "right"})
		s.configure("User: app", "Password: wrong", "Queues:"+defineQueues(s.qm, "Q", 30, ""))
		s.start(nil)
		s.until(6 * time.Minute)
		assert.Equal(t, []time.Duration{0, 5 * time.Minute}, s.connects)
		assert.Equal(t, store.Blocked, s.status("Q29.BOQ").State)
	})
}

func TestReplicasShareTheQueuesAndTakeOverFromOneThatStops(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		s.qm.SetLatency(time.Millisecond, 0)
		s.configure("RetryCount: 10", "Queues:"+defineQueues(s.qm, "Q", 30, ""))
		listeners := []*pipeListener{newPipeListener(), newPipeListener()}
		stopFirst := s.start(listeners[0])
		s.start(listeners[1])
		for minute := range 4 {
			s.until(time.Duration(minute)*time.Minute + 20*time.Second)
			assert.Equal(t, 30, bounceEach(s.qm, "Q", 30), "each has one pass in minute %d", minute)
			if minute != 2 {
				continue
			}
			for _, listener := range listeners {
				_, metrics := listener.get(t, "/metrics")
				assert.Regexp(t, `boqd_messages_total\{outcome="retried".*\} [1-9]`, metrics, "it had no share")
			}
			stopFirst()
		}
		assert.Zero(t, s.logged("msg=blocked"))
	})
}

func TestOnceServesEveryQueueThatItCan(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		s.configure("Queues:" + defineQueues(s.qm, "Q", 10, ""))
		s.qm.Delete("Q3.BOQ")
		plans, err := s.daemon().Plan(t.Context())
		assert.ErrorContains(t, err, "Q3.BOQ@QM1: Queue Q3.BOQ does not exist")
		assert.Len(t, plans, 9)

		passes, err := s.daemon().Once(t.Context())
		assert.ErrorContains(t, err, "Q3.BOQ@QM1: Queue Q3.BOQ does not exist")
		assert.Len(t, passes, 9)
		assert.Equal(t, 9, bounceEach(s.qm, "Q", 10))
	})
}
