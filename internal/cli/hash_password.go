package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"

	"boqd/internal/access"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

func (a *app) hashPasswordCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "hash-password",
		Short: "Turn a password into a dashboard user's PasswordHash",
		Long:  "Turn a password into a dashboard user's PasswordHash.\n\nIt asks for the password on a terminal, or else reads the first line of stdin.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			password, err := a.readPassword(cmd.Context())
			if err != nil {
				return err
			}
			hash, err := access.HashPassword(password)
			if err != nil {
				return err
			}
			return a.print(struct {
				Hash string `json:"password_hash"`
			}{hash}, "%s", hash)
		},
	}
}

func (a *app) readPassword(ctx context.Context) (string, error) {
	input := a.stdin(ctx)
	defer input.Close()
	if fd, isTerminal := terminalOf(a.Stdin); isTerminal {
		state, err := term.MakeRaw(fd)
		if err != nil {
			return "", err
		}
		defer func() { _ = term.Restore(fd, state) }()
		// Unlike term.ReadPassword, this gives the echo back after Ctrl-C.
		return term.NewTerminal(struct {
			io.Reader
			io.Writer
		}{input, a.Stderr}, "").ReadPassword("Password: ")
	}
	line, err := bufio.NewReader(io.LimitReader(input, 1<<10)).ReadString('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}
	return strings.TrimRight(strings.TrimPrefix(line, "\ufeff"), "\r\n"), nil
}
