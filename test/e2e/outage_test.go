//go:build ibmmq && !containers

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"boqd/internal/mq/mqi"
	"boqd/internal/mq/sim"
	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

// firstRetry is how long a daemon waits before it tries its surroundings again.
const firstRetry = 10 * time.Second

// outage is a fault of the surroundings, and how boqd must report it.
type outage struct {
	atStart    bool
	begin, end func(*rig.Daemon)
	cause      string
	// reasons are the MQ reason codes that it goes through. Each is a change of state, and is logged once.
	reasons    []string
	noDatabase bool
}

// endure runs a daemon through an outage that outlasts one retry, with an event and a keyless message waiting.
// It returns once the daemon has recovered and parked both.
func (o outage) endure(l *ledger) *rig.Daemon {
	t, daemon := l.t, o.strike(l)
	changes := max(len(o.reasons), 1)
	rig.Await(t, "the outage is logged", func() bool { return len(daemon.Logged("blocked")) > 0 })
	require.Never(t, func() bool { return !daemon.Running() || l.MQ.Depth(rig.REQ) > 0 }, firstRetry+time.Second, 200*time.Millisecond)
	rig.Await(t, "each change is logged", func() bool { return len(daemon.Logged("blocked")) >= changes })

	words := append([]string{o.cause}, o.reasons[max(len(o.reasons)-1, 0):]...)
	status, readiness := daemon.Get("/readyz")
	assert.Equal(t, o.noDatabase, status != http.StatusOK, "/readyz gave %d", status)
	status, _ = daemon.Get("/healthz")
	assert.Equal(t, http.StatusOK, status)
	for _, word := range words {
		assert.Contains(t, readiness, word)
		rig.Await(t, "the dashboard says "+word, func() bool {
			_, page := daemon.Get("/dashboard")
			return strings.Contains(page, word)
		})
	}
	assert.Len(t, l.MQ.Messages(rig.BOQ), 2)

	o.end(daemon)
	l.failUntilParked()
	rig.Await(t, "/readyz is clear", func() bool {
		status, readiness := daemon.Get("/readyz")
		return status == http.StatusOK && readiness == "ok\n"
	})
	rig.Await(t, "the dashboard is clear", func() bool { return !strings.Contains(fetch(t, daemon, "/dashboard"), o.cause) })
	blocked := daemon.Logged("blocked")
	require.Len(t, blocked, changes)
	assert.Contains(t, blocked[0].Cause, o.cause)
	for i, reason := range o.reasons {
		assert.Contains(t, blocked[i].Detail, reason)
	}
	rig.Await(t, "the recovery is logged", func() bool { return len(daemon.Logged("recovered")) > 0 })
	assert.Len(t, daemon.Logged("recovered"), 1)
	return daemon
}

// strike begins the outage before the daemon starts, or else between two of its passes.
func (o outage) strike(l *ledger) *rig.Daemon {
	boqd := l.With(rig.Settings{"Schedule": often})
	if o.atStart {
		o.begin(nil)
		l.send(event("A-1"), keyless("A-2"))
		return boqd.Daemon()
	}
	daemon := boqd.Daemon()
	rig.Await(l.t, "a pass has run", func() bool { return l.MQ.Counts().Browses > 2 })
	betweenPasses := setTrap(l.t, l.MQ, isLock)
	betweenPasses.await()
	o.begin(daemon)
	l.send(event("A-1"), keyless("A-2"))
	betweenPasses.release(sim.Fault{})
	return daemon
}

// requireUnharmed checks that the outage cost the event none of its retries, and gave it no extra one.
func requireUnharmed(l *ledger) {
	require.Equal(l.t, tally{Poison: 1, DeadLetter: 1}, l.audit())
	assert.Equal(l.t, l.retries, l.accountOf(event("A-1"), "").delivered)
	assert.Equal(l.t, 1, count(l.t, l.db, "poison_message WHERE attempts = $1", l.retries))
}

func (o outage) test(l *ledger) {
	o.endure(l).Stop()
	requireUnharmed(l)
}

func atStartAndLater(t *testing.T, test func(t *testing.T, atStart bool)) {
	for name, atStart := range map[string]bool{"at start": true, "later": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, atStart)
		})
	}
}

func TestQueueManagerDown(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		atStartAndLater(t, func(t *testing.T, atStart bool) {
			l, reasons := newLedger(t, engine.URL(t), 2, nil), []string{"2009", "2059"}
			if atStart {
				reasons = reasons[1:]
			}
			outage{
				atStart: atStart, begin: func(*rig.Daemon) { l.MQ.Stop() }, end: func(*rig.Daemon) { l.MQ.Start() },
				cause: "Queue manager QM1 cannot be reached", reasons: reasons,
			}.test(l)
		})
	})
}

func TestForeignProgramHoldsTheQueue(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) {
		l := newLedger(t, engine.URL(t), 2, nil)
		foreign, err := l.MQ.Connect(mqi.ConnectOptions{})
		require.NoError(t, err)
		outage{
			begin: func(*rig.Daemon) {
				_, err := foreign.Open(mqi.Object{Queue: rig.BOQ}, mqi.OpenInputShared)
				require.NoError(t, err)
			},
			end:   func(*rig.Daemon) { require.NoError(t, foreign.Disconnect()) },
			cause: "Another program has queue ORDERS.BOQ open for input", reasons: []string{"2042"},
		}.test(l)
	})
}

const databaseDown, diskFull = "database cannot be used", "disk is full"

func TestPostgresDown(t *testing.T) {
	t.Parallel()
	atStartAndLater(t, func(t *testing.T, atStart bool) {
		url := storetest.Postgres.URL(t)
		l, proxy := newLedger(t, url, 2, nil), newPostgresProxy(t, url)
		createDatabase(l.Program)
		l.Program = proxy.watch(l.Program)
		outage{
			atStart: atStart, begin: func(*rig.Daemon) { proxy.stop() }, end: func(*rig.Daemon) { proxy.start() },
			cause: databaseDown, noDatabase: true,
		}.test(l)
	})
}

func TestSQLiteFolderUnavailableAtStart(t *testing.T) {
	t.Parallel()
	volume := filepath.Join(t.TempDir(), "volume")
	l := newLedger(t, "sqlite:"+filepath.Join(volume, "boqd.db"), 2, nil)
	outage{
		atStart: true,
		begin:   func(*rig.Daemon) { require.NoError(t, os.WriteFile(volume, nil, 0o600)) },
		end: func(d *rig.Daemon) {
			require.NoError(t, os.Remove(volume))
			rig.Await(t, "the tables exist", func() bool { return len(d.Logged("recovered")) > 0 })
		},
		cause: databaseDown, noDatabase: true,
	}.test(l)
}

func TestPostgresDiskFull(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		tables  []string
		retries int
	}{
		"for every write":         {[]string{"queue", "instance", "message", "message_data", "event"}, 2},
		"in the middle of a park": {[]string{"message_data"}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLedger(t, storetest.Postgres.URL(t), c.retries, nil)
			createDatabase(l.Program)
			execute(t, l.db, `
				CREATE TABLE full_disk ();
				CREATE FUNCTION write() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
					IF EXISTS (SELECT FROM full_disk) THEN RAISE 'could not extend file' USING ERRCODE = '53100'; END IF;
					RETURN NULL;
				END $$`)
			for _, table := range c.tables {
				execute(t, l.db, "CREATE TRIGGER write BEFORE INSERT OR UPDATE ON "+table+" EXECUTE FUNCTION write()")
			}
			outage{
				begin: func(*rig.Daemon) { execute(t, l.db, "INSERT INTO full_disk DEFAULT VALUES") },
				end: func(*rig.Daemon) {
					assert.Zero(t, count(t, l.db, "parked")+count(t, l.db, "entry WHERE attempts > 0"))
					execute(t, l.db, "DELETE FROM full_disk")
				},
				cause: diskFull,
			}.test(l)
		})
	}
}

// The daemon gets a mount namespace, in which the database's folder is a small tmpfs.
func TestSQLiteDiskFull(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	wrapper := []string{"unshare", "--map-root-user", "--mount", "sh", "-c", `mount -t tmpfs -o size=40m tmpfs "$0" && exec "$@"`, folder}
	if output, err := exec.Command(wrapper[0], slices.Concat(wrapper[1:], []string{"true"})...).CombinedOutput(); err != nil {
		t.Skipf("needs unshare and mount, and leave to make a user namespace: %v %s", err, output)
	}
	l := newLedger(t, "sqlite:"+filepath.Join(folder, "boqd.db"), 2, nil)
	l.Wrapper = wrapper
	inside := func(d *rig.Daemon, name string) string {
		return fmt.Sprintf("/proc/%d/root%s/%s", d.PID(), folder, name)
	}
	daemon := outage{
		begin: func(d *rig.Daemon) {
			require.ErrorIs(t, os.WriteFile(inside(d, "ballast"), make([]byte, 40<<20), 0o600), syscall.ENOSPC)
		},
		end:   func(d *rig.Daemon) { require.NoError(t, os.Remove(inside(d, "ballast"))) },
		cause: diskFull,
	}.endure(l)

	// The tmpfs ends with the daemon, so the ledger reads a copy made between two passes.
	setTrap(t, l.MQ, isLock).await()
	for _, name := range []string{"boqd.db", "boqd.db-wal"} {
		content, err := os.ReadFile(inside(daemon, name))
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), content, 0o600))
	}
	requireUnharmed(l)
}
