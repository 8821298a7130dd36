//go:build ibmmq

package rig

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Settings are values by setting name. A value that begins with [ or { is YAML; any other is text.
type Settings map[string]string

// Program is a way to run boqd. It is a value: change a copy to run it another way.
type Program struct {
	T        testing.TB
	Binary   string
	Settings Settings
	// Wrapper is a command that is given boqd's command line, and must exec it.
	Wrapper []string
	// Prepare runs on the thread that then starts the process, which inherits that thread's state.
	Prepare func() error
	// Stdout, if set, gets the output instead of Process.Output.
	Stdout io.Writer

	folder string
}

// NewProgram builds cmd/boqd. Unless the settings say otherwise, a daemon's dashboard takes a free port.
func NewProgram(t testing.TB, settings Settings) Program {
	p := Program{T: t, Binary: Build(t, "cmd/boqd"), Settings: Settings{"Dashboard": "{Listen: '127.0.0.1:0'}"}, folder: t.TempDir()}
	return p.With(settings)
}

// With lays settings over the program's own.
func (p Program) With(settings Settings) Program {
	p.Settings = maps.Clone(p.Settings)
	maps.Copy(p.Settings, settings)
	return p
}

// ConfigFile writes the settings, unless an earlier call has, and returns their path.
func (p Program) ConfigFile() string {
	text := "IbmMQReprocessing:\n"
	for _, name := range slices.Sorted(maps.Keys(p.Settings)) {
		value := p.Settings[name]
		if !strings.HasPrefix(value, "[") && !strings.HasPrefix(value, "{") {
			value = fmt.Sprintf("%q", value)
		}
		text += fmt.Sprintf("  %s: %s\n", name, value)
	}
	path := filepath.Join(p.folder, fmt.Sprintf("%x.yaml", sha256.Sum256([]byte(text))))
	if _, err := os.Stat(path); err != nil {
		require.NoError(p.T, os.WriteFile(path, []byte(text), 0o600))
	}
	return path
}

// Run runs a command that must succeed, and returns its output.
func (p Program) Run(args ...string) string {
	p.T.Helper()
	process := p.Start(args...)
	require.NoError(p.T, process.Wait(), "boqd %s\n%s", strings.Join(args, " "), process.Log())
	return process.Output()
}

// JSON runs a command with --json, which must succeed, and returns its lines.
func JSON[T any](p Program, args ...string) []T {
	p.T.Helper()
	return Decode[T](p.T, p.Run(append(args, "--json")...))
}

// One is JSON for a command that prints one line.
func One[T any](p Program, args ...string) T {
	p.T.Helper()
	lines := JSON[T](p, args...)
	require.Len(p.T, lines, 1)
	return lines[0]
}

// Decode reads JSON Lines.
func Decode[T any](t testing.TB, text string) (values []T) {
	t.Helper()
	for decoder := json.NewDecoder(strings.NewReader(text)); decoder.More(); {
		var value T
		require.NoError(t, decoder.Decode(&value), "%.2000s", text)
		values = append(values, value)
	}
	return values
}
