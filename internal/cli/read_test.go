package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"boqd/internal/message"
	"boqd/internal/message/compose"
	"boqd/internal/mq/ibm"
	"boqd/internal/service"
	"boqd/internal/store"
	"boqd/internal/store/storetest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/bcrypt"
)

func TestListKeepsToTheConfiguredQueue(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		c := newConsole(t, engine)
		c.park(store.Poison, "A-1", "A-2")
		c.park(store.DeadLetter, "A-3")
		c.queue = storetest.Queue(t, c.store, "B.BOQ")
		c.park(store.Poison, "B-4")

		assert.Equal(t, []string{"A-3", "A-2", "A-1"}, c.orders())
		assert.Equal(t, []string{"A-1", "A-2"}, c.orders("--state", "POISON", "--oldest-first", "--since", "1h"))
		assert.Equal(t, []string{"B-4", "A-2", "A-1"}, c.orders("--state", "poison", "--all-queues"))
		assert.Equal(t, []string{"B-4"}, c.orders("--queue", "B.BOQ"))
		assert.Equal(t, []string{"B-4", "A-1"}, c.orders("1", "4"))
		assert.Equal(t, []string{"A-2"}, c.orders("--text", "a-2"))
		assert.Empty(t, c.orders("--state", "waiting"))
		c.fails("queue C.BOQ: not found", "list", "--queue", "C.BOQ")
		c.fails("either --queue or --all-queues", "list", "--queue", "B.BOQ", "--all-queues")
		assert.Regexp(t, `(?m)^A.BOQ@QM1 +no-instance +0 +0 +- +2 +1 `, c.ok("status"))
	})
}

func TestOnlyTablesHaveADefaultLimit(t *testing.T) {
	c := newConsole(t, storetest.SQLite)
	var orders []string
	for i := range 1100 {
		orders = append(orders, fmt.Sprint("A-", i))
	}
	c.park(store.Poison, orders...)
	assert.Equal(t, orders, c.orders("--oldest-first"))
	assert.Equal(t, orders[:1000], c.orders("--oldest-first", "--limit", "1000"))
	table := c.run("list")
	assert.Equal(t, 1+100, strings.Count(table.stdout, "\n"))
	assert.Contains(t, table.stderr, "--limit 0")
	assert.Equal(t, 1+1100, strings.Count(c.ok("list", "--limit", "0"), "\n"))
}

func TestOnlyRawOutputHoldsControlSequences(t *testing.T) {
	c := newConsole(t, storetest.SQLite)
	const controls = "\x1b[2J\u009b1m\u202e\a\x7f"
	m := compose.WithRFH2(compose.Text("first\r\nsecond"+controls), compose.LittleEndian, 1208,
		message.Property{Name: "tenant", Value: "sur" + controls})
	m = compose.WithDLH(m, compose.LittleEndian, 1208, message.DLH{Reason: 2053, DestQName: "A.REQ" + controls})
	m.Descriptor.PutApplName = "shop" + controls
	storetest.Park(t, c.store, c.queue, store.Poison, "kept failing", m)

	shown := c.ok("show", "1")
	for _, part := range []string{"kept failing", "History", "put_appl_name", "MQDLH", "2053", "usr.tenant", "first\nsecond"} {
		assert.Contains(t, shown, part)
	}
	for _, output := range []string{shown, c.ok("show", "1", "--json"), c.ok("list"), c.run("show", controls).stderr} {
		assert.False(t, strings.ContainsAny(output, "\x1b\u009b\u202e\a\x7f\r"), "%q", output)
	}
	assert.Equal(t, "first\r\nsecond"+controls, jsonLines[service.Detail](c, "show", "1")[0].Body.Text)
	assert.Equal(t, string(m.Data), c.ok("show", "1", "--raw"))
}

func TestAnErrorIsOneLineOnStderr(t *testing.T) {
	c := newConsole(t, storetest.SQLite)
	for cause, args := range map[string][]string{
		"message 7: not found":  {"show", "7"},
		"boqd show ID":          {"show"},
		"unknown flag: --stat":  {"list", "--stat", "poison"},
		`unknown state "lost"`:  {"list", "--state", "lost"},
		"absent.yaml":           {"config", "--config", "absent.yaml"},
		`unknown command "sho"`: {"jobs", "sho"},
	} {
		got := c.fails(cause, args...)
		assert.Empty(t, got.stdout)
		assert.Equal(t, 1, strings.Count(got.stderr, "\n"), got.stderr)
	}
}

func TestConfigMasksSecrets(t *testing.T) {
	c := newConsole(t, storetest.SQLite)
	c.set("User=app", "Password=open-sesame", "RetryCount=5")
	assert.NotContains(t, c.ok("config"), "open-sesame")
	assert.Equal(t, []struct{ RetryCount int }{{5}}, jsonLines[struct{ RetryCount int }](c, "config"))
}

func TestHashPasswordReadsOneLine(t *testing.T) {
	c := &console{t: t, stdin: "open sesame\r\n"}
	require.NoError(t, bcrypt.CompareHashAndPassword([]byte(strings.TrimSpace(c.ok("hash-password"))), []byte("open sesame")))
	c.stdin = ""
	c.fails("1 to 72 bytes", "hash-password")
}

func TestVersionNeedsNoSettings(t *testing.T) {
	assert.Contains(t, (&console{t: t}).ok("version", "--json"), fmt.Sprintf(`"mq":%t`, ibm.Available))
}

func TestHealthAsksItsOwnListener(t *testing.T) {
	for status, exit := range map[int]int{http.StatusOK: 0, http.StatusServiceUnavailable: 1} {
		mux := http.NewServeMux()
		mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
		server := httptest.NewServer(mux)
		t.Cleanup(server.Close)
		address, err := url.Parse(server.URL)
		require.NoError(t, err)
		c := newConsole(t, storetest.SQLite)
		c.set("Dashboard__Listen=0.0.0.0:" + address.Port())
		assert.Equal(t, exit, c.run("health").status)
	}
}
