package cli

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/archive"
	"boqd/internal/message/messagetest"
	"boqd/internal/reprocess"
	"boqd/internal/store/storetest"
)

func TestPlanningAFileNeedsNeitherMQNorADatabase(t *testing.T) {
	c := newConsole(t, storetest.SQLite)
	c.set("DatabaseUrl=sqlite:/dev/null/none.db", "SleepDurationBetweenRetries=90",
		"Rules__0__Name=tests", `Rules__0__When=body contains "TEST"`, "Rules__0__Action=discard")
	plan := func(content string, args ...string) []reprocess.Line {
		return jsonLines[reprocess.Line](c, append([]string{"plan", c.file(content)}, args...)...)
	}
	const event = `{"timestamp": "2027", "numeroDeOrden": "A-1"}`
	assert.Equal(t, []reprocess.Line{{Outcome: reprocess.Retry, Messages: 1, SampleKeys: []string{"2027|A-1"}}}, plan(event))
	assert.Equal(t, reprocess.Poison, plan(event, "--attempts", "3")[0].Outcome)
	assert.Equal(t, reprocess.Retry, plan(`{"timestamp": "2027", "body": "an event, not an export"}`)[0].Outcome)
	assert.Equal(t, []string{"2027|AÑO"}, plan("<e><timestamp>2027</timestamp><numeroDeOrden>A\xd1O</numeroDeOrden></e>", "--ccsid", "819")[0].SampleKeys)

	for _, format := range []archive.Format{archive.Dmpmqmsg, archive.JSONL} {
		var file bytes.Buffer
		w := archive.NewWriter(&file, format)
		for _, order := range []string{"TEST-1", "A-2", "TEST-3"} {
			require.NoError(t, w.Write(archive.Record{Message: messagetest.Event("2027", order)}))
		}
		require.NoError(t, w.Close())
		assert.Equal(t, []reprocess.Line{
			{Outcome: reprocess.Discard, Rule: "tests", Reason: reprocess.ReasonDiscardRule, Messages: 2, SampleKeys: []string{"2027|TEST-1", "2027|TEST-3"}},
			{Outcome: reprocess.Retry, Messages: 1, SampleKeys: []string{"2027|A-2"}},
		}, plan(file.String()))
	}

	c.set(`Rules__0__When=size > nonsense`)
	c.fails("column 8", "plan", c.file(event))
}
