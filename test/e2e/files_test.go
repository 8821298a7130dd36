//go:build ibmmq && !containers

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/message"
	"boqd/internal/message/compose"
	"boqd/internal/message/messagetest"
	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

func writeFile(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

func TestImportThenReplayOfEachSampleDump(t *testing.T) {
	listed := []string{"247 8d120ec264d4c17c", "293 eaff45bcaea9598c", "404 ad59f49c1f7588a9", "228 3a072e438051eadf", "7 09204ba330e4b08b", "0 e3b0c44298fc1c14"}
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		url := engine.URL(t)
		r, db := rig.New(t, url, nil), storetest.SQL(t, url)
		for _, name := range []string{"hex.txt", "hex-with-text-column.txt", "quoted-text.txt"} {
			r.Run("import", writeFile(t, messagetest.Sample(t, "dumps/"+name)), "--replay", "--allow-duplicates")
			imported := stored(t, db, "dead_letter_queue WHERE reason = 'imported'")
			require.Len(t, imported, len(listed))
			r.Run("run", "--once")
			put := r.MQ.Drain(rig.REQ)
			require.Len(t, put, len(listed))

			// The queue orders them by priority, so they are matched by content.
			var want, got []string
			for i, m := range imported {
				assert.Equal(t, listed[i], fmt.Sprint(len(m.Data), " ", hashOf(m.Data)[:16]), name)
				if i == 2 {
					m.Data = m.Data[dlhSize:]
				}
				want, got = append(want, m.Descriptor.MsgID.String()+string(m.Data)), append(got, put[i].Descriptor.MsgID.String()+string(put[i].Data))
			}
			assert.ElementsMatch(t, want, got, name)
		}
	})
}

// An export must load in another boqd and, where the variable QLOAD names a build of IBM's qload on the stand-in, in that.
func TestExportLoadsElsewhere(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		messages := []message.Message{
			event("A-1"),
			compose.WithRFH2(event("A-2"), compose.BigEndian, 1208, message.Property{Folder: "jms", Name: "Dst", Value: "queue:///A"}),
			compose.Recode(event("AÑO-3"), compose.BigEndian, 500),
			sent("binary", compose.Text("\x00\xff\"\r\n")),
			sent("empty", compose.Text("")),
		}
		l, file := newLedger(t, engine.URL(t), 0, rig.Settings{"MessageKeyStrategy": "body"}), filepath.Join(t.TempDir(), "poison.txt")
		l.send(messages...)
		l.Run("run", "--once")
		l.Run("export", "--state", "poison", "--format", "dmpmqmsg", "--output", file)

		other := rig.New(t, storetest.SQLite.URL(t), nil)
		other.Run("import", file, "--replay")
		other.Run("run", "--once")
		assert.Equal(t, messages, other.MQ.Drain(rig.REQ))

		if qload := os.Getenv("QLOAD"); qload != "" {
			load := exec.CommandContext(t.Context(), qload, "-m", rig.Manager, "-f", file, "-o", rig.REQ)
			load.Env = append(os.Environ(), "MQSERVER=APP/TCP/"+other.Settings["ConnectionInfo"])
			output, err := load.CombinedOutput()
			require.NoError(t, err, "%s", output)
			assert.Equal(t, messages, other.MQ.Drain(rig.REQ), "%s", output)
		}
	})
}

func TestKilledImportRunAgainDoublesNothing(t *testing.T) {
	const records = 2100
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		var lines strings.Builder
		for i := range records {
			fmt.Fprintf(&lines, "{\"body\": \"twin %d\"}\n", i/2)
		}
		url, file := engine.URL(t), writeFile(t, []byte(lines.String()))
		l, watcher, v := newLedger(t, url, 0, nil), newCommitWatcher(t, url), newVictim()
		createDatabase(l.Program)
		watcher.onCommit(func(m moment) bool {
			var begun bool
			if m == before && assert.NoError(t, l.db.QueryRow("SELECT count(*) > 0 FROM parked").Scan(&begun)) && begun {
				v.kill()
			}
			return !begun
		})
		require.EqualError(t, v.run(watcher.watch(l.Program), "import", file), "signal: killed")
		kept := count(t, l.db, "dead_letter_queue")
		require.True(t, 0 < kept && kept < records, "%d rows", kept)

		again := rig.One[job](l.Program, "import", file)
		assert.Equal(t, kept, again.Skipped)
		assert.Equal(t, records-kept, again.Succeeded)
		assert.Equal(t, records, count(t, l.db, "dead_letter_queue"))
		assert.Equal(t, records/2, count(t, l.db, "(SELECT 1 FROM dead_letter_queue GROUP BY data HAVING count(*) = 2) twins"))
	})
}
