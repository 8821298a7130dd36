//go:build ibmmq

package rig

import (
	"io"
	"net/http"
	"strings"

	"github.com/stretchr/testify/require"
)

// Daemon is a running boqd run.
type Daemon struct {
	*Process
	URL string // of its web server, with no path
}

// LogLine is a line of a daemon's log.
type LogLine struct{ Level, Msg, Part, Cause, Detail, Dashboard string }

// Daemon starts boqd run and waits until it serves. A test that fails shows its log.
func (p Program) Daemon() *Daemon {
	p.T.Helper()
	d := &Daemon{Process: p.Start("run", "--json")}
	p.T.Cleanup(func() {
		if p.T.Failed() {
			p.T.Logf("log of process %d:\n%s", d.PID(), d.Log())
		}
	})
	Await(p.T, "the daemon serves", func() bool {
		require.True(p.T, d.Running(), "the daemon has ended")
		return len(d.Logged("serving")) > 0
	})
	d.URL = strings.TrimSuffix(d.Logged("serving")[0].Dashboard, "/dashboard")
	return d
}

// Logged returns the lines so far that have the given message.
func (d *Daemon) Logged(message string) (found []LogLine) {
	d.t.Helper()
	log := d.Log()
	for _, line := range Decode[LogLine](d.t, log[:strings.LastIndex(log, "\n")+1]) {
		if line.Msg == message {
			found = append(found, line)
		}
	}
	return found
}

// Get fetches a path.
func (d *Daemon) Get(path string) (status int, body string) {
	d.t.Helper()
	return d.read(client.Get(d.URL + path))
}

// Post sends content to a path, and follows any redirect.
func (d *Daemon) Post(path, contentType, content string) (status int, body string) {
	d.t.Helper()
	return d.read(client.Post(d.URL+path, contentType, strings.NewReader(content)))
}

var client = http.Client{Timeout: patience}

func (d *Daemon) read(response *http.Response, err error) (int, string) {
	d.t.Helper()
	require.NoError(d.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(d.t, err)
	return response.StatusCode, string(body)
}
