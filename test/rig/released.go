//go:build ibmmq

package rig

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// releasedCommit is the release that writes data format 1.
const releasedCommit = "d66395a19ed19c955592f71b0a5a456545ae668c"

var errNoHistory = errors.New("needs git and commit " + releasedCommit[:7] + " in the history (in a shallow clone, run git fetch --unshallow)")

var buildReleasedOnce = sync.OnceValues(buildReleased)

// Released compiles cmd/boqd of the released commit with the tag ibmmq, and returns its path.
// It skips the test where the history lacks that commit.
func Released(t testing.TB) string {
	t.Helper()
	binary, err := buildReleasedOnce()
	if errors.Is(err, errNoHistory) {
		t.Skip(err)
	}
	require.NoError(t, err)
	return binary
}

func buildReleased() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("find the module: %w", err)
	}
	root := filepath.Dir(strings.TrimSpace(string(goMod)))
	// The commit never changes, but the binary holds the path of the MQ library that it was linked with.
	library := sha256.Sum256([]byte(os.Getenv("CGO_LDFLAGS")))
	folder := filepath.Join(root, ".build", "released")
	binary := filepath.Join(folder, fmt.Sprintf("boqd-%.7s-%x", releasedCommit, library[:4]))
	if _, err := os.Stat(binary); err == nil {
		return binary, nil
	}
	if err := runIn(root, "git", "cat-file", "-e", releasedCommit); err != nil {
		return "", fmt.Errorf("%w: %w", errNoHistory, err)
	}

	if err := os.MkdirAll(folder, 0o755); err != nil {
		return "", err
	}
	source, err := os.MkdirTemp(folder, "source-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(source)
	archive := filepath.Join(source, "source.tar")
	if err := runIn(root, "git", "archive", "--output", archive, releasedCommit); err != nil {
		return "", err
	}
	if err := runIn(source, "tar", "-xf", archive); err != nil {
		return "", err
	}
	built := filepath.Join(source, "boqd")
	if err := runIn(source, "go", "build", "-tags", "ibmmq", "-buildvcs=false", "-ldflags=-w", "-o", built, "./cmd/boqd"); err != nil {
		return "", err
	}
	// A rename, so that another test process never finds half a binary.
	return binary, os.Rename(built, binary)
}

func runIn(folder, name string, args ...string) error {
	cmd := exec.Command(name, args...)
	cmd.Dir = folder
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}
