package contract

import (
	"fmt"
	"sync/atomic"
	"testing"

	"boqd/internal/message"
	"boqd/internal/mq/mqi"
	"boqd/internal/mq/sim"

	"github.com/stretchr/testify/require"
)

// backend is a queue manager and its administrator. The simulator's specs describe a real one as well.
type backend interface {
	connect() (mqi.Conn, error)
	define(name string, spec sim.QueueSpec)
	configure(spec sim.ManagerSpec)
	cutAll()
	// strandable returns a connection, a function that silently takes its network away,
	// and one after which the queue manager is bound to notice.
	strandable() (c mqi.Conn, strand, notice func())
}

// Files with build tags add theirs.
var backends = map[string]func(*testing.T) backend{
	"memory": func(t *testing.T) backend {
		qm := sim.New("QM1")
		return simulated{t, qm, qm.Connect, mqi.ConnectOptions{QueueManager: "QM1"}}
	},
}

type simulated struct {
	t       testing.TB
	qm      *sim.QueueManager
	dial    mqi.Connect
	options mqi.ConnectOptions
}

func (s simulated) connect() (mqi.Conn, error)             { return s.dial(s.options) }
func (s simulated) define(name string, spec sim.QueueSpec) { s.qm.Define(name, spec) }
func (s simulated) configure(spec sim.ManagerSpec)         { s.qm.Configure(spec) }
func (s simulated) cutAll()                                { s.qm.CutAll() }

func (s simulated) strandable() (mqi.Conn, func(), func()) {
	c, err := s.connect()
	require.NoError(s.t, err)
	return c, func() { s.qm.KeepOrphans(true); s.qm.CutAll() }, s.qm.ReleaseOrphans
}

// env is one test on one backend.
type env struct {
	*testing.T
	*require.Assertions
	backend
}

func each(t *testing.T, test func(env)) {
	for name, start := range backends {
		t.Run(name, func(t *testing.T) { test(env{t, require.New(t), start(t)}) })
	}
}

var queues atomic.Int32

// queue defines a new queue that holds text messages with the given bodies.
func (e env) queue(spec sim.QueueSpec, bodies ...string) string {
	name := fmt.Sprintf("DEV.CONTRACT.%d", queues.Add(1))
	e.define(name, spec)
	for _, body := range bodies {
		e.send(name, text(body))
	}
	return name
}

func text(body string) message.Message {
	return message.Message{Descriptor: message.NewDescriptor(), Data: []byte(body)}
}

// send puts a message with its context, on a connection of its own.
func (e env) send(queue string, m message.Message) {
	c := e.client()
	e.NoError(c.put(c.open(queue, mqi.OpenOutput|mqi.OpenSetAllContext), mqi.PutNoSyncpoint|mqi.PutSetAllContext, m))
	e.NoError(c.Disconnect())
}

// browse returns what another program would see on the queue.
func (e env) browse(queue string) (messages []message.Message) {
	c := e.client()
	h := c.open(queue, mqi.OpenBrowse)
	for {
		got, err := c.try(h, mqi.GetRequest{Options: mqi.GetBrowseNext})
		if err != nil {
			e.fails(mqi.NoMsgAvailable, err)
			e.NoError(c.Disconnect())
			return messages
		}
		messages = append(messages, got.Message)
	}
}

func (e env) holds(queue string, bodies ...string) {
	e.Helper()
	var found []string
	for _, m := range e.browse(queue) {
		found = append(found, string(m.Data))
	}
	e.Equal(bodies, found)
}

func (e env) fails(reason mqi.Reason, err error) {
	e.Helper()
	e.Equal(reason, mqi.ReasonOf(err), "got %v", err)
	e.False(mqi.IsWarning(err), "a failure, not a warning")
}

func (e env) warns(reason mqi.Reason, err error) {
	e.Helper()
	e.Equal(reason, mqi.ReasonOf(err), "got %v", err)
	e.True(mqi.IsWarning(err), "a warning, not a failure")
}

func errorOf[T any](_ T, err error) error { return err }

// client is a connection whose helpers fail the test on an error.
type client struct {
	mqi.Conn
	e env
}

func (e env) client() client {
	c, err := e.connect()
	e.NoError(err)
	e.Cleanup(func() { _, _ = c.Back(), c.Disconnect() })
	return client{c, e}
}

func (c client) open(queue string, options mqi.OpenOptions) mqi.Handle {
	c.e.Helper()
	h, err := c.Open(mqi.Object{Queue: queue}, options)
	c.e.NoError(err)
	return h
}

type received struct {
	message.Message
	token mqi.Token
}

func (r received) body() string { return string(r.Data) }

func (c client) try(h mqi.Handle, request mqi.GetRequest) (received, error) {
	buffer := make([]byte, 2048)
	got, err := c.Get(h, request, buffer)
	return received{message.Message{Descriptor: got.Descriptor, Data: buffer[:min(got.Length, len(buffer))]}, got.Token}, err
}

func (c client) get(h mqi.Handle, options mqi.GetOptions) received {
	c.e.Helper()
	got, err := c.try(h, mqi.GetRequest{Options: options})
	c.e.NoError(err)
	return got
}

// put waits for the outcome unless the options say otherwise.
func (c client) put(h mqi.Handle, options mqi.PutOptions, m message.Message) error {
	if options&mqi.PutAsyncResponse == 0 {
		options |= mqi.PutSyncResponse
	}
	return c.Put(h, mqi.PutRequest{Options: options}, m)
}

func (c client) depth(queue string) int {
	attributes, err := c.Inquire(c.open(queue, mqi.OpenInquire), mqi.CurrentDepth)
	c.e.NoError(err)
	return attributes.Numbers[mqi.CurrentDepth]
}
