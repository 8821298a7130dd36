package daemon_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/config"
	"boqd/internal/daemon"
	"boqd/internal/message/messagetest"
	"boqd/internal/mq/mqi"
	"boqd/internal/mq/sim"
	"boqd/internal/store"
	"boqd/internal/store/storetest"
)

const (
	req = "ORDERS.REQ"
	boq = "ORDERS.BOQ"
)

// site runs real daemons on the clock of testing/synctest, which starts at midnight UTC and jumps when all is idle.
type site struct {
	t        *testing.T
	qm       *sim.QueueManager
	settings config.Settings
	started  time.Time

	mu       sync.Mutex
	log      bytes.Buffer
	connects []time.Duration
}

func atSite(t *testing.T, test func(*testing.T, *site)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := &site{t: t, qm: sim.New("QM1"), settings: config.Defaults(), started: time.Now()}
		s.settings.QueueManagerName, s.settings.Channel, s.settings.ConnectionInfo, s.settings.BackoutQueueName = "QM1", "APP", "127.0.0.1(1414)", boq
		s.settings.DatabaseURL = config.Secret(storetest.SQLite.URL(t))
		s.qm.Define(req, sim.QueueSpec{})
		s.qm.Define(boq, sim.QueueSpec{})
		test(t, s)
	})
}

func (s *site) Write(line []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Write(line)
}

func (s *site) logged(text string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Count(s.log.String(), text)
}

func (s *site) daemon() *daemon.Daemon {
	require.NoError(s.t, s.settings.Validate())
	d, err := daemon.New(daemon.Options{Settings: s.settings, Logger: slog.New(slog.NewTextHandler(s, nil)), Connect: func(o mqi.ConnectOptions) (mqi.Conn, error) {
		s.mu.Lock()
		s.connects = append(s.connects, time.Since(s.started))
		s.mu.Unlock()
		return s.qm.Connect(o)
	}})
	require.NoError(s.t, err)
	return d
}

// start returns a function that stops the daemon; the end of the test does too.
func (s *site) start(listener net.Listener) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	d, done := s.daemon(), make(chan error)
	go func() { done <- d.Run(ctx, listener) }()
	stop = sync.OnceFunc(func() {
		cancel()
		assert.NoError(s.t, <-done)
	})
	s.t.Cleanup(stop)
	synctest.Wait()
	return stop
}

// until moves the clock on to a time since the test began.
func (s *site) until(d time.Duration) {
	time.Sleep(time.Until(s.started.Add(d)))
	synctest.Wait()
}

func (s *site) add(count int) {
	for n := range count {
		s.qm.Add(boq, messagetest.Event("2027-01-02", fmt.Sprint("A-", n)))
	}
}

func (s *site) bounce() (delivered int) {
	for _, m := range s.qm.Drain(req) {
		s.qm.Add(boq, m)
		delivered++
	}
	return delivered
}

func (s *site) store() *store.Store { return storetest.Open(s.t, s.settings.DatabaseURL.Reveal()) }

func TestANinetySecondDelayOnTheMinuteSchedule(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		s.settings.SleepDurationBetweenRetries = 90
		s.add(1)
		s.start(nil)
		for retry, at := range []time.Duration{2 * time.Minute, 4 * time.Minute} {
			s.until(at - time.Millisecond)
			assert.Equal(t, []int{retry, retry}, []int{s.qm.Counts().Gets, s.qm.Counts().Puts}, "nothing touches it while it waits")
			s.until(at)
			assert.Equal(t, 1, s.bounce())
		}
	})
}

func TestReconnectionSlowsDownAndIsLoggedOnce(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		s.add(1)
		s.qm.Stop()
		s.start(nil)
		s.until(170 * time.Second)
		seconds := func(n time.Duration) time.Duration { return n * time.Second }
		assert.Equal(t, []time.Duration{0, seconds(10), seconds(20), seconds(30), seconds(40), seconds(100), seconds(160)}, s.connects)
		assert.Equal(t, 1, s.logged("cannot be reached"))

		s.qm.Start()
		s.until(seconds(220))
		assert.Equal(t, 1, s.bounce(), "the pass that was missed is made at once, and only one")
		assert.Equal(t, 1, s.logged("recovered"))
	})
}

func TestRefusedCredentialsAreTriedEveryFiveMinutes(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		s.qm.Configure(sim.ManagerSpec{User: "app", Password: "right"})
		s.settings.User, s.settings.Password = "app", "wrong"
		s.start(nil)
		s.until(11 * time.Minute)
		assert.Equal(t, []time.Duration{0, 5 * time.Minute, 10 * time.Minute}, s.connects)
		assert.Zero(t, s.logged("wrong"))
	})
}

func TestInstancesMakeOnePassATickBetweenThem(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		s.settings.RetryCount = 100
		for n := range 3 {
			s.until(time.Duration(n) * 7 * time.Second)
			s.start(nil)
		}
		s.add(1)
		delivered := 0
		for second := 15; second < 200; second++ {
			s.until(time.Duration(second) * time.Second)
			delivered += s.bounce()
		}
		assert.Equal(t, 3, delivered)
		assert.Zero(t, s.logged("blocked"))
	})
}

func TestRatesAreKept(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		s.settings.MaxRetriesPerSecond = 2
		s.add(150)
		s.start(nil)
		s.until(9900 * time.Millisecond)
		assert.Equal(t, 20, s.qm.Depth(req))
		s.until(59900 * time.Millisecond)
		assert.Equal(t, 120, s.qm.Depth(req))
		s.until(100 * time.Second)
		assert.Len(t, s.qm.Drain(req), 150)

		db := s.store()
		queue := storetest.Queue(t, db, boq)
		for range 30 {
			storetest.Park(t, db, queue, store.Poison, "test", messagetest.Text("parked"))
		}
		jobs, err := db.CreateJobs(t.Context(), store.JobRequest{Kind: store.Replay, Options: store.JobOptions{Rate: 5}})
		require.NoError(t, err)
		s.until(102900 * time.Millisecond)
		assert.Equal(t, 15, s.qm.Depth(req), "it starts within half a second")
		assert.Zero(t, s.qm.OpenUnits())
		s.until(110 * time.Second)
		job, err := db.Job(t.Context(), jobs[0].ID)
		require.NoError(t, err)
		assert.Equal(t, store.Completed, job.State)
	})
}

func TestAnOperatorCanAskForAPass(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		s.start(nil)
		s.add(1)
		require.NoError(t, s.store().RequestPass(t.Context(), boq, store.Actor{}))
		s.until(time.Second)
		assert.Equal(t, 1, s.bounce())
		s.until(50 * time.Second)
		assert.Zero(t, s.bounce())
	})
}

func TestExpiryRunsAtItsHourAndMakesUpAMissedNight(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		var err error
		s.settings.ExpirySchedule, err = config.ParseSchedule("CRON_TZ=UTC 3 0 * * *")
		require.NoError(t, err)
		s.settings.OlderDeadLetterQueueExpirationDays = 1
		parkAndStop := func() {
			s.qm.Add(boq, messagetest.Text("no key"))
			s.start(nil)()
		}
		const night = 24*time.Hour + 3*time.Minute
		parkAndStop()
		s.until(4 * time.Minute)
		parkAndStop()

		s.until(night - time.Minute)
		stop := s.start(nil)
		s.until(night - time.Second)
		assert.Zero(t, s.logged("msg=expired"))
		s.until(night)
		assert.Equal(t, 1, s.logged("msg=expired"))
		stop()

		s.until(60 * time.Hour)
		s.start(nil)
		assert.Equal(t, 2, s.logged("msg=expired"))
	})
}

func TestAHungCallFailsHealthAndDoesNotDelayShutdown(t *testing.T) {
	atSite(t, func(t *testing.T, s *site) {
		s.add(1)
		release := make(chan struct{})
		s.qm.Intercept(func(call sim.Call) sim.Fault {
			if call.Verb == "MQCMIT" {
				<-release
			}
			return sim.Fault{}
		})
		listener := newPipeListener()
		stop := s.start(listener)
		s.until(59 * time.Second)
		status, _ := listener.get(t, "/healthz")
		assert.Equal(t, http.StatusOK, status)
		s.until(61 * time.Second)
		status, body := listener.get(t, "/healthz")
		assert.Equal(t, http.StatusServiceUnavailable, status)
		assert.Contains(t, body, "has not returned")
		status, _ = listener.get(t, "/readyz")
		assert.Equal(t, http.StatusOK, status)

		stop()
		assert.Less(t, time.Since(s.started), 71*time.Second)
		close(release)
		s.until(2 * time.Minute)
	})
}

// pipeListener serves HTTP without a socket, on which synctest's clock would stall.
type pipeListener struct {
	conns  chan net.Conn
	closed context.Context
	close  context.CancelFunc
}

func newPipeListener() *pipeListener {
	closed, closeIt := context.WithCancel(context.Background())
	return &pipeListener{make(chan net.Conn), closed, closeIt}
}

func (l *pipeListener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 8080} }
func (l *pipeListener) Close() error   { l.close(); return nil }

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed.Done():
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) get(t *testing.T, path string) (status int, body string) {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) {
		ours, theirs := net.Pipe()
		l.conns <- theirs
		return ours, nil
	}}}
	response, err := client.Get("http://" + l.Addr().String() + path)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(text)
}
