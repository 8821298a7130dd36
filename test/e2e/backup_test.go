//go:build ibmmq && !containers

package e2e

import (
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/mq/sim"
	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

// A backupMethod copies a stopped boqd's database. Its restore returns the DatabaseUrl to use from then on.
type backupMethod func(*ledger) (restore func() string)

func backUpByVacuum(l *ledger) func() string {
	backup := l.vacuumInto()
	return func() string {
		removeSQLiteFiles(l.t, l.sqliteFile())
		require.NoError(l.t, os.Rename(backup, l.sqliteFile()))
		return l.Settings["DatabaseUrl"]
	}
}

func backUpByPlainCopy(l *ledger) func() string {
	// The killed worker left commits in the log, which a copy of the file alone would lack.
	execute(l.t, l.db, "PRAGMA wal_checkpoint(TRUNCATE)")
	backup := filepath.Join(l.t.TempDir(), "backup.db")
	copyOver(l.t, l.sqliteFile(), backup)
	return func() string {
		copyOver(l.t, backup, l.sqliteFile())
		return l.Settings["DatabaseUrl"]
	}
}

func backUpByTemplate(l *ledger) func() string {
	address, err := url.Parse(l.Settings["DatabaseUrl"])
	require.NoError(l.t, err)
	name := strings.TrimPrefix(address.Path, "/")
	execute(l.t, l.db, "CREATE DATABASE "+name+"_copy TEMPLATE "+name)
	l.t.Cleanup(func() { execute(l.t, l.db, "DROP DATABASE "+name+"_copy WITH (FORCE)") })
	address.Path += "_copy"
	return address.String
}

// backUpByDump restores into the same database, so that only its tables are new.
func backUpByDump(l *ledger) func() string {
	databaseURL := l.Settings["DatabaseUrl"]
	dump := filepath.Join(l.t.TempDir(), "boqd.dump")
	runPostgresTool(l.t, "pg_dump", "--format", "custom", "--file", dump, databaseURL)
	return func() string {
		runPostgresTool(l.t, "pg_restore", "--clean", "--no-owner", "--single-transaction", "--dbname", databaseURL, dump)
		return databaseURL
	}
}

func runPostgresTool(t *testing.T, name string, args ...string) {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil {
		t.Skipf("needs %s", name)
	}
	output, err := exec.CommandContext(t.Context(), name, args...).CombinedOutput()
	if strings.Contains(string(output), "server version mismatch") {
		t.Skipf("needs a %s as new as the server: %s", name, output)
	}
	require.NoError(t, err, "%s", output)
}

func TestRestoredBackupResendsNothing(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		engine storetest.Engine
		backUp backupMethod
	}{
		"sqlite vacuum":     {storetest.SQLite, backUpByVacuum},
		"sqlite plain copy": {storetest.SQLite, backUpByPlainCopy},
		"postgres template": {storetest.Postgres, backUpByTemplate},
		"postgres dump":     {storetest.Postgres, backUpByDump},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newParked(t, c.engine, events(6))
			l.Program = l.With(twoToABatch())
			id := l.replayAll()
			// The backup has one batch sent, one open and one to come.
			killAtCommit(t, l.MQ, l.Program, commitAfterPuts(3), sim.CutBefore)
			restore := c.backUp(l)
			l.Run("run", "--once")
			require.Equal(t, events(6), l.receive(), "taking a backup must not stop the job")

			restored := l.With(rig.Settings{"DatabaseUrl": restore()})
			// Twice, since the second start no longer finds the database changed.
			for range 2 {
				restored.Run("run", "--once")
				require.Empty(t, ordersIn(l.receive()), "sent a second time")
			}
			paused := reportOf(restored, id)
			assert.Equal(t, "paused", paused.State)
			assert.Equal(t, "database-restored", paused.Status)
			assert.Equal(t, 2, paused.InDoubt)

			// Only the jobs in the backup are suspect.
			l.MQ.Add(rig.BOQ, event("LATER"))
			restored.Run("run", "--once")
			restored.Run("replay", idOfOrder(restored, "LATER"))
			restored.Run("run", "--once")
			assert.Equal(t, []string{"LATER"}, ordersIn(l.MQ.Drain(rig.REQ)))
		})
	}
}
