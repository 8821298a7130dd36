package cli

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"boqd/internal/store"
	"boqd/internal/store/storetest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnExportIsPrivateAndCanBeImported(t *testing.T) {
	c := newConsole(t, storetest.SQLite)
	c.park(store.Poison, "A-1", "A-2")
	path := filepath.Join(t.TempDir(), "poison.txt")
	assert.Contains(t, c.ok("export", "--format", "dmpmqmsg", "--output", path), "Exported 2 messages")
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	assert.Equal(t, 3, strings.Count(c.ok("export", "--format", "CSV"), "\n"))
	c.fails("not a plain file", "export", "--output", t.TempDir())

	other := newConsole(t, storetest.SQLite)
	jobs := jsonLines[store.Job](other, "import", path, "--replay")
	require.Len(t, jobs, 2)
	assert.Equal(t, []any{store.Replay, 2}, []any{jobs[1].Kind, jobs[1].Total})
	assert.Equal(t, c.ok("show", "2", "--raw"), other.ok("show", "2", "--raw"))
	assert.Contains(t, other.ok("import", path, "--replay"), "imported 0 messages into A.BOQ; 2 there already")
	other.fails("need --replay", "import", path, "--rate", "5")
}

func TestAFailedExportLeavesTheOldFile(t *testing.T) {
	path := (&console{t: t}).file("old")
	require.Error(t, writeWhole(path, func(w io.Writer) error {
		_, _ = io.WriteString(w, "half")
		return errors.New("database gone")
	}))
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "old", string(content))
	files, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	assert.Len(t, files, 1)
}

type firstWord struct{}

func (firstWord) GenerateKeyFor(body string) (string, error) { return strings.Fields(body)[0], nil }

func TestImportNamesBadLinesAndGoesOn(t *testing.T) {
	c := newConsole(t, storetest.SQLite)
	c.keys, c.stdin = firstWord{}, "\ufeff{\"body\":\"P1 a\"}\r\n{\"body\":\r\n{\"body\":\"P2 b\"}\r\n"
	assert.Contains(t, c.fails("1 record could not be imported", "import", "-").stderr, "line 2: ")
	assert.Len(t, c.orders(), 2)
	assert.Len(t, c.orders("--key", "P2"), 1, "the program's own key generator applies")
}
