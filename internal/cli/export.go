package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"boqd/internal/archive"
	"boqd/internal/service"

	"github.com/spf13/cobra"
)

func (a *app) exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export [ID...]",
		Short: "Write messages to a file, oldest first",
		Long: `Write messages to a file, oldest first.

The formats dmpmqmsg and jsonl are lossless, and import reads them. They are not written to a terminal. csv holds metadata only.`,
		Example: "  boqd export --state poison --format dmpmqmsg --output poison.txt",
	}
	flags := addFilterFlags(cmd)
	note := noteFlag(cmd)
	formatName := cmd.Flags().String("format", string(archive.JSONL), "the `FORMAT`: dmpmqmsg, jsonl or csv")
	path := cmd.Flags().StringP("output", "o", "-", "write to this `FILE`, which only its owner can read and which appears only when it is whole")
	cmd.RunE = a.withStore(func(ctx context.Context, s session, ids []string) error {
		format, err := archive.ParseFormat(*formatName)
		if err != nil {
			return err
		}
		s, filter, err := flags.choose(ctx, s, ids)
		if err != nil {
			return err
		}
		var total int
		var incomplete error
		export := func(w io.Writer) (err error) {
			total, err = s.Export(ctx, w, format, filter, *note)
			if errors.As(err, new(*service.IncompleteExport)) { // the rest are still worth having
				incomplete = err
				return nil
			}
			return err
		}
		if *path == "-" {
			if err := a.checkNotTerminal(); err != nil && format.NeedsMessage() {
				return err
			}
			err := export(a.Stdout)
			return cmp.Or(err, incomplete)
		}
		if err := writeWhole(*path, export); err != nil {
			return err
		}
		err = a.print(struct {
			Messages int    `json:"messages"`
			File     string `json:"file"`
		}{total, *path}, "Exported %s to %s.", count(total, "message"), *path)
		return cmp.Or(err, incomplete)
	})
	return cmd
}

// writeWhole leaves path as it was unless write succeeds.
func writeWhole(path string, write func(io.Writer) error) error {
	if existing, err := os.Lstat(path); err == nil && !existing.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file: name another, or redirect the output", path)
	}
	partial, err := os.CreateTemp(filepath.Dir(path), ".boqd-*.partial")
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	defer os.Remove(partial.Name())
	if err := errors.Join(write(partial), partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}
