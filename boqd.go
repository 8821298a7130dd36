// Package boqd lets a Go program run boqd with a key strategy of its own.
package boqd

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"boqd/internal/cli"
)

// KeyGenerator derives the key by which a message is recognised when it returns. It gets the decoded body,
// and may be called from several goroutines. An error, a panic or an empty key means no key.
type KeyGenerator interface {
	GenerateKeyFor(body string) (string, error)
}

// Option changes what Main does.
type Option func(*options)

type options struct{ keys KeyGenerator }

// WithKeyGenerator replaces the MessageKeyStrategy setting.
func WithKeyGenerator(g KeyGenerator) Option { return func(o *options) { o.keys = g } }

// Main runs the command that os.Args names, and exits.
func Main(opts ...Option) {
	var o options
	for _, apply := range opts {
		apply(&o)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // so that a second signal kills
	process := cli.Process{Args: os.Args[1:], Environ: os.Environ(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	os.Exit(cli.Run(ctx, process, o.keys))
}
