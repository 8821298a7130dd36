//go:build ibmmq && !containers

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/message"
	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

// recordsOf writes JSON Lines with the given bodies.
func recordsOf(bodies ...string) string {
	var lines strings.Builder
	for _, body := range bodies {
		fmt.Fprintf(&lines, "{\"body\": %q}\n", body)
	}
	return lines.String()
}

func importText(t *testing.T, boqd rig.Program, text string, flags ...string) job {
	t.Helper()
	return rig.One[job](boqd, append([]string{"import", writeFile(t, []byte(text))}, flags...)...)
}

func TestMendedFileSendsEachRecordOnce(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		r := rig.New(t, engine.URL(t), nil)
		broken := recordsOf("first", "twin") + "{\"body\": \"mended\"\n" + recordsOf("twin", "last")
		_, err := tryCommand(r.Program, "import", writeFile(t, []byte(broken)), "--replay")
		require.Error(t, err)
		r.Run("run", "--once")
		require.Equal(t, 4, r.MQ.Depth(rig.REQ))

		bodies := []string{"first", "twin", "mended", "twin", "last"}
		again := rig.JSON[job](r.Program, "import", writeFile(t, []byte(recordsOf(bodies...))), "--replay")[0]
		r.Run("run", "--once")
		var delivered []string
		for _, m := range r.MQ.Drain(rig.REQ) {
			delivered = append(delivered, string(m.Data))
		}
		require.ElementsMatch(t, bodies, delivered)
		assert.Equal(t, 4, again.Skipped)
	})
}

func TestImportRecognisesRecordsNotFiles(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		l := newLedger(t, engine.URL(t), 0, nil)
		records := recordsOf("twin", "twin", "single")
		require.Equal(t, 3, importText(t, l.Program, records).Succeeded, "equal records within a file stay apart")

		withCRLF := importText(t, l.Program, strings.ReplaceAll(records, "\n", "\r\n"))
		require.Equal(t, 3, count(t, l.db, "dead_letter_queue"), "rows after the same file with CRLF")
		assert.Equal(t, 3, withCRLF.Skipped)

		withAThirdTwin := importText(t, l.Program, recordsOf("single", "twin", "twin", "twin"))
		assert.Equal(t, 1, withAThirdTwin.Succeeded)
		assert.Equal(t, 3, withAThirdTwin.Skipped)

		anyway := importText(t, l.Program, records, "--allow-duplicates")
		assert.Zero(t, anyway.Skipped)
		assert.Equal(t, 7, count(t, l.db, "dead_letter_queue"))
	})
}

func TestExportOfStoredRowsAddsNothing(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		l := newParked(t, engine, []message.Message{event("TWIN"), event("TWIN"), sentByJMS("JMS", rig.REQ)})
		for _, format := range []string{"jsonl", "dmpmqmsg"} {
			imported := importText(t, l.Program, l.Run("export", "--state", "poison", "--format", format))
			require.Equal(t, tally{Poison: 3}, l.audit(), format)
			assert.Equal(t, 3, imported.Skipped, format)
		}
	})
}
