//go:build ibmmq

package rig

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Process is a started command. It is killed when its test ends.
type Process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr buffer
	exited         chan struct{}
	err            error

	inheritedPeak int64
	sampledPeak   atomic.Int64
}

// Start starts a command with the program's settings, and with none from the environment.
func (p Program) Start(args ...string) *Process {
	p.T.Helper()
	line := slices.Concat(p.Wrapper, []string{p.Binary}, args, []string{"--config", p.ConfigFile()})
	process := &Process{t: p.T, cmd: exec.Command(line[0], line[1:]...), exited: make(chan struct{})}
	cmd := process.cmd
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(strings.ToLower(v), "ibmmqreprocessing") })
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = p.Stdout, &process.stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if p.Stdout == nil {
		cmd.Stdout = &process.stdout
	}
	started := make(chan error)
	go process.own(p.Prepare, started)
	require.NoError(p.T, <-started)
	process.inheritedPeak = peakOf(os.Getpid())
	go process.samplePeak()
	p.T.Cleanup(process.Kill)
	return process
}

// own gives the process a thread of its own, because Pdeathsig fires when the thread that started it ends.
func (p *Process) own(prepare func() error, started chan<- error) {
	runtime.LockOSThread()
	defer close(p.exited)
	if prepare != nil {
		p.err = prepare()
	}
	if p.err == nil {
		p.err = p.cmd.Start()
	}
	if started <- p.err; p.err == nil {
		p.err = p.cmd.Wait()
	}
}

// PID is the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

// Kill is kill -9. It returns once the process has ended, and may be called from any goroutine.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.exited
}

// Running reports whether the process has yet to end.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Wait returns how the process ended. In a test it gives up on one that hangs; a benchmark may take any time.
func (p *Process) Wait() error {
	p.t.Helper()
	var gaveUp <-chan time.Time
	if _, isBenchmark := p.t.(*testing.B); !isBenchmark {
		gaveUp = time.After(patience)
	}
	select {
	case <-p.exited:
	case <-gaveUp:
		p.Signal(syscall.SIGQUIT) // prints its goroutines
		<-p.exited
		p.t.Fatalf("%s did not end\n%s", p.cmd, p.Log())
	}
	return p.err
}

// Stop sends SIGTERM, and requires a clean exit.
func (p *Process) Stop() {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	require.NoError(p.t, p.Wait(), p.Log())
}

// Output is what the process has written to stdout so far.
func (p *Process) Output() string { return p.stdout.String() }

// Log is what it has written to stderr so far.
func (p *Process) Log() string { return p.stderr.String() }

// PeakMemory waits for the process to end, and returns its largest resident size in bytes.
//
// The kernel's own figure starts from the peak of the parent, which here holds a queue manager.
// Where it is no higher than that, the last reading of the process's high-water mark stands in.
func (p *Process) PeakMemory() int64 {
	<-p.exited
	if peak := p.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10; peak > p.inheritedPeak {
		return peak
	}
	return p.sampledPeak.Load()
}

func (p *Process) samplePeak() {
	for started := time.Now(); p.Running(); time.Sleep(min(5*time.Millisecond+time.Since(started)/2, 50*time.Millisecond)) {
		p.sampledPeak.Store(max(p.sampledPeak.Load(), peakOf(p.PID())))
	}
}

// peakOf is 0 for a process that has ended.
func peakOf(pid int) int64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int64
	_, _ = fmt.Sscan(rest, &kibibytes)
	return kibibytes << 10
}

// buffer can be read while a process writes to it.
type buffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *buffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(data)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
