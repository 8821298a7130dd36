package cli

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"

	"boqd/internal/service"

	"github.com/spf13/cobra"
)

func (a *app) showCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Show one message",
		Long: `Show one message: its facts and history and, if it has been parked, its descriptor, headers, properties and the first 256 KiB of its body.

Control characters are replaced, or escaped with --json. Only --raw keeps them, so it does not write to a terminal.`,
		Example: "  boqd show 42\n  boqd show 42 --raw > message.bin",
		Args:    oneArgument,
	}
	raw := cmd.Flags().Bool("raw", false, "write the message's exact bytes, MQ headers included")
	cmd.RunE = a.withID(func(ctx context.Context, s session, id int64) error {
		if *raw {
			return a.showRaw(ctx, s, id)
		}
		detail, err := s.Detail(ctx, id)
		if err != nil {
			return err
		}
		if a.json {
			return writeJSON(a.Stdout, detail)
		}
		return writeDetail(a.Stdout, detail)
	})
	return cmd
}

func (a *app) showRaw(ctx context.Context, s session, id int64) error {
	if err := a.checkNotTerminal(); err != nil {
		return err
	}
	m, err := s.Data(ctx, id)
	if err == nil {
		_, err = a.Stdout.Write(m.Data)
	}
	return err
}

func writeDetail(w io.Writer, d service.Detail) error {
	table := newTable(w)
	fmt.Fprintln(table, "Message")
	writeFields(table, d.Row)
	fmt.Fprintln(table, "\nHistory")
	writeSteps(table, d.History)
	if !d.HasData {
		return table.Flush()
	}
	fmt.Fprintln(table, "\nDescriptor")
	writeFields(table, d.Descriptor)
	for _, header := range d.Headers {
		fmt.Fprintln(table, "\nHeader")
		writeFields(table, header)
	}
	if d.Problem != "" {
		fmt.Fprintf(table, "\n%s\n", printable(d.Problem))
	}
	if len(d.Properties) > 0 {
		fmt.Fprintln(table, "\nProperties")
	}
	for _, p := range d.Properties {
		writeCells(table, "", p.Folder+"."+p.Name, p.Type, p.Value)
	}
	fmt.Fprintf(table, "\nBody (%d bytes, CCSID %d)\n", d.Body.Size, d.Body.CCSID)
	if err := table.Flush(); err != nil {
		return err
	}
	body := printableLines(d.Body.Text + hex.Dump(d.Body.Hex))
	if d.Body.Truncated {
		body += "\n\nThe body goes on: --raw writes the whole message."
	}
	_, err := fmt.Fprintln(w, body)
	return err
}
