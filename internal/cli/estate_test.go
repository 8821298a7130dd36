package cli

import (
	"bytes"
	"testing"

	"boqd/internal/check"
	"boqd/internal/store"
	"boqd/internal/store/storetest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// newEstate is configured for A.BOQ, B.BOQ and NEW.BOQ. The database has the first two and OTHER.BOQ, with a poison message each.
func newEstate(t *testing.T, engine storetest.Engine) *console {
	c := newConsole(t, engine)
	c.set("BackoutQueueName=", "Queues__0__BackoutQueueName=NEW.BOQ", "Queues__1__BackoutQueueName=A.BOQ", "Queues__2__BackoutQueueName=B.BOQ")
	for _, stem := range []string{"A", "B", "OTHER"} {
		c.queue = storetest.Queue(t, c.store, stem+".BOQ")
		c.park(store.Poison, stem+"-1")
	}
	return c
}

func TestFiltersCoverTheConfiguredQueuesAndNoOthers(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		c := newEstate(t, engine)
		assert.ElementsMatch(t, []string{"A-1", "B-1"}, c.orders())
		assert.Equal(t, []string{"B-1"}, c.orders("--queue", "B.BOQ"))
		assert.Equal(t, []string{"OTHER-1"}, c.orders("--queue", "OTHER.BOQ"))
		assert.Equal(t, []string{"OTHER-1"}, c.orders("3"))
		assert.Len(t, c.orders("--all-queues"), 3)

		exported := c.ok("export", "--format", "csv")
		assert.Regexp(t, "(?s)A-1.*B-1", exported)
		assert.NotContains(t, exported, "OTHER")

		assert.Contains(t, c.ok("replay", "--state", "poison", "--dry-run"), "2 of 2")
		c.fails("choose one with --queue: NEW.BOQ@QM1, A.BOQ@QM1", "replay", "--state", "poison", "--all", "--to", "A.BOQ")
		assert.Len(t, jsonLines[store.Job](c, "discard", "--state", "poison", "--all"), 2)
		assert.Len(t, jsonLines[store.Job](c, "jobs"), 2)
		assert.Len(t, jsonLines[store.Job](c, "jobs", "--queue", "B.BOQ"), 1)
		assert.Empty(t, jsonLines[store.Job](c, "jobs", "--queue", "OTHER.BOQ"))
	})
}

func TestPauseCoversTheConfiguredQueuesAndNoOthers(t *testing.T) {
	c := newEstate(t, storetest.SQLite)
	paused := func() (names []string) {
		for _, q := range jsonLines[store.QueueStatus](c, "status") {
			if q.Paused {
				names = append(names, q.QueueRef.Queue)
			}
		}
		return names
	}
	c.fails("queue cannot be empty", "pause", "--queue", "")
	c.fails("only once", "pause", "--queue", "A.BOQ", "--queue", "B.BOQ")
	assert.Empty(t, paused())

	got := c.run("pause")
	assert.Zero(t, got.status)
	assert.Contains(t, got.stderr, "leaves out 1 configured queue that boqd run has not served yet: NEW.BOQ@QM1")
	assert.Equal(t, []string{"A.BOQ", "B.BOQ"}, paused())

	c.ok("resume", "--queue", "A.BOQ")
	assert.Equal(t, []string{"B.BOQ"}, paused())
	assert.Len(t, jsonLines[store.QueueStatus](c, "status", "--queue", "B.BOQ"), 1)
	assert.Contains(t, c.run("status").stderr, "NEW.BOQ@QM1")
	assert.NotContains(t, c.ok("audit", "--queue", "B.BOQ"), "A.BOQ")
}

func TestAnEstateThatTheDatabaseLacksIsAnErrorAndNotAnEmptyList(t *testing.T) {
	c := newEstate(t, storetest.SQLite)
	c.set("QueueManagerName=MISTYPED")
	c.fails("NEW.BOQ@MISTYPED: not found", "list")
	c.fails("none of the configured queues", "pause")
}

func TestImportAsksWhichQueue(t *testing.T) {
	c := newEstate(t, storetest.SQLite)
	file := c.file(c.ok("export", "--queue", "A.BOQ"))
	c.fails("choose one with --queue: NEW.BOQ@QM1, A.BOQ@QM1, B.BOQ@QM1", "import", file)
	c.fails("not found", "import", file, "--queue", "TYPO.BOQ")

	c.set("Queues__0__AllowedQueues=ITS.OWN")
	c.ok("import", file, "--queue", "NEW.BOQ", "--allow-other-queues")
	assert.Equal(t, []string{"A-1"}, c.orders("--queue", "NEW.BOQ"))
	added, err := c.store.FindQueue(t.Context(), "NEW.BOQ")
	require.NoError(t, err)
	assert.Equal(t, []string{"ITS.OWN"}, added.AllowedQueues)
}

func TestResultsNameTheQueueManagerWhereThereAreSeveral(t *testing.T) {
	c := newEstate(t, storetest.SQLite)
	assert.NotContains(t, c.ok("list"), "@")
	c.set("Queues__0__QueueManagerName=QM2")
	assert.Contains(t, c.ok("list"), "A.BOQ@QM1")
	assert.Contains(t, c.ok("config", "--queue", "NEW.BOQ", "--json"), `{"QueueManagerName":"QM2","Channel":"APP"`)
}

func TestANameThatTwoConfiguredQueuesHaveIsRefusedThoughTheDatabaseKnowsOne(t *testing.T) {
	c := newEstate(t, storetest.SQLite)
	c.set("Queues__3__BackoutQueueName=A.BOQ", "Queues__3__QueueManagerName=QM2")
	c.fails("one of A.BOQ@QM1, A.BOQ@QM2", "pause", "--queue", "A.BOQ")
	c.fails("one of A.BOQ@QM1, A.BOQ@QM2", "discard", "--queue", "A.BOQ", "--state", "poison", "--all")
	c.ok("pause", "--queue", "A.BOQ@QM1")
}

func TestCheckOfSeveralQueuesShowsOnlyTheirProblems(t *testing.T) {
	var out bytes.Buffer
	a := &app{Process: Process{Stdout: &out}}
	for _, f := range []check.Finding{
		{Level: check.OK, Subject: "database", Text: "Sound."},
		{Level: check.OK, Queue: "A.BOQ@QM1", Subject: "backout queue", Text: "Sound."},
		{Level: check.Error, Queue: "B.BOQ@QM1", Subject: "backout queue", Text: "Missing."},
	} {
		require.NoError(t, a.printFinding(f))
	}
	assert.Equal(t, "ok       database: Sound.\nerror    B.BOQ@QM1, backout queue: Missing.\n", out.String())
}
