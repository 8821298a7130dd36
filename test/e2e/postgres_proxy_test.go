//go:build ibmmq && !containers

package e2e

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"boqd/test/rig"
)

// postgresProxy stands between boqd and the test's PostgreSQL. It sees commits, and can play a server that is down.
type postgresProxy struct {
	commits
	url, server string

	mu   sync.Mutex
	up   context.Context // ends with an outage
	down context.CancelFunc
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
}

func (p *postgresProxy) relay(client net.Conn) {
	defer client.Close()
	p.mu.Lock()
	up := p.up
	p.mu.Unlock()
	server, err := new(net.Dialer).DialContext(up, "tcp", p.server)
	if err != nil {
		return
	}
	hangUp := func() { client.Close(); server.Close() }
	defer context.AfterFunc(up, hangUp)()

	var committing atomic.Bool
	var replies sync.WaitGroup
	replies.Go(func() {
		defer hangUp()
		for reply := make([]byte, 32<<10); ; {
			n, err := server.Read(reply)
			if err != nil || committing.Swap(false) && !p.reach(after) {
				return
			}
			if _, err := client.Write(reply[:n]); err != nil {
				return
			}
		}
	})
	defer replies.Wait()
	defer hangUp()
	requests, forward := bufio.NewReader(client), bufio.NewWriter(server)
	for typeBytes := 0; ; typeBytes = 1 { // the first message has no type
		request, err := readPostgresMessage(requests, typeBytes)
		if err != nil {
			return
		}
		if request[0] == 'Q' && bytes.EqualFold(request[5:], []byte("commit\x00")) {
			if !p.reach(before) {
				return
			}
			committing.Store(true)
		}
		if _, err := forward.Write(request); err != nil || requests.Buffered() == 0 && forward.Flush() != nil {
			return
		}
	}
}

func readPostgresMessage(r *bufio.Reader, typeBytes int) ([]byte, error) {
	header, err := r.Peek(typeBytes + 4)
	if err != nil {
		return nil, err
	}
	whole := make([]byte, typeBytes+int(binary.BigEndian.Uint32(header[typeBytes:])))
	_, err = io.ReadFull(r, whole)
	return whole, err
}
