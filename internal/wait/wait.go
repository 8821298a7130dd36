// Package wait has the waits that a context cuts short.
package wait

import (
	"context"
	"time"
)

// For waits for d, and reports whether ctx is still live.
func For(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(d):
		}
	}
	return ctx.Err() == nil
}

// Every runs chore now, and again an interval after each run, until ctx ends.
func Every(ctx context.Context, interval time.Duration, chore func()) {
	for live := ctx.Err() == nil; live; live = For(ctx, interval) {
		chore()
	}
}
