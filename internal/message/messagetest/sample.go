package messagetest

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

// Sample reads a file under ../shared/samples for a test of a package directly under internal. It skips
// the test where that folder is absent.
func Sample(t testing.TB, name string) []byte {
	t.Helper()
	const folder = "../../../shared/samples"
	if _, err := os.Stat(folder); errors.Is(err, fs.ErrNotExist) {
		t.Skip("../shared/samples is absent")
	}
	data, err := os.ReadFile(filepath.Join(folder, name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}
