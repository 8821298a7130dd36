//go:build ibmmq && !containers

package bench

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"boqd/internal/archive"
	"boqd/internal/message"
	"boqd/internal/message/compose"
	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

// BenchmarkShapes takes each kind of message through its whole life.
func BenchmarkShapes(b *testing.B) {
	for _, c := range []struct {
		name  string
		build shape
		usual int
	}{
		{"xml", event, 2000},
		{"json", jsonEvent, 2000},
		{"rfh2", jmsEvent, 2000},
		{"ebcdic", func(n int) message.Message { return compose.Recode(event(n), compose.BigEndian, 500) }, 2000},
		{"100KB", xmlOf(100_000), 200},
	} {
		b.Run(c.name, func(b *testing.B) {
			onEach(b, []int{c.usual, 10 * c.usual}, func(b *testing.B, engine storetest.Engine, count int) {
				s := newSite(b, engine, nil)
				s.fill(count, c.build)
				s.report("retry", count, s.retry(count))
				s.fill(count, func(n int) message.Message { return c.build(count + n) })
				s.report("park", count, s.park())
				file := filepath.Join(b.TempDir(), "messages.jsonl")
				s.report("search", count, s.time(s.Program, "list", "--text", "not there"))
				s.report("export", count, s.time(s.Program, "export", "--output", file))
				_, sending := s.replay(count)
				s.report("replay", count, sending)
				s.report("import", count, s.time(s.Program, "import", file, "--allow-duplicates"))
				b.ReportMetric(s.percentile95(s.Daemon(), fmt.Sprint("/dashboard/messages/", count+1)), "page-ms")
			})
		})
	}
}

// BenchmarkDecisions retries under each key strategy, and under rules and the guard.
func BenchmarkDecisions(b *testing.B) {
	expression := func(source string) rig.Settings {
		return rig.Settings{"MessageKeyStrategy": "expression", "MessageKeyExpression": source}
	}
	for _, c := range []struct {
		name     string
		settings rig.Settings
		build    shape
	}{
		{"body", rig.Settings{"MessageKeyStrategy": "body"}, event},
		{"message-id", rig.Settings{"MessageKeyStrategy": "message-id"}, event},
		{"correlation-id", rig.Settings{"MessageKeyStrategy": "correlation-id"}, event},
		{"xpath", expression(`xpath("/*/numeroDeOrden")`), event},
		{"json", expression(`json("numeroDeOrden")`), jsonEvent},
		{"property", expression(`property("order")`), jmsEvent},
		{"rules", rig.Settings{"Rules": `[{Name: a, When: 'body contains "ping"', Action: discard}, {Name: b, When: 'md.priority > 8', Action: leave},
      {Name: c, When: 'xpath("//cantidad") > 100', Action: park}]`}, event},
		{"guard", rig.Settings{"OutageGuard": "{Enabled: true}"}, event},
	} {
		b.Run(c.name, func(b *testing.B) {
			onEach(b, []int{2000, 20_000}, func(b *testing.B, engine storetest.Engine, count int) {
				s := newSite(b, engine, c.settings)
				s.fill(count, c.build)
				s.report("plan", count, s.time(s.Program, "plan"))
				s.report("retry", count, s.retry(count))
			})
		})
	}
}

func (s site) writeDump(count int) (path string) {
	path = filepath.Join(s.b.TempDir(), "messages.txt")
	file, err := os.Create(path)
	require.NoError(s.b, err)
	defer file.Close()
	buffered := bufio.NewWriter(file)
	dump := archive.NewWriter(buffered, archive.Dmpmqmsg)
	for n := range count {
		require.NoError(s.b, dump.Write(archive.Record{Message: event(n)}))
	}
	require.NoError(s.b, dump.Close())
	require.NoError(s.b, buffered.Flush())
	return path
}

// BenchmarkCommands runs every command whose work grows with the number of rows.
func BenchmarkCommands(b *testing.B) {
	onEach(b, []int{10_000, 100_000}, func(b *testing.B, engine storetest.Engine, count int) {
		s := newSite(b, engine, nil)
		s.Stdout = io.Discard
		run := func(name string, args ...string) { s.report(name, count, s.time(s.Program, args...)) }
		all := func(command, state string) []string { return []string{command, "--all", "--state", state} }
		dump := s.writeDump(count)
		run("import", "import", dump)
		run("import-again", "import", dump)
		run("list", "list", "--json")
		run("search", "list", "--text", "not there")
		for _, format := range []string{"dmpmqmsg", "jsonl", "csv"} {
			run("export-"+format, "export", "--format", format)
		}
		run("hold", all("hold", "dead-letter")...)
		run("release", all("release", "dead-letter")...)
		run("discard", all("discard", "dead-letter")...)
		run("restore", all("restore", "discarded")...)

		database := storetest.SQL(b, s.Settings["DatabaseUrl"])
		_, err := database.Exec(`UPDATE message SET changed_at = 1000; UPDATE queue SET last_expiry_at = 0`)
		require.NoError(b, err)
		run("expiry", "run", "--once")
		var left int
		require.NoError(b, database.QueryRow(`SELECT count(*) FROM dead_letter_queue`).Scan(&left))
		require.Zero(b, left)
		run("recount", "recount")
		s.Run(all("restore", "expired")...)
		run("record-job", all("replay", "dead-letter")...)
	})
}
