package daemon_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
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
	file     string // if set, the daemon reads its settings there
	hangUps  chan os.Signal

	mu             sync.Mutex
	log            bytes.Buffer
	connects       []time.Duration
	others         map[string]*sim.QueueManager
	open, mostOpen int
}

func atSite(t *testing.T, test func(*testing.T, *site)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := &site{t: t, qm: sim.New("QM1"), settings: config.Defaults(), started: time.Now(), hangUps: make(chan os.Signal)}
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
	options := daemon.Options{Logger: slog.New(slog.NewTextHandler(s, nil)), Connect: s.connect, Reload: s.hangUps}
	err := s.settings.Validate()
	options.Settings = s.settings
	if s.file != "" {
		options.Load = func() (config.Settings, error) { return config.Load(config.Source{File: s.file}) }
		options.Settings, err = options.Load()
	}
	require.NoError(s.t, err)
	d, err := daemon.New(options)
	require.NoError(s.t, err)
	return d
}

// connect reaches the queue manager of the name that is asked for, and counts the connections that are open.
func (s *site) connect(o mqi.ConnectOptions) (mqi.Conn, error) {
	s.mu.Lock()
	s.connects = append(s.connects, time.Since(s.started))
	qm := cmp.Or(s.others[o.QueueManager], s.qm)
	s.mu.Unlock()
	conn, err := qm.Connect(o)
	if err != nil {
		return nil, err
	}
	s.countOpen(1)
	return countedConn{conn, s}, nil
}

func (s *site) countOpen(change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open += change
	s.mostOpen = max(s.mostOpen, s.open)
}

type countedConn struct {
	mqi.Conn
	site *site
}

func (c countedConn) Disconnect() error {
	defer c.site.countOpen(-1)
	return c.Conn.Disconnect()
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
	return l.getWithToken(t, path, "")
}

func (l *pipeListener) getWithToken(t *testing.T, path, token string) (status int, body string) {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) {
		ours, theirs := net.Pipe()
		l.conns <- theirs
		return ours, nil
	}}}
	request, err := http.NewRequest(http.MethodGet, "http://"+l.Addr().String()+path, nil)
	require.NoError(t, err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := client.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(text)
}
