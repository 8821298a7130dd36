//go:build ibmmq && !containers

package bench

import (
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"boqd/internal/mq/sim"
	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

// estate is a site with many quiet queues, on a queue manager with a LAN's latency.
type estate struct {
	site
	queues int

	mu                    sync.Mutex
	mqConnections, mostMQ int
	mostDatabase          int
}

func newEstate(b *testing.B, databaseURL string, queues int) *estate {
	e := &estate{site: site{rig.New(b, databaseURL, nil), b}, queues: queues}
	b.ReportMetric(0, "ns/op")
	delete(e.Settings, "BackoutQueueName")
	delete(e.Settings, "QueueName")
	for n := range queues {
		e.MQ.Define(fmt.Sprintf("Q%d.BOQ", n), sim.QueueSpec{MaxDepth: 10_000_000})
		e.MQ.Define(fmt.Sprintf("Q%d.REQ", n), sim.QueueSpec{MaxDepth: 10_000_000})
	}
	e.MQ.SetLatency(500*time.Microsecond, 2*time.Millisecond)
	e.MQ.Intercept(func(call sim.Call) sim.Fault {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.mqConnections += map[string]int{"MQCONNX": 1, "MQDISC": -1}[call.Verb]
		e.mostMQ = max(e.mostMQ, e.mqConnections)
		return sim.Fault{}
	})
	return e
}

// serving is the program for the queues from first up to end.
func (e *estate) serving(first, end int) rig.Program {
	var items []string
	for n := first; n < end; n++ {
		items = append(items, fmt.Sprintf("{BackoutQueueName: Q%d.BOQ}", n))
	}
	return e.With(rig.Settings{"Queues": "[" + strings.Join(items, ", ") + "]"})
}

func (e *estate) awaitReady(daemons ...*rig.Daemon) {
	for _, daemon := range daemons {
		rig.Await(e.b, "it is ready", func() bool {
			status, _ := daemon.Get("/readyz")
			return status == http.StatusOK
		})
	}
}

// tick gives each queue a message, and returns how long after the next minute the last of them was retried.
func (e *estate) tick(round int, database *sql.DB) time.Duration {
	tick := time.Now().Add(2 * time.Second).Truncate(time.Minute).Add(time.Minute)
	time.Sleep(time.Until(tick) - time.Second)
	for n := range e.queues {
		e.MQ.Add(fmt.Sprintf("Q%d.BOQ", n), event(round*e.queues+n))
	}
	served := 0
	rig.Await(e.b, "each queue has had its pass", func() bool {
		e.mostDatabase = max(e.mostDatabase, e.databaseConnections(database))
		for served < e.queues && len(e.MQ.Drain(fmt.Sprintf("Q%d.REQ", served))) > 0 {
			served++
		}
		return served == e.queues
	})
	return time.Since(tick)
}

func (e *estate) databaseConnections(database *sql.DB) (connections int) {
	if database != nil {
		name := e.Settings["DatabaseUrl"]
		require.NoError(e.b, database.QueryRow(
			`SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend' AND strpos($1, '/' || datname || '?') > 0`, name).Scan(&connections))
	}
	return connections
}

// observer is a connection to another database of the same server, so that it does not count.
func observer(b *testing.B, engine storetest.Engine) *sql.DB {
	if engine == storetest.SQLite {
		return nil
	}
	database := storetest.SQL(b, engine.URL(b))
	database.SetMaxIdleConns(1)
	return database
}

// cpuTime is what a process has used so far.
func cpuTime(b *testing.B, process *rig.Daemon) time.Duration {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", process.PID()))
	require.NoError(b, err)
	var sum time.Duration
	for _, field := range strings.Fields(string(stat))[13:15] {
		hundredths, err := strconv.Atoi(field)
		require.NoError(b, err)
		sum += time.Duration(hundredths) * 10 * time.Millisecond
	}
	return sum
}

// BenchmarkEstate runs one process over many quiet queues, and measures its second minute.
func BenchmarkEstate(b *testing.B) {
	onEach(b, []int{20, 200}, func(b *testing.B, engine storetest.Engine, queues int) {
		e, database := newEstate(b, engine.URL(b), queues), observer(b, engine)
		started := time.Now()
		daemon := e.serving(0, queues).Daemon()
		e.awaitReady(daemon)
		b.ReportMetric(time.Since(started).Seconds(), "s-to-ready")
		e.tick(0, database)
		used := cpuTime(b, daemon)
		b.ReportMetric(e.tick(1, database).Seconds(), "s-to-last-pass")
		b.ReportMetric((cpuTime(b, daemon) - used).Seconds(), "cpu-s/minute")
		b.ReportMetric(e.percentile95(daemon, "/dashboard"), "overview-ms")
		b.ReportMetric(e.percentile95(daemon, "/metrics"), "metrics-ms")
		daemon.Stop()
		require.Empty(b, daemon.Logged("blocked"))
		b.ReportMetric(float64(daemon.PeakMemory())/1e6, "peak-MB")
		b.ReportMetric(float64(e.mostMQ), "mq-connections")
		b.ReportMetric(float64(e.mostDatabase), "database-connections")
	})
}

// BenchmarkContainers runs a process for each queue, on the connections that a stock PostgreSQL gives an ordinary user.
func BenchmarkContainers(b *testing.B) {
	const containers, stockConnections = 60, 97
	e, database := newEstate(b, storetest.Limited(b, stockConnections), containers), observer(b, storetest.Postgres)
	started := time.Now()
	var daemons []*rig.Daemon
	for n := range containers {
		daemons = append(daemons, e.serving(n, n+1).Daemon())
	}
	e.awaitReady(daemons...)
	b.ReportMetric(time.Since(started).Seconds(), "s-to-ready")
	b.ReportMetric(e.tick(0, database).Seconds(), "s-to-last-pass")
	b.ReportMetric(e.time(e.serving(0, containers), "status").seconds, "s-for-status")
	b.ReportMetric(float64(e.mostDatabase), "database-connections")
	time.Sleep(5 * time.Second)
	b.ReportMetric(float64(e.databaseConnections(database)), "idle-connections")
	for _, daemon := range daemons {
		require.Empty(b, daemon.Logged("blocked"))
	}
}
