//go:build ibmmq && !containers

package e2e

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"boqd/test/rig"
)

// walTracer sees SQLite's commits from outside the process, whichever thread makes them.
//
// A seccomp filter makes each pwrite and fsync wait for the tracer's word. A commit ends with a frame in the
// write-ahead log whose header holds the database's size. Before that header is written the transaction is lost;
// by the fsync that follows, it is in the file, and no kill -9 can undo it.
type walTracer struct{ commits }

// notification is the kernel's struct seccomp_notif, and verdict its struct seccomp_notif_resp.
type notification struct {
	id                    uint64
	thread, _, syscall, _ uint32
	_                     uint64
	args                  [6]uint64
}

type verdict struct {
	id, _    uint64
	_, flags uint32
}

func newWALTracer(t *testing.T) *walTracer {
	probe := make(chan error)
	go func() {
		runtime.LockOSThread() // so that the filter ends with this goroutine
		listener, err := filterThisThread()
		if err == nil {
			err = unix.Close(listener)
		}
		probe <- err
	}()
	if err := <-probe; err != nil {
		t.Skipf("needs seccomp user notification, which Linux has since 5.8: %v", err)
	}
	return &walTracer{}
}

func (w *walTracer) watch(boqd rig.Program) rig.Program {
	boqd.Prepare = func() error {
		listener, err := filterThisThread()
		if err == nil {
			go w.trace(listener)
		}
		return err
	}
	return boqd
}

func filterThisThread() (listener int, err error) {
	const ifEqual, give = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, unix.BPF_RET | unix.BPF_K
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // the call's number
		{Code: ifEqual, K: unix.SYS_PWRITE64, Jt: 3},
		{Code: ifEqual, K: unix.SYS_FSYNC, Jt: 2},
		{Code: ifEqual, K: unix.SYS_FDATASYNC, Jt: 1},
		{Code: give, K: unix.SECCOMP_RET_ALLOW},
		{Code: give, K: unix.SECCOMP_RET_USER_NOTIF},
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return 0, errno
	}
	return int(fd), nil
}

// trace ends when no thread has the filter any more.
func (w *walTracer) trace(listener int) {
	defer unix.Close(listener)
	for committing := false; ; {
		state := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(state, -1); errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil || state[0].Revents&unix.POLLIN == 0 {
			return
		}
		var call notification
		if !control(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&call)) {
			continue // a signal interrupted the call, which will be made again
		}
		switch {
		case !committing && call.beginsCommitFrame():
			committing = true
			w.reach(before)
		case committing && call.syscall != unix.SYS_PWRITE64 && call.isOnLog():
			committing = false
			w.reach(after)
		}
		control(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&verdict{id: call.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}))
	}
}

func control(listener int, request uintptr, argument unsafe.Pointer) bool {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(listener), request, uintptr(argument))
	return errno == 0
}

func (n notification) isOnLog() bool {
	file, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", n.thread, n.args[0]))
	return strings.HasSuffix(file, "-wal")
}

func (n notification) beginsCommitFrame() bool {
	var header [24]byte
	if n.syscall != unix.SYS_PWRITE64 || n.args[2] != uint64(len(header)) || !n.isOnLog() {
		return false
	}
	_, err := unix.ProcessVMReadv(int(n.thread),
		[]unix.Iovec{{Base: &header[0], Len: uint64(len(header))}}, []unix.RemoteIovec{{Base: uintptr(n.args[1]), Len: len(header)}}, 0)
	return err == nil && binary.BigEndian.Uint32(header[4:]) != 0
}
