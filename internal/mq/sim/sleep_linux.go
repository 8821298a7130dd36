package sim

import (
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

type timer struct {
	fd   int
	file *os.File // closes fd when the pool lets go of it
}

var timers = sync.Pool{New: func() any {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	must(err)
	return &timer{fd, os.NewFile(uintptr(fd), "timerfd")}
}}

// sleep waits on a timerfd. time.Sleep rounds up to a millisecond in an idle process, and
// nanosleep would hold on to one of the scheduler's processors and so delay other connections.
func sleep(d time.Duration) {
	t := timers.Get().(*timer)
	defer timers.Put(t)
	must(unix.TimerfdSettime(t.fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(d))}, nil))
	var expirations [8]byte
	_, err := t.file.Read(expirations[:])
	must(err)
}

func must(err error) {
	if err != nil {
		panic("sim: latency timer: " + err.Error())
	}
}
