package reprocess

// task is work in another goroutine, which its owner must wait for.
type task struct {
	done chan struct{}
	err  error
}

func start(work func() error) *task {
	t := &task{done: make(chan struct{})}
	go func() {
		defer close(t.done)
		t.err = work()
	}()
	return t
}

// wait may be called on a nil task, and more than once.
func (t *task) wait() error {
	if t == nil {
		return nil
	}
	<-t.done
	return t.err
}
