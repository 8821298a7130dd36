//go:build ibmmq && !containers

package e2e

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/mq/sim"
	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

// asReleased returns the released boqd with the same settings.
func asReleased(boqd rig.Program) rig.Program {
	boqd.T.Helper()
	boqd.Binary = rig.Released(boqd.T)
	return boqd
}

func schemaVersion(t *testing.T, db *sql.DB) (version int) {
	t.Helper()
	require.NoError(t, db.QueryRow("SELECT max(version_id) FROM boqd_schema_version").Scan(&version))
	return version
}

// releasedDatabase is a database in which the released boqd has left some of everything.
type releasedDatabase struct {
	*rig.Rig
	t        *testing.T
	db       *sql.DB
	released rig.Program
	ids      map[string]string // by order number
	jobID    string            // of the replay that is under way
	imported string            // a file that was imported
	exports  map[string]string // files of rows that are still stored, by format
}

const retriesAcrossUpgrade = 3

func newReleasedDatabase(t *testing.T, engine storetest.Engine) *releasedDatabase {
	databaseURL := engine.URL(t)
	r := rig.New(t, databaseURL, rig.Settings{
		"RetryCount":    fmt.Sprint(retriesAcrossUpgrade),
		"Rules":         paymentsRule,
		"AllowedQueues": stockREQ,
	})
	r.MQ.Define(payREQ, sim.QueueSpec{})
	r.MQ.Define(stockREQ, sim.QueueSpec{})
	d := &releasedDatabase{Rig: r, t: t, db: storetest.SQL(t, databaseURL), released: asReleased(r.Program)}
	d.park()
	d.handle()
	d.retryOnce()
	// From here on the key in mid-retry waits.
	d.released = d.released.With(rig.Settings{"RetryDelays": "1h"})
	d.beginReplay()
	d.MQ.Add(rig.BOQ, keyless("UNCONFIRMED"))
	killAtCommit(t, d.MQ, d.released, isCommit, sim.CutAfter)
	require.Equal(t, 1, count(t, d.db, "unconfirmed"))
	// As if the killed instance had been silent for long enough to count as gone.
	execute(t, d.db, "UPDATE instance SET heard_at = 0")

	d.exports = map[string]string{}
	for _, format := range []string{"jsonl", "dmpmqmsg"} {
		d.exports[format] = filepath.Join(t.TempDir(), format)
		d.released.Run("export", "--state", "poison", "--format", format, "--output", d.exports[format])
	}
	return d
}

func (d *releasedDatabase) park() {
	messages := events(6)
	messages = append(messages, event("POISON"), event("HELD"), event("REPLAYED"), event("DISCARDED"), event("EDITED"))
	messages = append(messages, keyless("DEAD"), payment("ROUTED"), deadLettered("STOCK", stockREQ))
	for _, m := range messages {
		d.MQ.Add(rig.BOQ, m)
	}
	d.released.With(rig.Settings{"RetryCount": "0"}).Run("run", "--once")
	d.ids = map[string]string{}
	for _, line := range rig.JSON[jsonObject](d.released, "list") {
		d.ids[fmt.Sprint(line["order_number"])] = fmt.Sprint(line["id"])
	}
}

func (d *releasedDatabase) handle() {
	d.released.Run("hold", d.ids["HELD"], "--note", "for the auditors")
	d.released.Run("discard", d.ids["DISCARDED"], "--note", "a test order")
	d.released.Run("replay", d.ids["REPLAYED"])
	d.released.Run("edit", d.ids["EDITED"], "--body", writeFile(d.t, event("MENDED").Data))
	d.imported = writeFile(d.t, []byte(recordsOf("twin", "twin", "single")))
	d.released.Run("import", d.imported)
	d.released.Run("run", "--once")
	require.ElementsMatch(d.t, []string{"REPLAYED", "MENDED"}, ordersIn(d.MQ.Drain(rig.REQ)))
}

func (d *releasedDatabase) retryOnce() {
	d.MQ.Add(rig.BOQ, event("RETRIED"))
	d.released.Run("run", "--once")
	require.Len(d.t, d.MQ.Drain(rig.REQ), 1)
	d.MQ.Add(rig.BOQ, event("RETRIED"))
}

// beginReplay leaves a job that has sent four of six messages, and waits for room.
func (d *releasedDatabase) beginReplay() {
	d.MQ.Define(rig.REQ, sim.QueueSpec{MaxDepth: 5})
	command := []string{"replay", "--note", "consumer fixed"}
	for _, order := range ordersIn(events(6)) {
		command = append(command, d.ids[order])
	}
	d.jobID = startJob(d.released, command...)
	_, err := tryCommand(d.released, "run", "--once")
	require.Error(d.t, err)
	require.Equal(d.t, 4, d.MQ.Depth(rig.REQ))
}

type jsonObject = map[string]any

// contents returns all that boqd and the SQL views say of the database, by where it was read.
func (d *releasedDatabase) contents(boqd rig.Program) map[string][]jsonObject {
	found := map[string][]jsonObject{}
	for _, command := range []string{"list", "list --state any", "list --state replayed", "list --state waiting", "list --held", "jobs", "audit"} {
		found[command] = rig.JSON[jsonObject](boqd, strings.Fields(command)...)
		require.NotEmpty(d.t, found[command], command)
	}
	for _, order := range []string{"POISON", "HELD", "REPLAYED", "DISCARDED", "EDITED", "DEAD", "ROUTED", "STOCK", "A-0005"} {
		found["show "+order] = rig.JSON[jsonObject](boqd, "show", d.ids[order])
	}
	found["show --raw"] = []jsonObject{{"bytes": boqd.Run("show", d.ids["STOCK"], "--raw")}}
	for _, view := range []string{"parked_message", "poison_message", "dead_letter_queue"} {
		found[view] = d.readView(view)
	}
	return found
}

func (d *releasedDatabase) readView(view string) (lines []jsonObject) {
	rows, err := d.db.Query("SELECT * FROM " + view + " ORDER BY id")
	require.NoError(d.t, err)
	defer rows.Close()
	columns, err := rows.Columns()
	require.NoError(d.t, err)
	for rows.Next() {
		values := make([]any, len(columns))
		for i := range values {
			values[i] = new(sql.NullString)
		}
		require.NoError(d.t, rows.Scan(values...))
		line := jsonObject{}
		for i, column := range columns {
			line[column] = values[i].(*sql.NullString).String
		}
		lines = append(lines, line)
	}
	require.NoError(d.t, rows.Err())
	return lines
}

// assertKept compares decoded JSON, and allows only that an object has gained fields.
func assertKept(t *testing.T, place string, was, is any) {
	t.Helper()
	switch was := was.(type) {
	case jsonObject:
		fields, _ := is.(jsonObject)
		for name, value := range was {
			assertKept(t, place+"."+name, value, fields[name])
		}
	case []any:
		items, _ := is.([]any)
		if assert.Len(t, items, len(was), place) {
			for i := range was {
				assertKept(t, fmt.Sprintf("%s[%d]", place, i), was[i], items[i])
			}
		}
	default:
		assert.Equal(t, was, is, place)
	}
}

func TestUpgradeFindsTheDatabaseWhole(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		d := newReleasedDatabase(t, engine)
		was := d.contents(d.released)
		is := d.contents(d.Program)

		// A waiting message had no id, and the migration may add events of its own.
		delete(was["list --state waiting"][0], "id")
		added := max(len(is["audit"])-len(was["audit"]), 0)
		is["audit"] = is["audit"][added:]
		for place, lines := range was {
			require.Len(t, is[place], len(lines), place)
			for i, line := range lines {
				now := is[place][i]
				if line["order_number"] == "EDITED" {
					line["state"] = "superseded"
				}
				if line["state"] == "replayed" && now["state"] == "recovered" {
					line["state"] = "recovered"
				}
				assertKept(t, fmt.Sprintf("%s[%d]", place, i), line, now)
			}
		}
	})
}

func TestUpgradeGoesOnWithTheWork(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		d := newReleasedDatabase(t, engine)
		d.MQ.Define(rig.REQ, sim.QueueSpec{})
		d.With(rig.Settings{"RetryDelays": "1h"}).Run("run", "--once")
		assert.Equal(t, events(6), d.MQ.Drain(rig.REQ), "the job that was under way")
		ended := reportOf(d.Program, d.jobID)
		assert.Equal(t, "completed", ended.State)
		assert.Equal(t, 6, ended.Succeeded)
		assert.Zero(t, count(t, d.db, "unconfirmed"))
		assert.Equal(t, 1, count(t, d.db, "dead_letter_queue WHERE order_number = 'UNCONFIRMED'"))

		for range retriesAcrossUpgrade - 1 {
			d.Run("run", "--once")
			require.Equal(t, []string{"RETRIED"}, ordersIn(d.MQ.Drain(rig.REQ)))
			d.MQ.Add(rig.BOQ, event("RETRIED"))
		}
		d.Run("run", "--once")
		assert.Empty(t, ordersIn(d.MQ.Drain(rig.REQ)), "a retry too many")
		assert.Equal(t, 1, count(t, d.db, "poison_message WHERE order_number = 'RETRIED' AND attempts = $1", retriesAcrossUpgrade))

		assert.Zero(t, rig.One[job](d.Program, "import", d.imported).Succeeded, "rows added by the same file")
		for format, file := range d.exports {
			assert.Zero(t, rig.One[job](d.Program, "import", file).Succeeded, "rows added by an export as %s", format)
		}

		d.Run("restore", d.ids["DISCARDED"])
		d.Run("replay", d.ids["POISON"], d.ids["DISCARDED"], d.ids["ROUTED"], d.ids["STOCK"])
		d.Run("run", "--once")
		want := map[string][]string{rig.REQ: {"DISCARDED", "POISON"}, payREQ: {"ROUTED"}, stockREQ: {"STOCK"}}
		assert.Equal(t, want, ordersByQueue(drainHomes(d.MQ)))
		assert.Empty(t, d.MQ.Messages(rig.BOQ))
	})
}

// eachCommitOutcome runs a test with an MQ commit that is lost, and with one that takes effect unknown to boqd.
func eachCommitOutcome(t *testing.T, test func(*testing.T, storetest.Engine, sim.CutPoint)) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		for name, cut := range map[string]sim.CutPoint{"backed out": sim.CutBefore, "committed": sim.CutAfter} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, engine, cut)
			})
		}
	})
}

func TestUpgradeSettlesAnOpenBatch(t *testing.T) {
	eachCommitOutcome(t, func(t *testing.T, engine storetest.Engine, cut sim.CutPoint) {
		l := newLedger(t, engine.URL(t), 0, twoToABatch())
		released := asReleased(l.Program)
		l.send(events(6)...)
		released.Run("run", "--once")
		id := startJob(released, "replay", "--state", "poison", "--all")
		killAtCommit(t, l.MQ, released, commitAfterPuts(3), cut)
		require.NotZero(t, count(t, l.db, "replay_batch"))

		l.Run("run", "--once")
		assert.Equal(t, events(6), l.receive())
		assert.Equal(t, tally{Consumer: 6}, l.audit())
		assert.Equal(t, "completed", reportOf(l.Program, id).State)
	})
}

func TestUpgradeSettlesUnconfirmedRows(t *testing.T) {
	eachCommitOutcome(t, func(t *testing.T, engine storetest.Engine, cut sim.CutPoint) {
		l := newLedger(t, engine.URL(t), 0, nil)
		l.send(event("TWIN"), event("TWIN"), event("SINGLE"))
		killAtCommit(t, l.MQ, asReleased(l.Program), isCommit, cut)
		require.Equal(t, 3, count(t, l.db, "unconfirmed"))

		l.Run("run", "--once")
		assert.Equal(t, tally{Poison: 3}, l.audit())
	})
}
