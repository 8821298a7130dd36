//go:build ibmmq && !containers

package e2e

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/url"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"boqd/test/rig"
)

// postgresProxy stands between boqd and the test's PostgreSQL. It sees commits, and can play a server that is down.
//
// Starting a session costs PostgreSQL more than a small pass does. So, as PgBouncer would, the proxy resets and reuses
// one that its client left outside a transaction. Any other is hung up on, as by the client's death.
type postgresProxy struct {
	commits
	url, server string

	mu   sync.Mutex
	up   context.Context // ends with an outage
	down context.CancelFunc
	idle []*postgresSession
}

func newPostgresProxy(t *testing.T, databaseURL string) *postgresProxy {
	address, err := url.Parse(databaseURL)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	p := &postgresProxy{server: net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "5432"))}
	query := address.Query()
	query.Set("sslmode", "disable")
	address.Host, address.RawQuery = listener.Addr().String(), query.Encode()
	p.url = address.String()
	p.start()

	var running sync.WaitGroup
	running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() { p.relay(client) })
		}
	})
	t.Cleanup(func() {
		listener.Close()
		p.stop()
		running.Wait()
	})
	return p
}

func (p *postgresProxy) watch(boqd rig.Program) rig.Program {
	return boqd.With(rig.Settings{"DatabaseUrl": p.url})
}

func (p *postgresProxy) start() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.up, p.down = context.WithCancel(context.Background())
}

// stop ends every connection, and every new one until start.
func (p *postgresProxy) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.down()
	p.idle = nil
}

// postgresSession is a connection to the server.
type postgresSession struct {
	net.Conn
	replies  *bufio.Reader
	greeting []byte // the answer to a login
	atRest   bool   // outside any request or transaction
}

func (p *postgresProxy) relay(client net.Conn) {
	defer client.Close()
	p.mu.Lock()
	up := p.up
	p.mu.Unlock()
	defer context.AfterFunc(up, func() { client.Close() })()

	const cancellation = 80877102 // could hit the session's next client
	requests := bufio.NewReader(client)
	startup, err := readPostgresMessage(requests, 0)
	if err != nil || binary.BigEndian.Uint32(startup[4:]) == cancellation {
		return
	}
	s, err := p.session(up)
	if err != nil {
		return
	}
	defer p.giveBack(up, s)
	reply := s.greeting
	if reply == nil {
		reply, err = s.exchange(startup)
	}
	for err == nil {
		if s.atRest && s.greeting == nil {
			s.greeting = reply[bytes.Index(reply, []byte("R\x00\x00\x00\x08\x00\x00\x00\x00")):] // from AuthenticationOk on
		}
		_, _ = client.Write(reply) // if it has gone, reading says so
		var request []byte
		if request, err = readPostgresRequest(requests); err != nil {
			return
		}
		commits := request[0] == 'Q' && bytes.EqualFold(request[5:], []byte("commit\x00"))
		if commits && !p.reach(before) {
			return
		}
		if reply, err = s.exchange(request); commits && err == nil && !p.reach(after) {
			return
		}
	}
}

func (p *postgresProxy) session(up context.Context) (*postgresSession, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) > 0 {
		s := p.idle[len(p.idle)-1]
		p.idle = p.idle[:len(p.idle)-1]
		return s, nil
	}
	conn, err := new(net.Dialer).DialContext(up, "tcp", p.server)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(up, func() { conn.Close() })
	return &postgresSession{Conn: conn, replies: bufio.NewReader(conn)}, nil
}

func (p *postgresProxy) giveBack(up context.Context, s *postgresSession) {
	if s.atRest {
		_, _ = s.exchange([]byte("Q\x00\x00\x00\x10DISCARD ALL\x00")) // a failure leaves it not at rest
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.atRest && up.Err() == nil {
		p.idle = append(p.idle, s)
	} else {
		s.Close()
	}
}

// exchange sends a request, and reads until the server waits for the next one or for a password.
func (s *postgresSession) exchange(request []byte) (reply []byte, err error) {
	const loggedIn, lastOfSASL = 0, 12
	s.atRest = false
	for _, err = s.Write(request); err == nil; {
		var m []byte
		if m, err = readPostgresMessage(s.replies, 1); err != nil {
			break
		}
		reply, s.atRest = append(reply, m...), m[0] == 'Z' && m[5] == 'I'
		if m[0] == 'Z' || m[0] == 'R' && m[8] != loggedIn && m[8] != lastOfSASL {
			break
		}
	}
	return reply, err
}

// readPostgresRequest reads up to a message that the server answers: a query, a sync or a password.
func readPostgresRequest(r *bufio.Reader) (request []byte, err error) {
	for {
		m, err := readPostgresMessage(r, 1)
		if err != nil {
			return nil, err
		}
		switch request = append(request, m...); m[0] {
		case 'Q', 'S', 'p':
			return request, nil
		case 'X':
			return nil, errors.New("the client has left")
		}
	}
}

// readPostgresMessage reads a type, which only the first message lacks, a length and content.
func readPostgresMessage(r *bufio.Reader, typeBytes int) ([]byte, error) {
	header, err := r.Peek(typeBytes + 4)
	if err != nil {
		return nil, err
	}
	whole := make([]byte, typeBytes+int(binary.BigEndian.Uint32(header[typeBytes:])))
	_, err = io.ReadFull(r, whole)
	return whole, err
}
