//go:build ibmmq && !containers

package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"boqd/internal/mq/sim"
	"boqd/internal/store/storetest"
	"boqd/test/rig"
)

// step is one MQI verb or database commit of a run. Streams run side by side, but each has a fixed order.
type step struct {
	stream string // a connection, or the database
	number int
	verb   string
}

const (
	database = "database"
	// choreCommits is what the job coordinator adds to a run that lasts until its next turn.
	choreCommits = 2
)

// mishap is what befalls a run at a step.
type mishap string

const (
	killBefore mishap = "kill -9 before"
	killAfter  mishap = "kill -9 after"
	cutBefore  mishap = "connection cut, and nothing committed, at"
	cutAfter   mishap = "connection cut, yet committed, at"
	orphaned   mishap = "kill -9, with the unit of work kept open, before"
)

type crashPoint struct {
	step
	mishap mishap
}

func (p crashPoint) String() string {
	return fmt.Sprintf("%s %s (step %d of %s)", p.mishap, p.verb, p.number, p.stream)
}

func crashPoints(steps []step) (points []crashPoint) {
	for _, s := range steps {
		points = append(points, crashPoint{s, killBefore}, crashPoint{s, killAfter})
		if s.verb == "MQCMIT" {
			points = append(points, crashPoint{s, cutBefore}, crashPoint{s, cutAfter}, crashPoint{s, orphaned})
		}
	}
	return points
}

// workload is a small piece of work that can be done any number of times on one queue.
type workload interface {
	// arrange leaves the work for the next boqd run --once.
	arrange()
	// finish follows the run that recovers, and checks the outcome.
	finish()
}

func TestCrashInAPass(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) { crashEverywhere(t, engine, newPassWorkload) })
}

func TestCrashInAReplay(t *testing.T) {
	storetest.OnEach(t, func(t *testing.T, engine storetest.Engine) { crashEverywhere(t, engine, newReplayWorkload) })
}

func TestCrashBehindPgBouncer(t *testing.T) {
	t.Parallel()
	for name, newWorkload := range map[string]func(*testing.T, string) (*ledger, workload){"pass": newPassWorkload, "replay": newReplayWorkload} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			crashEverywhere(t, storetest.PgBouncer, newWorkload)
		})
	}
}

func crashEverywhere(t *testing.T, engine storetest.Engine, newWorkload func(*testing.T, string) (*ledger, workload)) {
	url := engine.URL(t)
	if engine == storetest.SQLite {
		url = "sqlite:" + filepath.Join(folderInMemory(t), "boqd.db")
	}
	c := crasher{watcher: newCommitWatcher(t, url)}
	c.ledger, c.work = newWorkload(t, url)
	c.watched = c.watcher.watch(c.Program)
	if engine != storetest.SQLite {
		c.Program = c.watched // for the proxy's warm sessions
	}

	steps := c.usualSteps()
	verbs := map[string]int{}
	for _, s := range steps {
		verbs[s.verb]++
	}
	require.Subset(t, slices.Collect(maps.Keys(verbs)), strings.Fields("MQCONNX MQOPEN MQINQ MQGET MQPUT MQSTAT MQCMIT MQCLOSE MQDISC COMMIT"))
	require.GreaterOrEqual(t, verbs["COMMIT"], 10)

	var point crashPoint
	defer func() {
		if t.Failed() {
			t.Logf("the last crash point was: %s", point)
		}
	}()
	fired, missed := map[mishap]int{}, 0
	for _, point = range crashPoints(steps) {
		if c.strike(point) {
			fired[point.mishap]++
			continue
		}
		// On a busy machine, the coordinator may have got into the clean runs and into none since.
		require.True(t, point.stream == database && point.number > verbs["COMMIT"]-choreCommits, "the run never reached its crash point")
		missed++
	}
	t.Logf("%d crash points fired: %v; steps: %v", len(crashPoints(steps))-missed, fired, verbs)
}

// folderInMemory saves thousands of waits for the disk. What was written outlasts a kill -9 there just the same.
func folderInMemory(t *testing.T) string {
	folder, err := os.MkdirTemp("/dev/shm", "boqd-crash-")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	return folder
}

type crasher struct {
	*ledger
	work    workload
	watcher commitWatcher
	watched rig.Program
}

// usualSteps are those of the first clean run to be seen three times. The job coordinator has its own clock,
// and now and then adds its commits to a run, or ends a job before the worker has looked at it again.
func (c crasher) usualSteps() []step {
	for seen := map[string]int{}; ; {
		steps, _ := c.run(crashPoint{})
		slices.SortStableFunc(steps, func(a, b step) int { return strings.Compare(a.stream, b.stream) })
		shape := fmt.Sprint(steps)
		if seen[shape]++; seen[shape] == 3 {
			return steps
		}
		require.Less(c.t, len(seen), 10, "clean runs do not agree")
	}
}

// strike repeats the work until a run comes by the crash point. Runs that do not are audited all the same.
func (c crasher) strike(point crashPoint) (struck bool) {
	for tries := 0; !struck && tries < 5; tries++ {
		_, struck = c.run(point)
	}
	return struck
}

// run does the work once, with a crash at the given point if it has one, and lets a new process recover.
func (c crasher) run(point crashPoint) (steps []step, struck bool) {
	c.work.arrange()
	run := &watchedRun{point: point, victim: newVictim(), streams: map[int]string{}, counts: map[string]int{}}
	c.MQ.Intercept(run.atVerb)
	c.watcher.onCommit(run.atCommit)
	c.MQ.KeepOrphans(point.mishap == orphaned)
	err := run.victim.run(c.watched, "run", "--once")
	c.MQ.Intercept(nil)
	c.watcher.onCommit(func(moment) bool { return true })
	steps, struck = run.outcome()
	if !struck {
		require.NoError(c.t, err, run.victim.process.Log())
	} else {
		require.Error(c.t, err, "it reported success")
		c.recover(point)
	}
	c.work.finish()
	return steps, struck
}

func (c crasher) recover(point crashPoint) {
	if point.mishap != orphaned {
		c.Run("run", "--once")
		return
	}
	left, successor := c.unsettled(), c.Start("run", "--once")
	awaitRefusals(c.t, c.MQ)
	require.Equal(c.t, 1, c.MQ.OpenUnits())
	require.Equal(c.t, left, c.unsettled(), "it drew conclusions while the unit of work was open")
	c.MQ.KeepOrphans(false)
	c.MQ.ReleaseOrphans()
	require.NoError(c.t, successor.Wait(), successor.Log())
}

// watchedRun numbers the steps of one process, and strikes at its crash point.
type watchedRun struct {
	point  crashPoint
	victim *victim

	mu      sync.Mutex
	streams map[int]string
	counts  map[string]int
	steps   []step
	struck  bool
}

func (r *watchedRun) outcome() ([]step, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.steps, r.struck
}

// next must be called with the lock held.
func (r *watchedRun) next(stream, verb string) step {
	r.counts[stream]++
	r.steps = append(r.steps, step{stream, r.counts[stream], verb})
	return r.steps[len(r.steps)-1]
}

func (r *watchedRun) atVerb(call sim.Call) sim.Fault {
	r.mu.Lock()
	if call.Verb == "MQCONNX" {
		r.streams[call.Conn] = fmt.Sprint("connection ", len(r.streams)+1)
	}
	stream, isOurs := r.streams[call.Conn]
	strikes := isOurs && r.next(stream, call.Verb) == r.point.step
	r.struck = r.struck || strikes
	r.mu.Unlock()

	switch {
	case !strikes:
		return sim.Fault{}
	case r.point.mishap == killAfter:
		return sim.Fault{After: r.victim.kill}
	case r.point.mishap == cutAfter:
		return sim.Fault{Cut: sim.CutAfter}
	case r.point.mishap != cutBefore:
		r.victim.kill()
	}
	return sim.Fault{Cut: sim.CutBefore}
}

func (r *watchedRun) atCommit(m moment) (alive bool) {
	r.mu.Lock()
	var here crashPoint
	if m == before {
		here = crashPoint{r.next(database, "COMMIT"), killBefore}
	} else {
		r.counts[string(after)]++
		here = crashPoint{step{database, r.counts[string(after)], "COMMIT"}, killAfter}
	}
	strikes := here == r.point
	r.struck = r.struck || strikes
	r.mu.Unlock()

	if strikes {
		r.victim.kill()
	}
	return !strikes
}
