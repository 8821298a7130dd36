//go:build ibmmq && !containers

package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/message"
	"boqd/internal/mq/sim"
	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

func (l *ledger) sqliteFile() string { return strings.TrimPrefix(l.Settings["DatabaseUrl"], "sqlite:") }

// vacuumInto makes a backup in the documented way, and returns its path.
func (l *ledger) vacuumInto() string {
	backup := filepath.Join(l.t.TempDir(), "backup.db")
	execute(l.t, l.db, "VACUUM INTO $1", backup)
	return backup
}

// copyOver is cp: a file that exists keeps its inode.
func copyOver(t *testing.T, from, to string) {
	content, err := os.ReadFile(from)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(to, content, 0o600))
}

func removeSQLiteFiles(t *testing.T, file string) {
	for _, suffix := range []string{"", "-wal", "-shm"} {
		require.NoError(t, os.RemoveAll(file+suffix))
	}
}

func TestLostSQLiteFileBlocksTheDaemon(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(t *testing.T, file, backup string){
		"deleted":                     func(t *testing.T, file, _ string) { require.NoError(t, os.Remove(file)) },
		"deleted with its side files": func(t *testing.T, file, _ string) { removeSQLiteFiles(t, file) },
		"renamed over":                func(t *testing.T, file, backup string) { require.NoError(t, os.Rename(backup, file)) },
		"overwritten":                 func(t *testing.T, file, backup string) { copyOver(t, backup, file) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newParked(t, storetest.SQLite, []message.Message{event("BACKED-UP")})
			backup := l.vacuumInto()
			l.send(event("SINCE"))
			daemon := l.With(rig.Settings{"Schedule": often}).Daemon()
			rig.Await(t, "its first pass has ended", func() bool { return len(daemon.Logged("pass")) > 0 })

			// The pass is under way, so a check at its start alone would come too early.
			take := setTrap(t, l.MQ, isTake)
			l.send(events(3)...)
			take.await()
			lose(t, l.sqliteFile(), backup)
			take.release(sim.Fault{})

			taken := func() bool { return len(l.MQ.Messages(rig.BOQ)) < 3 }
			rig.Await(t, "it blocks or goes on", func() bool { return taken() || len(daemon.Logged("blocked")) > 0 })
			assert.Never(t, taken, 500*time.Millisecond, 20*time.Millisecond, "messages left MQ for a database that is gone")
			status, readiness := daemon.Get("/readyz")
			assert.Equal(t, http.StatusServiceUnavailable, status, "/readyz says %q", readiness)
		})
	}
}
