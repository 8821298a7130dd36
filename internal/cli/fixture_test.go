package cli

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"boqd/internal/key"
	"boqd/internal/message"
	"boqd/internal/message/messagetest"
	"boqd/internal/store"
	"boqd/internal/store/storetest"

	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) { storetest.Main(m) }

// console runs commands that are configured for A.BOQ, on a database that the test can also reach.
type console struct {
	t       *testing.T
	store   *store.Store
	queue   store.Queue
	environ []string
	stdin   string
	keys    key.Generator
}

func newConsole(t *testing.T, engine storetest.Engine) *console {
	url := engine.URL(t)
	c := &console{t: t, store: storetest.Open(t, url)}
	c.queue = storetest.Queue(t, c.store, "A.BOQ")
	c.set("QueueManagerName=QM1", "Channel=APP", "ConnectionInfo=localhost(1414)", "BackoutQueueName=A.BOQ", "DatabaseUrl="+url)
	return c
}

func (c *console) set(settings ...string) {
	for _, setting := range settings {
		c.environ = append(c.environ, "IbmMQReprocessing__"+setting)
	}
}

type outcome struct {
	status         int
	stdout, stderr string
}

func (c *console) run(args ...string) outcome {
	var stdout, stderr bytes.Buffer
	process := Process{Args: args, Environ: c.environ, Stdin: strings.NewReader(c.stdin), Stdout: &stdout, Stderr: &stderr}
	return outcome{Run(c.t.Context(), process, c.keys), stdout.String(), stderr.String()}
}

// ok runs a command that must succeed, and returns its output.
func (c *console) ok(args ...string) string {
	c.t.Helper()
	got := c.run(args...)
	require.Zero(c.t, got.status, got.stderr)
	return got.stdout
}

func (c *console) fails(cause string, args ...string) outcome {
	c.t.Helper()
	got := c.run(args...)
	require.Equal(c.t, 1, got.status, "%v", args)
	require.Contains(c.t, got.stderr, cause)
	return got
}

func (c *console) park(state store.State, orders ...string) {
	var messages []message.Message
	for _, order := range orders {
		messages = append(messages, messagetest.Event("2027-01-02", order))
	}
	storetest.Park(c.t, c.store, c.queue, state, "kept failing", messages...)
}

// orders lists the order numbers that boqd list finds.
func (c *console) orders(args ...string) (orders []string) {
	c.t.Helper()
	for _, row := range jsonLines[store.Row](c, append([]string{"list"}, args...)...) {
		orders = append(orders, row.OrderNumber)
	}
	return orders
}

func (c *console) file(content string) string {
	path := filepath.Join(c.t.TempDir(), "file")
	require.NoError(c.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func jsonLines[Item any](c *console, args ...string) (items []Item) {
	c.t.Helper()
	for line := range strings.Lines(c.ok(append(args, "--json")...)) {
		var item Item
		require.NoError(c.t, json.Unmarshal([]byte(line), &item), line)
		items = append(items, item)
	}
	return items
}
