//go:build ibmmq && !containers

package e2e

import (
	"net/http"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

// newTwoQueues returns a rig whose database also has PAY.BOQ, with two poison messages.
func newTwoQueues(t *testing.T) (orders *rig.Rig, pay rig.Program) {
	orders = rig.New(t, storetest.SQLite.URL(t), rig.Settings{"RetryCount": "0", "Schedule": rarely})
	pay = forQueue(orders, "PAY")
	orders.MQ.Add("PAY.BOQ", event("PAY-1"))
	orders.MQ.Add("PAY.BOQ", event("PAY-2"))
	pay.Run("run", "--once")
	orders.Run("run", "--once")
	return orders, pay
}

func TestImportRefusesRecordsOfAnotherQueue(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"jsonl", "dmpmqmsg"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			orders, pay := newTwoQueues(t)
			file := writeFile(t, []byte(pay.Run("export", "--state", "poison", "--format", format)))
			stderr, err := tryCommand(orders.Program, "import", file, "--replay")
			orders.Run("run", "--once")
			require.Empty(t, ordersIn(orders.MQ.Drain(rig.REQ)), "payments went to the orders' consumer")
			assert.Error(t, err)
			assert.Contains(t, stderr, "PAY.BOQ")
			assert.Empty(t, rig.JSON[row](orders.Program, "list"))

			orders.Run("import", file, "--replay", "--allow-other-queues")
			orders.Run("run", "--once")
			assert.Equal(t, []string{"PAY-1", "PAY-2"}, ordersIn(orders.MQ.Drain(rig.REQ)))
		})
	}
}

func TestImportByTheAPIRefusesOnlyTheForeignLines(t *testing.T) {
	t.Parallel()
	orders, pay := newTwoQueues(t)
	records := pay.Run("export", "--state", "poison") + recordsOf("names no queue")
	status, body := orders.Daemon().Post("/api/v1/import?queue="+rig.BOQ, "application/octet-stream", records)
	require.Less(t, status, http.StatusMultipleChoices, body)
	imported := rig.Decode[struct{ Job job }](t, body)[0].Job
	assert.Equal(t, 1, imported.Succeeded, "records stored")
	assert.Equal(t, 2, imported.Failed, "records refused")
}

func TestImportPageChoosesNoQueue(t *testing.T) {
	t.Parallel()
	orders, _ := newTwoQueues(t)
	page := fetch(t, orders.Daemon(), "/dashboard/import")
	choice := regexp.MustCompile(`(?s)<select name="queue".*?</select>`).FindString(page)
	options := regexp.MustCompile(`<option[^>]*>`).FindAllString(choice, -1)
	require.NotEmpty(t, options)
	require.Contains(t, options[0], `value=""`, "a browser preselects the first option")
	require.Len(t, options, 3)
	assert.NotContains(t, options[1]+options[2], "selected")
}
