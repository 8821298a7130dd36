package cli

import (
	"context"
	"io"
	"os"
)

// openInput opens a file, or stdin for "-".
func (a *app) openInput(ctx context.Context, path string) (io.ReadCloser, error) {
	if path != "-" {
		return os.Open(path)
	}
	return a.stdin(ctx), nil
}

// stdin returns a reader that a signal can interrupt, which os.Stdin is not.
func (a *app) stdin(ctx context.Context) io.ReadCloser {
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(context.Cause(ctx)) })
	go func() {
		_, err := io.Copy(writer, a.Stdin)
		writer.CloseWithError(err)
	}()
	return reader
}
