package cli

import (
	"context"
	"fmt"
	"io"

	"boqd/internal/message"
	"boqd/internal/service"
	"boqd/internal/store"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

func (a *app) editCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "edit ID --body FILE",
		Short: "Replay a copy of a parked message with a new body",
		Long: `Replay a copy of a parked message with a new body.

The body is written in the message's own CCSID, behind its own headers. The original is kept as superseded: it can never be sent, and the two are linked.`,
		Example: "  boqd edit 42 --body corrected.xml --wait",
		Args:    oneArgument,
	}
	path := cmd.Flags().String("body", "", "read the new body, in UTF-8, from this `FILE`, or from stdin with -")
	_ = cmd.MarkFlagRequired("body")
	flags := addJobFlags(cmd, store.Replay)
	note := noteFlag(cmd)
	allowMalformed := cmd.Flags().Bool("allow-malformed", false, "send it even if it breaks a body that was XML or JSON")
	cmd.RunE = a.withID(func(ctx context.Context, s session, id int64) error {
		body, err := a.readBody(ctx, *path)
		if err != nil {
			return err
		}
		job, copyID, err := s.EditAndReplay(ctx, service.Edit{ID: id, Body: body, Options: flags.options, AllowMalformed: *allowMalformed, Note: *note})
		if err != nil {
			return err
		}
		a.notice("Message %d is the edited copy of %d.", copyID, id)
		return a.reportJobs(ctx, s, []store.Job{job}, flags.wait)
	})
	return cmd
}

func (a *app) readBody(ctx context.Context, path string) (string, error) {
	file, err := a.openInput(ctx, path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	// An editor's BOM is no part of the body.
	body, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), message.MaxSize+1))
	if len(body) > message.MaxSize {
		return "", fmt.Errorf("%s is larger than %d MiB, the most that a message holds", path, message.MaxSize>>20)
	}
	return string(body), err
}
